//! Embedding each passage once, in memory, for a conversation that no store has.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ctxmem_context::Message;
use ctxmem_embed::Embedder;
use ctxmem_recall::Hit;
use ctxmem_store::PassageVectors;
use tokio::sync::Semaphore;

use crate::memory::Error;
use crate::{Cache, Search};

const MESSAGES_AT_ONCE: usize = 256;
const CACHED_BYTES: usize = 1 << 30;
/// What an entry of the cache takes beside its vectors.
const ENTRY_BYTES: usize = 160;
/// Each background task holds a history's messages. A turn that finds no room leaves it to the next.
const MAX_TASKS: usize = 16;

/// How much of a long message has vectors.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Extent {
    Whole,
    /// As much as the background embeds.
    Bounded,
}

/// The vectors of messages, by fingerprint, all from one embedder.
pub(crate) struct Vectors {
    pub cache: Cache<(u128, Extent), Arc<PassageVectors>>,
    tasks: Arc<Semaphore>,
    /// How often the cache was cleared. A background task ends when that happens.
    clearings: AtomicUsize,
}

impl Default for Vectors {
    fn default() -> Self {
        Self {
            cache: Cache::new(CACHED_BYTES),
            tasks: Arc::new(Semaphore::new(MAX_TASKS)),
            clearings: AtomicUsize::new(0),
        }
    }
}

/// The vectors of numbered messages.
pub(crate) struct Embedded(Vec<(usize, Arc<PassageVectors>)>);

impl Vectors {
    pub(crate) fn clear(&self) {
        self.clearings.fetch_add(1, Ordering::SeqCst);
        self.cache.retain(|_| false);
    }

    /// The vectors of all the numbered `messages`, however long that takes.
    pub(super) async fn embed(
        &self,
        embedder: &Embedder,
        messages: &[(usize, Message)],
    ) -> Result<Embedded, Error> {
        let numbered = messages.iter().map(|(turn, message)| (*turn, message));
        let (mut embedded, missing) = self.split(numbered, Extent::Whole);
        for (number, batch) in missing.chunks(MESSAGES_AT_ONCE).enumerate() {
            report(number * MESSAGES_AT_ONCE + batch.len(), missing.len());
            let messages = Vec::from_iter(batch.iter().map(|(_, message)| message.clone()));
            let vectors = Search::embed_messages(embedder, &messages).await?;
            for ((turn, message), vectors) in batch.iter().zip(vectors) {
                let vectors = self.put(message, Extent::Whole, vectors);
                embedded.0.push((*turn, vectors));
            }
        }
        Ok(embedded)
    }

    /// The vectors that the messages `0..before` have now, and how many of them have none. All of
    /// `messages` get theirs in the background, so as to have them when they leave the context.
    pub(crate) fn at_hand(
        self: &Arc<Self>,
        search: &Search,
        messages: &[Message],
        before: usize,
    ) -> (Embedded, usize) {
        let (mut embedded, missing) = self.split(messages.iter().enumerate(), Extent::Bounded);
        embedded.0.retain(|(turn, _)| *turn < before);
        let count = missing.partition_point(|(turn, _)| *turn < before);
        if !missing.is_empty()
            && let Ok(permit) = self.tasks.clone().try_acquire_owned()
        {
            let (vectors, search) = (self.clone(), search.clone());
            let clearings = self.clearings.load(Ordering::SeqCst);
            tokio::spawn(async move {
                vectors.fill(&search, &missing, clearings).await;
                drop(permit);
            });
        }
        (embedded, count)
    }

    async fn fill(&self, search: &Search, mut rest: &[(usize, Message)], clearings: usize) {
        let is_cached = |(_, message): &(usize, Message)| {
            let key = (message.fingerprint(), Extent::Bounded);
            self.cache.get(&key).is_some()
        };
        while !rest.is_empty() {
            let next = || {
                // The task of another turn may have got there first.
                rest = &rest[rest.iter().take_while(|each| is_cached(each)).count()..];
                let batch = rest.iter().take(MESSAGES_AT_ONCE);
                batch.map(|(_, message)| message.clone()).collect()
            };
            let done = search.embed_in_background(next).await;
            if done.is_empty() || self.clearings.load(Ordering::SeqCst) != clearings {
                return;
            }
            rest = &rest[done.len()..];
            for (message, vectors) in done {
                self.put(&message, Extent::Bounded, vectors);
            }
        }
    }

    /// Those of the numbered messages that are in the cache, and the others.
    fn split<'a>(
        &self,
        messages: impl Iterator<Item = (usize, &'a Message)>,
        extent: Extent,
    ) -> (Embedded, Vec<(usize, Message)>) {
        let (mut embedded, mut missing) = (Vec::new(), Vec::new());
        for (turn, message) in messages {
            match self.cache.get(&(message.fingerprint(), extent)) {
                Some(vectors) => embedded.push((turn, vectors)),
                None => missing.push((turn, message.clone())),
            }
        }
        (Embedded(embedded), missing)
    }

    fn put(
        &self,
        message: &Message,
        extent: Extent,
        vectors: PassageVectors,
    ) -> Arc<PassageVectors> {
        let numbers = vectors.iter().map(|(_, vector)| size_of_val(&vector[..]));
        let bytes = ENTRY_BYTES + size_of_val(&vectors[..]) + numbers.sum::<usize>();
        let (key, vectors) = ((message.fingerprint(), extent), Arc::new(vectors));
        self.cache.put(key, vectors.clone(), bytes);
        vectors
    }
}

impl Embedded {
    /// The `limit` passages that are nearest to `query`, best first.
    pub(super) fn nearest(&self, query: &[f32], limit: usize) -> Vec<Hit> {
        let mut hits = Vec::new();
        for (turn, passages) in &self.0 {
            let hit = |(span, vector): &(Range<usize>, Vec<f32>)| {
                let cosine = vector.iter().zip(query).map(|(a, b)| a * b).sum();
                Hit::new(*turn, span.clone(), cosine)
            };
            hits.extend(passages.iter().map(hit));
        }
        hits.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.turn.cmp(&a.turn)));
        hits.truncate(limit);
        hits
    }
}

fn report(reached: usize, of: usize) {
    if of > MESSAGES_AT_ONCE {
        tracing::info!("embedding messages: {reached} of {of}");
    }
}
