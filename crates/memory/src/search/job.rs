//! The things that get vectors, and embedding them a step at a time.

use ctxmem_message::Message;
use ctxmem_store::{Conversation, Coverage, User};

use super::embedding::Embedding;
use crate::Error;

/// How many messages or memories a step reads.
const BESIDE_TURNS: usize = 64;
const ALONE: usize = 256;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Job {
    Conversation(Conversation),
    /// All of a user's conversations that are not private.
    History(User),
    Memories(User),
}

impl Job {
    pub(super) fn all_of(user: &User) -> [Self; 2] {
        [Self::Memories(user.clone()), Self::History(user.clone())]
    }

    pub(super) async fn coverage(&self, model: &str) -> Result<Coverage, Error> {
        Ok(match self {
            Self::Conversation(conversation) => conversation.coverage(model, usize::MAX).await?,
            Self::History(user) => user.coverage(model, None, None).await?,
            Self::Memories(user) => user.memories().coverage(model).await?,
        })
    }

    /// Embeds some of what has no vectors, and says how many messages or memories that was.
    ///
    /// The store drops a vector whose text was changed, forgotten or deleted meanwhile.
    pub(super) async fn step(&self, embedding: Embedding<'_>) -> Result<usize, Error> {
        let limit = if embedding.is_beside_turns {
            BESIDE_TURNS
        } else {
            ALONE
        };
        match self {
            Self::Conversation(conversation) => messages(embedding, conversation, limit).await,
            Self::History(user) => loop {
                let Some(next) = user.unembedded(embedding.embedder.name()).await? else {
                    break Ok(0);
                };
                match messages(embedding, &next, limit).await {
                    Err(Error::Store(ctxmem_store::Error::NoSuchConversation(_))) => {}
                    done => break done,
                }
            },
            Self::Memories(user) => memories(embedding, user, limit).await,
        }
    }
}

async fn messages(
    embedding: Embedding<'_>,
    conversation: &Conversation,
    limit: usize,
) -> Result<usize, Error> {
    // The revision is read first, so that any later change voids the write.
    let (model, revision) = (
        embedding.embedder.name(),
        conversation.info().await?.revision,
    );
    let waiting = conversation.unembedded(model, limit).await?;
    let (indexes, messages): (Vec<usize>, Vec<Message>) = waiting.into_iter().unzip();
    let vectors = embedding.messages(&messages).await?;
    let count = vectors.len();
    if count > 0 {
        let vectors = indexes.into_iter().zip(vectors).collect();
        conversation.put_vectors(model, revision, vectors).await?;
    }
    Ok(count)
}

async fn memories(embedding: Embedding<'_>, user: &User, limit: usize) -> Result<usize, Error> {
    let (model, memories) = (embedding.embedder.name(), user.memories());
    let waiting = memories.unembedded(model, limit).await?;
    let texts = waiting.iter().map(|(_, text)| text.clone()).collect();
    let vectors = embedding.texts(texts).await?;
    let count = vectors.len();
    if count > 0 {
        let rows = waiting.into_iter().zip(vectors);
        let rows = rows.map(|((id, text), vector)| (id, text, vector));
        memories.put_vectors(model, rows.collect()).await?;
    }
    Ok(count)
}
