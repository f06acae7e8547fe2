//! The parts of the HTTP protocol that a proxy shares with the [`Client`](crate::Client).

pub(crate) mod assembly;
mod endpoint;
mod extra_fields;
mod overflow;
pub(crate) mod retry;
pub(crate) mod server_error;
pub(crate) mod sse;
mod tool_calls;

pub use endpoint::Endpoint;
pub use server_error::response_error;
pub use sse::Events;
pub use tool_calls::{PartialCall, ToolCalls};
