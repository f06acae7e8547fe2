//! Why a client cannot be run.

use std::path::Path;

/// Why a client cannot be run. How it ends is no error, but an [`Outcome`](crate::Outcome).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The client is not on the `PATH`.
    #[error("`{program}` is not on the PATH: install it with `npm install -g {package}`")]
    NotInstalled {
        /// Its command.
        program: &'static str,
        /// Its npm package.
        package: &'static str,
    },
    /// The client's settings or arguments cannot be read, or rule the proxy out. The text says why.
    #[error("{0}")]
    Settings(String),
    /// The upstream's URL cannot be used.
    #[error(transparent)]
    Upstream(#[from] ctxmem_llm::Error),
    /// The upstream at this address does not answer.
    #[error("{0} cannot be reached")]
    Unreachable(String),
    /// The proxy cannot start.
    #[error(transparent)]
    Server(#[from] ctxmem_server::Error),
    /// The database cannot be used.
    #[error(transparent)]
    Store(#[from] ctxmem_store::Error),
    /// The client cannot be started.
    #[error("cannot run the client")]
    Process(#[from] std::io::Error),
}

impl Error {
    /// A guess at what such a file says could send the user's key to the wrong host.
    pub(crate) fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::Settings(format!("cannot read {}: {cause}", path.display()))
    }
}
