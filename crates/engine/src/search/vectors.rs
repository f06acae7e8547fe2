//! Embedding each passage once: into the store, or into memory for a conversation that has none.

use std::ops::Range;
use std::sync::Arc;

use ctxmem_context::Message;
use ctxmem_embed::Embedder;
use ctxmem_recall::Hit;
use ctxmem_store::Conversation;

use super::turns::readable;
use crate::{Cache, Error};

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
        messages: &[(usize, &Message)],
        query: &[f32],
        limit: usize,
    ) -> Result<Vec<Hit>, Error> {
        let cached = |(_, message): &(usize, &Message)| self.0.get(&message.fingerprint());
        let mut all: Vec<Option<Arc<Embedded>>> = messages.iter().map(cached).collect();
        let missing: Vec<usize> = (0..all.len()).filter(|&at| all[at].is_none()).collect();
        for (number, batch) in missing.chunks(MESSAGES_AT_ONCE).enumerate() {
            report(number * MESSAGES_AT_ONCE + batch.len(), missing.len());
            let batch_messages: Vec<&Message> = batch.iter().map(|&at| messages[at].1).collect();
            let embedded = embed(embedder, &batch_messages).await?;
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

/// Embeds the messages that have no vectors of this model yet. A stopped run loses one batch.
pub(crate) async fn embed_stored(
    embedder: &Embedder,
    conversation: &Conversation,
) -> Result<(), Error> {
    let mut done = 0;
    loop {
        let info = conversation.info().await?;
        let waiting = conversation
            .unembedded(embedder.name(), MESSAGES_AT_ONCE)
            .await?;
        let (indexes, messages): (Vec<usize>, Vec<&Message>) = waiting
            .iter()
            .map(|(index, message)| (index, message))
            .unzip();
        if indexes.is_empty() {
            return Ok(());
        }
        done += indexes.len();
        if done >= MESSAGES_AT_ONCE {
            report(done.min(info.messages), info.messages);
        }
        let vectors = indexes.into_iter().zip(embed(embedder, &messages).await?);
        conversation
            .put_vectors(embedder.name(), info.revision, vectors.collect())
            .await?;
    }
}

async fn embed(embedder: &Embedder, messages: &[&Message]) -> Result<Vec<Embedded>, Error> {
    let passages: Vec<_> = messages.iter().map(|message| readable(message)).collect();
    let texts = passages.iter().flatten().map(|(_, text)| text.clone());
    let texts: Vec<String> = texts.collect();
    let mut vectors = embedder.embed_passages(texts).await?.into_iter();
    let with_vectors = |passages: Vec<(Range<usize>, String)>| {
        let spans = passages.into_iter().map(|(span, _)| span);
        spans.zip(&mut vectors).collect()
    };
    Ok(passages.into_iter().map(with_vectors).collect())
}

fn report(reached: usize, of: usize) {
    if of > MESSAGES_AT_ONCE {
        tracing::info!("embedding messages: {reached} of {of}");
    }
}
