//! How the past is searched: by keyword, by vector or by both, with or without a reranker.

mod conversations;
mod rerank;
mod turns;
mod vectors;

use ctxmem_embed::{Embedder, Reranker};

pub(crate) use self::vectors::Vectors;

/// The part of a passage's relevance that comes from its vector, when both are used.
const BLENDED_SHARE: f32 = 0.5;

/// How old turns and memories are found. The default is by keyword, which needs no model.
#[derive(Debug, Clone, Default)]
pub struct Search {
    embedder: Option<Embedder>,
    vector_share: f32,
    reranker: Option<Reranker>,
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
            reranker: None,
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

    pub(crate) fn embedder(&self) -> Option<&Embedder> {
        self.embedder.as_ref()
    }

    /// The reranker, if there is one that can read `query`.
    pub(crate) fn reranker(&self, query: &str) -> Option<&Reranker> {
        self.reranker
            .as_ref()
            .filter(|model| rerank::reads(model.name(), query))
    }

    pub(crate) fn vector_share(&self) -> f32 {
        self.vector_share
    }
}
