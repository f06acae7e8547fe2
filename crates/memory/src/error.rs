//! What can go wrong with a memory.

/// Why a call on a user's memory failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A note, a setting, a handle or an import cannot be used. The text says why.
    #[error("{0}")]
    Input(String),
    /// The store could not be read or written.
    #[error(transparent)]
    Store(#[from] ctxmem_store::Error),
    /// A handle does not lead to the messages that it was made for.
    #[error(transparent)]
    Context(#[from] ctxmem_context::Error),
    /// Embedding or reranking failed.
    #[error("the embedder or reranker failed")]
    Embed(#[from] ctxmem_embed::Error),
    /// The model could not be asked what to learn.
    #[error("the model could not be asked what to learn: {0}")]
    Unreachable(String),
}

impl Error {
    pub(crate) fn input(cause: impl Into<String>) -> Self {
        Self::Input(cause.into())
    }
}
