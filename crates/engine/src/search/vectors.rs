//! Embedding each passage once, in memory, for a conversation that no store has.

use std::ops::Range;
use std::sync::Arc;

use ctxmem_context::Message;
use ctxmem_embed::Embedder;
use ctxmem_recall::Hit;

use crate::memory::Error;
use crate::{Cache, Search};

const MESSAGES_AT_ONCE: usize = 256;
const CACHED_BYTES: usize = 1 << 30;
/// What an entry of the cache takes beside its vectors.
const ENTRY_BYTES: usize = 160;

type Embedded = Vec<(Range<usize>, Vec<f32>)>;

/// The vectors of messages, by fingerprint, all from one embedder.
pub(crate) struct Vectors(pub Cache<u128, Arc<Embedded>>);

impl Default for Vectors {
    fn default() -> Self {
        Self(Cache::new(CACHED_BYTES))
    }
}

impl Vectors {
    pub(crate) fn clear(&self) {
        self.0.retain(|_| false);
    }

    /// The `limit` passages of the numbered `messages` that are nearest to `query`, best first.
    pub(super) async fn nearest(
        &self,
        embedder: &Embedder,
        messages: &[(usize, Message)],
        query: &[f32],
        limit: usize,
    ) -> Result<Vec<Hit>, Error> {
        let cached = |(_, message): &(usize, Message)| self.0.get(&message.fingerprint());
        let mut all: Vec<Option<Arc<Embedded>>> = messages.iter().map(cached).collect();
        let missing: Vec<usize> = (0..all.len()).filter(|&at| all[at].is_none()).collect();
        for (number, batch) in missing.chunks(MESSAGES_AT_ONCE).enumerate() {
            report(number * MESSAGES_AT_ONCE + batch.len(), missing.len());
            let batch_messages = Vec::from_iter(batch.iter().map(|&at| messages[at].1.clone()));
            let embedded = Search::embed_messages(embedder, &batch_messages).await?;
            for (&at, vectors) in batch.iter().zip(embedded.into_iter().map(Arc::new)) {
                let numbers = vectors.iter().map(|(_, vector)| size_of_val(&vector[..]));
                let bytes = ENTRY_BYTES + size_of_val(&vectors[..]) + numbers.sum::<usize>();
                self.0
                    .put(messages[at].1.fingerprint(), vectors.clone(), bytes);
                all[at] = Some(vectors);
            }
        }
        let mut hits = Vec::new();
        for (&(turn, _), passages) in messages.iter().zip(all.iter().flatten()) {
            let hit = |(span, vector): &(Range<usize>, Vec<f32>)| {
                let cosine = vector.iter().zip(query).map(|(a, b)| a * b).sum();
                Hit::new(turn, span.clone(), cosine)
            };
            hits.extend(passages.iter().map(hit));
        }
        hits.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.turn.cmp(&a.turn)));
        hits.truncate(limit);
        Ok(hits)
    }
}

fn report(reached: usize, of: usize) {
    if of > MESSAGES_AT_ONCE {
        tracing::info!("embedding messages: {reached} of {of}");
    }
}
