//! Embedding each passage of a stored conversation once.

use std::ops::Range;

use ctxmem_embed::Embedder;
use ctxmem_message::Message;
use ctxmem_recall::{Searchable, passages};
use ctxmem_store::Conversation;

use super::Search;
use crate::Error;

const MESSAGES_AT_ONCE: usize = 256;

impl Search {
    /// Embeds what is new in a conversation, so that no later search has to wait for it.
    pub async fn prepare(&self, conversation: &Conversation) -> Result<(), Error> {
        self.query_vector(vec![conversation.clone()], None).await?;
        Ok(())
    }

    /// The vector of `query`, once all that is new in the conversations has its own. It is `None`
    /// with no query or no embedder, and if the embedder is not [in time](Self::in_time).
    pub async fn query_vector(
        &self,
        conversations: Vec<Conversation>,
        query: Option<String>,
    ) -> Result<Option<Vec<f32>>, Error> {
        let Some(embedder) = self.embedder.clone() else {
            return Ok(None);
        };
        let embed = async move {
            for conversation in &conversations {
                embed_stored(&embedder, conversation).await?;
            }
            match query {
                Some(query) => Ok(Some(embedder.embed_query(&query).await?)),
                None => Ok(None),
            }
        };
        Ok(self.in_time(embed).await?.flatten())
    }

    /// The vector of each passage of each message, with the passage's place.
    pub async fn embed_messages(
        embedder: &Embedder,
        messages: &[Message],
    ) -> Result<Vec<Vec<(Range<usize>, Vec<f32>)>>, Error> {
        let spans = Vec::from_iter(
            messages
                .iter()
                .map(|m| passages(Searchable::of(m).document())),
        );
        let mut texts = Vec::new();
        for (message, spans) in messages.iter().zip(&spans) {
            let text = |span: &Range<usize>| message.text().get(span.clone()).unwrap_or_default();
            texts.extend(spans.iter().map(text).map(str::to_owned));
        }
        let mut vectors = embedder.embed_passages(texts).await?.into_iter();
        let with_vectors = |spans: Vec<_>| spans.into_iter().zip(&mut vectors).collect();
        Ok(spans.into_iter().map(with_vectors).collect())
    }
}

/// Embeds the messages that have no vectors of this model yet. A stopped run loses one batch.
async fn embed_stored(embedder: &Embedder, conversation: &Conversation) -> Result<(), Error> {
    let mut done = 0;
    loop {
        let info = conversation.info().await?;
        let waiting = conversation.unembedded(embedder.name(), MESSAGES_AT_ONCE);
        let (indexes, messages): (Vec<usize>, Vec<Message>) = waiting.await?.into_iter().unzip();
        if indexes.is_empty() {
            return Ok(());
        }
        done += indexes.len();
        if done >= MESSAGES_AT_ONCE && info.messages > MESSAGES_AT_ONCE {
            let (reached, all) = (done.min(info.messages), info.messages);
            tracing::info!("embedding messages: {reached} of {all}");
        }
        let vectors = Search::embed_messages(embedder, &messages).await?;
        let vectors = indexes.into_iter().zip(vectors).collect();
        conversation
            .put_vectors(embedder.name(), info.revision, vectors)
            .await?;
    }
}
