//! What can go wrong in a measurement.

use std::path::PathBuf;

/// Why a data set, an experiment or a record cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A data set cannot be read or made. The text names the place and the cause.
    #[error("{0}")]
    Data(String),
    /// A setting or a definition cannot be used. The text says why.
    #[error("{0}")]
    Setting(String),
    /// A run record cannot be read.
    #[error("{0}")]
    Record(String),
    /// Another project's package, or its adapter, failed.
    #[error("{0}")]
    Peer(String),
    /// A file or folder cannot be written.
    #[error("cannot write {}", path.display())]
    #[non_exhaustive]
    Write {
        /// The file or folder.
        path: PathBuf,
        /// The system's error.
        source: std::io::Error,
    },
    /// A price cannot be found.
    #[cfg(feature = "harness")]
    #[error(transparent)]
    Price(#[from] ctxmem_budget::Error),
    /// A fit, a model call or the store failed.
    #[cfg(feature = "harness")]
    #[error(transparent)]
    Engine(#[from] ctxmem_engine::Error),
}

impl From<ctxmem_datasets::Error> for Error {
    fn from(error: ctxmem_datasets::Error) -> Self {
        Self::Data(error.to_string())
    }
}

#[cfg(feature = "harness")]
macro_rules! through_the_engine {
    ($($source:ty),*) => {$(
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                Self::Engine(error.into())
            }
        }
    )*};
}

#[cfg(feature = "harness")]
through_the_engine!(
    ctxmem_context::Error,
    ctxmem_embed::Error,
    ctxmem_engine::memory::Error,
    ctxmem_llm::Error,
    ctxmem_store::Error
);
