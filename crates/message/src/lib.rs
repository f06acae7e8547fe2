//! Chat messages, their wire and log formats, and what a valid order is.

mod dialect;
mod edit;
mod fingerprint;
mod message;
pub mod order;
mod part;
mod role;
mod stored;
mod timestamp;
mod tool_call;
mod wire;

pub use dialect::Dialect;
pub use jiff::Timestamp;
pub use message::Message;
pub use part::{Block, Image, Part, Thinking};
pub use role::Role;
pub use timestamp::{TimestampError, parse_timestamp};
pub use tool_call::ToolCall;

/// How deep arrays and objects may nest in one message, record or field of a request body.
pub const MAX_DEPTH: usize = 100;
