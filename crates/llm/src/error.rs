use std::path::PathBuf;
use std::time::Duration;

/// The result of making a client or calling a model.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a client could not be made, or a call failed. No variant holds a key or a password.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is missing or malformed.
    #[error("{0}")]
    Config(String),
    /// A `.env` file cannot be read.
    #[error("{}{}: {cause}", path.display(), clause(", line ", line, ""))]
    #[non_exhaustive]
    EnvFile {
        /// The file.
        path: PathBuf,
        /// The line at fault, from 1.
        line: Option<usize>,
        /// What is wrong, without the line's content.
        cause: String,
    },
    /// The request cannot be written for a chat endpoint.
    #[error("the request cannot be sent: {0}")]
    InvalidRequest(String),
    /// The server could not be reached, or the connection broke.
    #[error("the connection to {endpoint} failed: {cause}")]
    #[non_exhaustive]
    Connection {
        /// The base URL, without credentials.
        endpoint: String,
        /// What went wrong.
        cause: String,
    },
    /// The server took longer than this.
    #[error("the model did not answer within {0:?}: CTXMEM_TIMEOUT allows more time")]
    Timeout(Duration),
    /// The request does not fit the model's window.
    #[error(
        "the context is too long for the model{}{}: {message}",
        clause(", at ", used, " tokens"),
        clause(", with a limit of ", limit, "")
    )]
    #[non_exhaustive]
    ContextTooLong {
        /// The window in tokens, if the server named it.
        limit: Option<usize>,
        /// The tokens counted against the window, with the room for the reply if the server
        /// counts that. `None` when it gave no figure, or only a lower bound.
        used: Option<usize>,
        /// The server's words.
        message: String,
    },
    /// The server reported an error.
    #[error(
        "the server reported an error{}: {message}",
        clause(" (HTTP ", status, ")")
    )]
    #[non_exhaustive]
    Api {
        /// The HTTP status, or `None` for an error inside a response that began as a success.
        status: Option<u16>,
        /// The server's code for the error or, failing that, its type.
        code: Option<String>,
        /// The server's words.
        message: String,
        /// How long the server asked to be left alone.
        retry_after: Option<Duration>,
    },
    /// The caller's own function, which stands for a model, failed.
    #[error("the function failed: {0}")]
    Function(String),
    /// The stream ended before its closing event.
    #[error("the stream ended before the reply was complete")]
    EndedEarly,
    /// The response is not a chat completion.
    #[error("the response is not a chat completion: {0}")]
    Malformed(String),
    /// The response is not one embedding for each input.
    #[error("the response is not a list of embeddings: {0}")]
    MalformedEmbeddings(String),
    /// The response is over a limit.
    #[error("the response is over the limit of {limit} {unit}")]
    #[non_exhaustive]
    TooLarge {
        /// The limit.
        limit: usize,
        /// What it counts, such as `bytes in one event`.
        unit: &'static str,
    },
}

fn clause(before: &str, value: &Option<impl std::fmt::Display>, after: &str) -> String {
    value
        .as_ref()
        .map(|value| format!("{before}{value}{after}"))
        .unwrap_or_default()
}
