//! What can go wrong while fitting or expanding.

use super::handle::Handle;

/// Why a context could not be built, or a handle not expanded.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is nothing to fit.
    #[error("the conversation has no messages")]
    Empty,
    /// What must stay does not fit.
    #[error("budget {budget} is too small: {what} need {needed} tokens")]
    #[non_exhaustive]
    BudgetTooSmall {
        /// The budget that was given.
        budget: usize,
        /// The smallest budget that would hold what must stay.
        needed: usize,
        /// What must stay, with the size of each part.
        what: String,
    },
    /// A strategy chose more than the budget holds.
    #[error(
        "strategy `{strategy}` keeps {needed} tokens, over the budget of {budget}: \
         raise the budget or choose a strategy that compacts"
    )]
    #[non_exhaustive]
    OverBudget {
        /// The strategy's name.
        strategy: String,
        /// The budget that was given.
        budget: usize,
        /// The size of what the strategy chose.
        needed: usize,
    },
    /// A strategy or a caller named a message that does not exist.
    #[error("there is no message {number}: the conversation has {len}")]
    #[non_exhaustive]
    NoSuchMessage {
        /// The message's number, counted from 1.
        number: usize,
        /// How many messages there are.
        len: usize,
    },
    /// Text that is not a handle.
    #[error("`{0}` is not a handle: expected one like m12.kqa or m3-40.xbe")]
    MalformedHandle(String),
    /// A handle that was made from other messages.
    #[error(
        "handle {0} belongs to another conversation: expand it from the transcript that was being \
         fitted when it first appeared"
    )]
    ForeignHandle(Handle),
    /// A setting outside its range, or a shelf-life table that cannot be read.
    #[error("{0}")]
    Setting(String),
}
