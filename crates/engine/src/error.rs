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
    #[error("the embedder or reranker failed")]
    Embed(#[from] ctxmem_embed::Error),
    /// The user's message cannot fit in the budget. It was not stored.
    #[error(
        "budget {budget} is too small: the message has {tokens} tokens, and needs {needed} with all that must stay"
    )]
    #[non_exhaustive]
    MessageTooLarge {
        /// The size of the message's text.
        tokens: usize,
        /// The smallest budget that would hold it.
        needed: usize,
        /// The budget that was given.
        budget: usize,
    },
    /// A note, a setting or an import of memories cannot be used. The text says why.
    #[error("{0}")]
    Memory(String),
    /// A message, handle, range, state or archive cannot be used. The text says why.
    #[error("{0}")]
    Input(String),
    /// A handle or a pin names a message past the end of the conversation.
    #[error("there is no message {number}: the conversation has {len}")]
    #[non_exhaustive]
    NoSuchMessage {
        /// The message's number, counted from 1.
        number: usize,
        /// How many messages there are.
        len: usize,
    },

    /// Others held the conversation's lease for this long.
    #[error("other turns have kept the conversation busy for {0:?}: try again")]
    Busy(std::time::Duration),

    /// A sub-task's brief is incomplete or cannot be read. No model was called.
    #[error("the brief is refused: {0}")]
    Brief(String),
    /// A sub-task gave no conclusion that passed the check. Nothing of it reached the parent.
    #[error("the sub-task failed: {0}")]
    Subtask(String),
    /// A fitter that resumed from a snapshot needs old messages, and no store has them.
    #[error("the fit needs earlier messages that are not at hand")]
    Incomplete,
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
    /// Whether asking in another way could succeed, so that a model should be told.
    pub fn is_callers_fault(&self) -> bool {
        use ctxmem_store::Error::{Invalid, NoSuchArtifact, NoSuchConversation, TooLarge};
        matches!(
            self,
            Self::Input(_)
                | Self::NoSuchMessage { .. }
                | Self::Brief(_)
                | Self::Subtask(_)
                | Self::Context(_)
                | Self::Memory(_)
                | Self::Store(
                    Invalid { .. }
                        | NoSuchArtifact { .. }
                        | NoSuchConversation(_)
                        | TooLarge { .. }
                )
        )
    }
}

impl From<ctxmem_memory::Error> for Error {
    fn from(error: ctxmem_memory::Error) -> Self {
        match error {
            ctxmem_memory::Error::Store(cause) => cause.into(),
            ctxmem_memory::Error::Context(cause) => cause.into(),
            ctxmem_memory::Error::Embed(cause) => cause.into(),
            other => Self::Memory(other.to_string()),
        }
    }
}
