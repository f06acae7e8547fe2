//! Why a server cannot start.

use std::net::SocketAddr;

/// Why a server cannot start. No variant holds a key.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The address is not loopback, and there are no keys.
    #[error("{0} can be reached from other machines, so it needs API keys: give --keys")]
    NeedsKeys(SocketAddr),
    /// The upstream is the server's own address.
    #[error(
        "the upstream {0} is this server itself, as happens when clients and the server share a \
         .env: give the provider's URL with --upstream"
    )]
    OwnUpstream(String),
    /// The address cannot be listened on.
    #[error("cannot listen on {address}")]
    #[non_exhaustive]
    Listen {
        /// The address.
        address: SocketAddr,
        /// Why not.
        source: std::io::Error,
    },
    /// A setting or a key file is malformed.
    #[error("{0}")]
    Input(String),
    /// The price table cannot be read.
    #[error(transparent)]
    Prices(#[from] ctxmem_budget::Error),
}
