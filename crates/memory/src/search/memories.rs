//! Finding the memories that bear on a query.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ctxmem_store::{Filter, MemoryId, Scored};

use super::backlog::SHORT_WAIT;
use super::job::Job;
use super::{MIN_SIMILARITY, Meaning};
use crate::query_expansion::related_words;
use crate::{Error, LongTermMemory};

/// Each way of searching brings at least this many, so that fusing and reranking have a choice.
const MIN_CANDIDATES: usize = 24;
/// What the best match of the query's related words is worth, beside 1 for that of its own.
const RELATED_WEIGHT: f32 = 0.6;
/// A query of more words is not being typed into a search box.
const MAX_TYPED_WORDS: usize = 4;

/// Scores by memory, added up over the ways of searching.
#[derive(Default)]
struct Fusion(BTreeMap<MemoryId, Scored>);

impl Fusion {
    /// Adds `hits`, scaled so that the best is worth `weight`.
    fn add(&mut self, hits: Vec<Scored>, weight: f32) {
        let scores = hits.iter().map(|hit| hit.score);
        let best = scores.fold(f32::MIN_POSITIVE, f32::max);
        for Scored { memory, score } in hits {
            let entry = self.0.entry(memory.id);
            entry.or_insert(Scored { memory, score: 0.0 }).score += weight * score.max(0.0) / best;
        }
    }
}

fn best_first(mut hits: Vec<Scored>, limit: usize) -> Vec<Scored> {
    hits.sort_by_key(|hit| Reverse(hit.memory.id));
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    hits.truncate(limit);
    hits
}

impl LongTermMemory {
    /// The memories that pass `filter` and bear on `query`, best first. Scores are from 0 to 1. The
    /// query is plain text. A short one also finds the words that it begins, with a score of 0.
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
        let job = Job::Memories(self.user.clone());
        let meaning = search.meaning_for(job, SHORT_WAIT, query).await?;
        let (mut fusion, share) = (Fusion::default(), meaning.share);
        fusion.add(self.by_vector(&meaning, filter, wanted).await?, share);
        if share < 1.0 {
            let hits = self.by_keyword(query, filter, wanted, true).await?;
            fusion.add(hits, 1.0 - share);
        }
        let mut hits = best_first(fusion.0.into_values().collect(), wanted);
        let texts = hits.iter().map(|hit| hit.memory.text.clone()).collect();
        for (hit, logit) in hits.iter_mut().zip(search.logits(query, texts).await?) {
            hit.score = 1.0 / (1.0 + (-logit).exp());
        }
        let mut hits = best_first(hits, limit);
        if hits.len() < limit && share < 1.0 && query.split_whitespace().count() <= MAX_TYPED_WORDS
        {
            let mut begun = self.memories.completing(query, filter, limit).await?;
            begun.retain(|memory| hits.iter().all(|hit| hit.memory.id != memory.id));
            for memory in begun {
                hits.push(Scored { memory, score: 0.0 });
            }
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
    ) -> Result<Vec<Scored>, Error> {
        let own = if may_scan {
            self.memories.search(query, filter, limit).await?
        } else {
            self.memories.search_indexed(query, filter, limit).await?
        };
        let words = related_words(query);
        let related = self.memories.search_indexed(&words, filter, limit).await?;
        let mut fusion = Fusion::default();
        fusion.add(own, 1.0);
        fusion.add(related, RELATED_WEIGHT);
        Ok(best_first(fusion.0.into_values().collect(), limit))
    }

    /// The memories near the query's vector, if it has one.
    pub(crate) async fn by_vector(
        &self,
        meaning: &Meaning,
        filter: &Filter,
        limit: usize,
    ) -> Result<Vec<Scored>, Error> {
        let Some((model, vector)) = &meaning.vector else {
            return Ok(Vec::new());
        };
        let mut near = self.memories.nearest(model, vector, filter, limit).await?;
        near.retain(|hit| hit.score >= MIN_SIMILARITY);
        Ok(near)
    }
}
