#![doc = include_str!("../README.md")]

mod attachments;
mod cache_marks;
mod dialect;
mod edit;
mod fingerprint;
mod format;
pub mod frame;
pub mod limits;
mod local_time;
mod message;
pub mod order;
mod part;
mod read;
mod role;
mod stored;
mod thinking;
mod tie;
mod timestamp;
mod tool_call;
mod transcript;
mod wire;
mod write;

pub use dialect::Dialect;
pub use format::{Format, UnknownFormat};
pub use jiff::Timestamp;
pub use local_time::LocalTime;
pub use message::Message;
pub use part::{Block, Image, Part, Thinking};
pub use read::{ChatSummary, ParsedRequest, ReadError, ReadOptions, decode_text};
pub use role::Role;
pub use tie::Tie;
pub use timestamp::{TimestampError, parse_timestamp};
pub use tool_call::ToolCall;
pub use transcript::Transcript;
pub use write::{Rendered, THINKING_BINDING_BETA};

/// The largest input that [`Transcript::parse`] reads: 512 MiB. See also [`limits`].
pub const MAX_INPUT_BYTES: usize = 512 << 20;

/// How deep arrays and objects may nest in one message, record or field of a request body.
pub const MAX_DEPTH: usize = 100;
