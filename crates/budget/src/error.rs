//! The errors of this crate.

/// Why a tokenizer, a budget or a price could not be made.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No built-in tokenizer has this name.
    #[error(
        "unknown tokenizer {0:?}: choose o200k_base (or o200k), cl100k_base (or cl100k), \
         o200k_harmony or estimate"
    )]
    UnknownTokenizer(String),

    /// A `tokenizer.json` could not be used.
    #[error("cannot use {name} as a tokenizer: {reason}")]
    TokenizerFile {
        /// The name that the file was given.
        name: String,
        /// What is wrong with it.
        reason: String,
    },

    /// The text is not a number of tokens.
    #[error("{0:?} is not a budget: give a number of tokens above zero, such as 3000 or 32k")]
    InvalidBudget(String),

    /// The value is neither a number of tokens nor a share of the window.
    #[error("{0:?} is not a reserve: give tokens (4096) or a share below one (0.12 or 12%)")]
    InvalidReserve(String),

    /// The price table has no entry for a model.
    #[error("no price for `{model}`: the table has {names}")]
    UnknownPrice {
        /// The model that was asked for.
        model: String,
        /// The table's entries.
        names: String,
    },

    /// A price table cannot be used.
    #[error("bad price table: {0}")]
    PriceTable(String),

    /// The reserve takes the whole window.
    #[error("a reserve of {reserve} tokens leaves no room for a prompt in a window of {window}")]
    NoRoom {
        /// The model's window, in tokens.
        window: usize,
        /// The room kept for the reply, in tokens.
        reserve: usize,
    },
}

/// The result of this crate's fallible functions.
pub type Result<T> = std::result::Result<T, Error>;
