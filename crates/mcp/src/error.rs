//! Why a tool, a hook or an MCP session failed.

/// Why a tool, a hook or an MCP session failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A tool's arguments, a hook's event or a transcript cannot be used. The text says why.
    #[error("{0}")]
    Input(String),
    /// The MCP session broke off.
    #[error("the MCP session failed: {0}")]
    Mcp(String),
    /// The file that keeps other sessions out of a working state cannot be used.
    #[error("cannot lock {}: {cause}", path.display())]
    Lock {
        /// The file, in the folder for temporary files.
        path: std::path::PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The store or the engine failed.
    #[error(transparent)]
    Engine(#[from] ctxmem_engine::Error),
}

impl From<ctxmem_engine::memory::Error> for Error {
    fn from(error: ctxmem_engine::memory::Error) -> Self {
        Self::Engine(error.into())
    }
}

impl From<ctxmem_store::Error> for Error {
    fn from(error: ctxmem_store::Error) -> Self {
        Self::Engine(error.into())
    }
}
