//! Finding the memories that bear on a query.

use std::collections::BTreeMap;

use ctxmem_embed::Embedder;
use ctxmem_store::{Filter, Memory, MemoryId};
use serde::Serialize;

use crate::recalling::related_words;
use crate::{Error, LongTermMemory};

/// Each way of searching brings at least this many, so that fusing and reranking have a choice.
const MIN_CANDIDATES: usize = 24;
const EMBEDDED_AT_ONCE: usize = 128;
/// What the best match of the query's related words is worth, beside 1 for that of its own.
const RELATED: f32 = 0.6;
/// A query of more words is not being typed into a search box.
const MAX_TYPED_WORDS: usize = 4;

/// A memory that a search found.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Scored {
    /// The memory.
    pub memory: Memory,
    /// From 0 to 1, for comparing the results of one search.
    pub score: f32,
}

/// Scores by memory, added up over the ways of searching.
#[derive(Default)]
struct Tally(BTreeMap<MemoryId, Scored>);

impl Tally {
    fn add(&mut self, memory: Memory, score: f32) {
        let entry = self.0.entry(memory.id);
        entry.or_insert(Scored { memory, score: 0.0 }).score += score;
    }

    /// Adds `hits`, scaled so that the best is worth `weight`.
    fn fuse(&mut self, hits: Vec<(Memory, f32)>, weight: f32) {
        let best = hits
            .iter()
            .map(|hit| hit.1)
            .fold(f32::MIN_POSITIVE, f32::max);
        for (memory, score) in hits {
            self.add(memory, weight * score.max(0.0) / best);
        }
    }
}

fn best_first(mut hits: Vec<Scored>, limit: usize) -> Vec<Scored> {
    hits.sort_by(|a, b| {
        b.score
            .total_cmp(&a.score)
            .then(b.memory.id.cmp(&a.memory.id))
    });
    hits.truncate(limit);
    hits
}

impl LongTermMemory {
    /// The memories that pass `filter` and bear on `query`, best first. The query is plain text. A
    /// short one also finds the words that it begins, with a score of 0.
    ///
    /// [`current`](Self::current) and [`visible_from`](Self::visible_from) give filters.
    pub async fn search(
        &self,
        query: &str,
        filter: &Filter,
        limit: usize,
    ) -> Result<Vec<Scored>, Error> {
        if query.trim().is_empty() || limit == 0 {
            return Ok(Vec::new());
        }
        let (search, wanted) = (&self.options.search, limit.max(MIN_CANDIDATES));
        let (mut tally, mut share) = (Tally::default(), 0.0);
        if let Some((_, near)) = self.by_vector(query, filter, wanted).await? {
            share = search.vector_share();
            tally.fuse(near, share);
        }
        if share < 1.0 {
            let hits = self.by_keyword(query, filter, wanted, true).await?;
            tally.fuse(hits, 1.0 - share);
        }
        let mut hits = best_first(tally.0.into_values().collect(), wanted);
        let texts = hits.iter().map(|hit| hit.memory.text.clone()).collect();
        for (hit, logit) in hits.iter_mut().zip(search.logits(query, texts).await?) {
            hit.score = 1.0 / (1.0 + (-logit).exp());
        }
        let mut hits = best_first(hits, limit);
        if hits.len() < limit && share < 1.0 && query.split_whitespace().count() <= MAX_TYPED_WORDS
        {
            let mut begun = self.memories.completing(query, filter, limit).await?;
            begun.retain(|memory| hits.iter().all(|hit| hit.memory.id != memory.id));
            hits.extend(
                begun
                    .into_iter()
                    .map(|memory| Scored { memory, score: 0.0 }),
            );
            hits.truncate(limit);
        }
        Ok(hits)
    }

    /// By the query's words and their related ones, best first. Only if it `may_scan` is every
    /// memory read, as a search for `*` needs.
    pub(crate) async fn by_keyword(
        &self,
        query: &str,
        filter: &Filter,
        limit: usize,
        may_scan: bool,
    ) -> Result<Vec<(Memory, f32)>, Error> {
        let own = if may_scan {
            self.memories.search(query, filter, limit).await?
        } else {
            self.memories.search_indexed(query, filter, limit).await?
        };
        let related = related_words(query);
        let related = self
            .memories
            .search_indexed(&related, filter, limit)
            .await?;
        let mut tally = Tally::default();
        for (hits, weight) in [(own, 1.0), (related, RELATED)] {
            let hits = hits.into_iter().map(|hit| (hit.memory, hit.score));
            tally.fuse(hits.collect(), weight);
        }
        let hits = best_first(tally.0.into_values().collect(), limit).into_iter();
        Ok(hits.map(|hit| (hit.memory, hit.score)).collect())
    }

    /// The query's vector and the memories near it, if there is an embedder and it answers in time.
    pub(crate) async fn by_vector(
        &self,
        query: &str,
        filter: &Filter,
        limit: usize,
    ) -> Result<Option<(Vec<f32>, Vec<(Memory, f32)>)>, Error> {
        let search = &self.options.search;
        let Some(embedder) = search.embedder() else {
            return Ok(None);
        };
        let (memory, own, text) = (self.clone(), embedder.clone(), query.to_owned());
        let embed = async move {
            memory.embed_new(&own).await?;
            Ok(own.embed_query(&text).await?)
        };
        let Some(vector) = search.in_time(embed).await? else {
            return Ok(None);
        };
        let hits = self
            .memories
            .nearest(embedder.name(), &vector, filter, limit);
        let near = hits.await?.into_iter();
        let near = near.filter(|hit| hit.score >= self.options.similarity_floor);
        let near = near.map(|hit| (hit.memory, hit.score)).collect();
        Ok(Some((vector, near)))
    }

    async fn embed_new(&self, embedder: &Embedder) -> Result<(), Error> {
        let model = embedder.name();
        let mut last_batch = Vec::new();
        loop {
            let batch = self.memories.unembedded(model, EMBEDDED_AT_ONCE).await?;
            if batch.is_empty() || batch == last_batch {
                break;
            }
            let texts = batch.iter().map(|(_, text)| text.clone()).collect();
            let vectors = embedder.embed_passages(texts).await?;
            let rows = batch.iter().cloned().zip(vectors);
            let rows = rows
                .map(|((id, text), vector)| (id, text, vector))
                .collect();
            self.memories.put_vectors(model, rows).await?;
            last_batch = batch;
        }
        Ok(())
    }
}
