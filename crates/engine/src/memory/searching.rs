//! Finding the memories that bear on a query.

use std::collections::BTreeMap;

use ctxmem_embed::{Embedder, Reranker};
use ctxmem_store::{Filter, Memory, MemoryId, Order};
use serde::Serialize;

use super::LongTermMemory;
use super::reading::{Asked, Holds, Part, Terms, parts_of_note};
use super::statement::MIXED;
use crate::Error;

/// Each way of searching brings at least this many, so that fusing and reranking have a choice.
const FEWEST_CANDIDATES: usize = 24;
const MOST_OF_A_SUBJECT: usize = 12;
const EMBEDDED_AT_ONCE: usize = 128;
/// What filling the one slot that a query asks for is worth, beside 1 for the best shared words.
const SOLE_ANSWER: f32 = 1.2;
/// Likewise for one of many values.
const PART_ANSWER: f32 = 0.5;
/// Likewise for what the slot does not hold, or no longer.
const DENIAL: f32 = 0.1;
/// A slot is worth this much less when the query's other words find something more exact.
const LOOSE_FIT: f32 = 0.3;

/// A memory that a search found.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Scored {
    /// The memory.
    pub memory: Memory,
    /// From 0 to 1, for comparing the results of one search.
    pub score: f32,
}

/// Whether a search may read every memory, as one for `*` must.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    Bounded,
    Thorough,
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
    /// The memories that pass `filter` and bear on `query`, best first. The query is plain text.
    ///
    /// [`current`](Self::current) and [`visible_from`](Self::visible_from) give filters.
    pub async fn search(
        &self,
        query: &str,
        filter: &Filter,
        limit: usize,
    ) -> Result<Vec<Scored>, Error> {
        self.find(query, filter, limit, Effort::Thorough).await
    }

    pub(super) async fn find(
        &self,
        query: &str,
        filter: &Filter,
        limit: usize,
        effort: Effort,
    ) -> Result<Vec<Scored>, Error> {
        if query.trim().is_empty() || limit == 0 {
            return Ok(Vec::new());
        }
        let (search, wanted) = (&self.options.search, limit.max(FEWEST_CANDIDATES));
        let mut tally = Tally::default();
        if search.vector_share() < 1.0 {
            let hits = self.by_keyword(query, filter, wanted, effort).await?;
            tally.fuse(hits, 1.0 - search.vector_share());
        }
        if let Some(embedder) = search.embedder() {
            let hits = self.by_vector(embedder, query, filter, wanted).await?;
            tally.fuse(hits, search.vector_share());
        }
        let mut hits = best_first(tally.0.into_values().collect(), wanted);
        if let Some(reranker) = search.reranker(query).filter(|_| !hits.is_empty()) {
            rerank(reranker, query, &mut hits).await?;
        }
        Ok(best_first(hits, limit))
    }

    /// By shared words, and by the subjects that the query asks for.
    async fn by_keyword(
        &self,
        query: &str,
        filter: &Filter,
        limit: usize,
        effort: Effort,
    ) -> Result<Vec<(Memory, f32)>, Error> {
        let mut tally = Tally::default();
        let Asked {
            subjects: asked,
            rest,
        } = Asked::by(query);
        // "Who am I" is a question, and no text to look for.
        let is_question = !asked.is_empty() && Terms::of(query).is_empty();
        let hits = match effort == Effort::Thorough && !is_question {
            true => self.memories.search(query, filter, limit).await?,
            false => self.memories.search_indexed(query, filter, limit).await?,
        };
        let has_the_rest = |text| !Terms::of(text).words.is_disjoint(&rest.words);
        let is_loose = hits.iter().any(|hit| has_the_rest(&hit.memory.text));
        let fit = if is_loose { LOOSE_FIT } else { 1.0 };
        tally.fuse(
            hits.into_iter()
                .map(|hit| (hit.memory, hit.score))
                .collect(),
            1.0,
        );
        let mixed = (!asked.is_empty()).then_some(MIXED);
        for subject in asked.iter().map(String::as_str).chain(mixed) {
            let of_subject = filter.clone().subject(subject);
            for memory in self
                .list(&of_subject, Order::Newest, 0, MOST_OF_A_SUBJECT)
                .await?
            {
                if let Some(worth) = worth_as_answer(&memory, &asked) {
                    tally.add(memory, worth * fit);
                }
            }
        }
        Ok(tally
            .0
            .into_values()
            .map(|hit| (hit.memory, hit.score))
            .collect())
    }

    async fn by_vector(
        &self,
        embedder: &Embedder,
        query: &str,
        filter: &Filter,
        limit: usize,
    ) -> Result<Vec<(Memory, f32)>, Error> {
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
        let vector = embedder.embed_query(query).await?;
        let hits = self.memories.nearest(model, &vector, filter, limit).await?;
        let near = hits
            .into_iter()
            .filter(|hit| hit.score >= self.options.similarity_floor);
        Ok(near.map(|hit| (hit.memory, hit.score)).collect())
    }
}

fn worth_as_answer(memory: &Memory, asked: &[String]) -> Option<f32> {
    let parts = parts_of_note(&memory.text);
    let claims = parts.iter().filter_map(Part::claim);
    let answers = claims.filter(|claim| asked.contains(&claim.subject()));
    let worths = answers.map(|claim| match claim.slot.holds {
        Holds::One if claim.is_denied => DENIAL,
        Holds::One if claim.key.is_empty() => SOLE_ANSWER,
        _ => PART_ANSWER,
    });
    worths.reduce(f32::max)
}

async fn rerank(reranker: &Reranker, query: &str, hits: &mut [Scored]) -> Result<(), Error> {
    let texts = hits.iter().map(|hit| hit.memory.text.clone()).collect();
    for (hit, logit) in hits.iter_mut().zip(reranker.score(query, texts).await?) {
        hit.score = 1.0 / (1.0 + (-logit).exp());
    }
    Ok(())
}
