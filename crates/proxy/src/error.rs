//! Why a request cannot be relayed.

/// Why a request cannot be relayed. What the provider refuses is no error: its response is passed
/// on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A header or the request's target is malformed. The text says which.
    #[error("{0}")]
    Input(String),
    /// The request has been through this proxy before.
    #[error(
        "the proxy's upstream leads back to the proxy itself, as happens when clients and the \
         server share a .env: give the provider's URL with --upstream"
    )]
    Loop,
    /// The client asks for a WebSocket.
    #[error("the proxy does not carry WebSockets: use HTTP")]
    WebSocket,
    /// The upstream cannot be reached, or is too slow.
    #[error(transparent)]
    Connection(#[from] ctxmem_llm::Error),
    /// The upstream's response cannot be used. The text says why.
    #[error("{0}")]
    Response(String),
}
