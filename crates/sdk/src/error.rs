//! One error, in the few kinds that a caller would handle differently.

use std::fmt::Display;

/// What sort of thing went wrong. It displays in snake case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum ErrorKind {
    /// Messages or an argument cannot be used.
    Input,
    /// A setting is unknown, or out of its range.
    Setting,
    /// What must stay does not fit.
    Budget {
        /// The budget that was given.
        budget: usize,
        /// The smallest that would do.
        needed: usize,
    },
    /// There is no such message, conversation, memory or user.
    NotFound,
    /// The database cannot be opened, read or written.
    Store,
    /// A model cannot be loaded or called.
    Model,
}

/// Why a call failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    /// For programs.
    pub kind: ErrorKind,
    /// The cause, for people.
    pub message: String,
}

impl ErrorKind {
    /// An error of this kind.
    pub fn because(self, cause: impl Display) -> Error {
        Error {
            kind: self,
            message: cause.to_string(),
        }
    }
}

impl From<ctxmem_message::ReadError> for Error {
    fn from(error: ctxmem_message::ReadError) -> Self {
        ErrorKind::Input.because(format_args!("cannot read the messages: {error}"))
    }
}

impl From<ctxmem_context::Error> for Error {
    fn from(error: ctxmem_context::Error) -> Self {
        use ctxmem_context::Error::*;
        let kind = match error {
            BudgetTooSmall { budget, needed, .. } | OverBudget { budget, needed, .. } => {
                ErrorKind::Budget { budget, needed }
            }
            NoSuchMessage { .. } | ForeignHandle(_) => ErrorKind::NotFound,
            Setting(_) => ErrorKind::Setting,
            _ => ErrorKind::Input,
        };
        kind.because(error)
    }
}

impl From<ctxmem_store::Error> for Error {
    fn from(error: ctxmem_store::Error) -> Self {
        use ctxmem_store::Error::*;
        let kind = match error {
            NoSuchUser(_) | NoSuchConversation(_) | NoSuchMessage { .. } | NoSuchMemory(_) => {
                ErrorKind::NotFound
            }
            Invalid { .. } | TooLarge { .. } | Proxied(_) => ErrorKind::Input,
            _ => ErrorKind::Store,
        };
        kind.because(error)
    }
}

impl From<ctxmem_engine::Error> for Error {
    fn from(error: ctxmem_engine::Error) -> Self {
        use ctxmem_engine::Error::*;
        match error {
            Context(cause) => cause.into(),
            Store(cause) => cause.into(),
            Model(cause) => ErrorKind::Model.because(cause),
            Embed(cause) => ErrorKind::Model.because(cause),
            MessageTooLarge { budget, needed, .. } => {
                ErrorKind::Budget { budget, needed }.because(error)
            }
            NoSuchMessage { .. } => ErrorKind::NotFound.because(error),
            Busy(_) | Incomplete => ErrorKind::Store.because(error),
            _ => ErrorKind::Input.because(error),
        }
    }
}

impl From<ctxmem_engine::memory::Error> for Error {
    fn from(error: ctxmem_engine::memory::Error) -> Self {
        ctxmem_engine::Error::from(error).into()
    }
}
