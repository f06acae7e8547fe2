//! What can go wrong between a conversation and a reply.

/// Why a fit or a model call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No context could be built.
    #[error(transparent)]
    Context(#[from] ctxmem_context::Error),
    /// The model call failed.
    #[error(transparent)]
    Model(#[from] ctxmem_llm::Error),
    /// The store could not be read or written.
    #[error(transparent)]
    Store(#[from] ctxmem_store::Error),
    /// Embedding or reranking failed.
    #[error(transparent)]
    Embed(#[from] ctxmem_embed::Error),
    /// A note, a setting or an import of memories cannot be used. The text says why.
    #[error("{0}")]
    Memory(String),
    /// The provider refused the context as too long, and then a smaller one too.
    #[error(
        "the model refused a context of {first} tokens as too long, and a refit to a budget of \
         {second} did not help: lower the budget, or name the model so that its own tokenizer \
         counts ({cause})"
    )]
    #[non_exhaustive]
    StillTooLong {
        /// The size of the first context.
        first: usize,
        /// The budget of the refit.
        second: usize,
        /// Why the refit failed.
        cause: String,
    },
}

impl Error {
    pub(crate) fn memory(cause: impl Into<String>) -> Self {
        Self::Memory(cause.into())
    }
}
