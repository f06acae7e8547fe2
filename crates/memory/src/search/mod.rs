//! How the past is searched: by keyword, by vector or by both, with or without a reranker.

mod conversations;
mod deadline;
mod embedding;
mod memories;
mod rerank;

use std::collections::HashSet;
use std::sync::Arc;

use ctxmem_embed::{Embedder, Reranker};

use self::deadline::Deadline;
use crate::Error;

/// The part of a passage's relevance that comes from its vector, when both are used.
const BLENDED_SHARE: f32 = 0.5;

/// How old turns and memories are found. The default is by keyword, which needs no model.
///
/// An embedder or reranker that fails, or takes over a second, is skipped for a while.
#[derive(Debug, Clone)]
pub struct Search {
    embedder: Option<Embedder>,
    vector_share: f32,
    reranker: Option<Reranker>,
    deadline: Option<Arc<Deadline>>,
    among: Option<HashSet<String>>,
}

impl Default for Search {
    fn default() -> Self {
        Self {
            embedder: None,
            vector_share: 0.0,
            reranker: None,
            deadline: Some(Arc::default()),
            among: None,
        }
    }
}

impl Search {
    /// By the words that the query and a passage share.
    pub fn keyword() -> Self {
        Self::default()
    }

    /// By meaning alone.
    pub fn vector(embedder: Embedder) -> Self {
        Self {
            embedder: Some(embedder),
            vector_share: 1.0,
            ..Self::default()
        }
    }

    /// By words and meaning together.
    pub fn both(embedder: Embedder) -> Self {
        Self {
            vector_share: BLENDED_SHARE,
            ..Self::vector(embedder)
        }
    }

    /// Has a cross-encoder read the best hits again, each beside the query.
    #[must_use]
    pub fn with_reranker(self, reranker: Reranker) -> Self {
        let reranker = Some(reranker);
        Self { reranker, ..self }
    }

    /// Waits for the embedder and the reranker however long they take, and fails if they do. This
    /// is for where nobody waits for a reply, and for results that have to be repeatable.
    #[must_use]
    pub fn without_deadline(self) -> Self {
        let deadline = None;
        Self { deadline, ..self }
    }

    /// Keeps a search of the user's [conversations](Self::conversations) to those of these names.
    #[must_use]
    pub fn among(self, conversations: HashSet<String>) -> Self {
        let among = Some(conversations);
        Self { among, ..self }
    }

    /// The embedder, if there is one.
    pub fn embedder(&self) -> Option<&Embedder> {
        self.embedder.as_ref()
    }

    /// The result of `work` with the embedder or reranker, or `None` if it fails or is late. Late
    /// work goes on, so that the vectors which it stores are there for a later turn.
    pub async fn in_time<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, Error>> + Send + 'static,
    ) -> Result<Option<T>, Error> {
        match &self.deadline {
            Some(deadline) => deadline.run(work).await,
            None => work.await.map(Some),
        }
    }

    /// The part of a passage's relevance that comes from its vector, from 0 to 1.
    pub fn vector_share(&self) -> f32 {
        self.vector_share
    }
}
