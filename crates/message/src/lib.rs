//! Chat messages, their wire and log formats, and what a valid order is.
//!
//! A [`Transcript`] is read from bytes in any known [`Format`]. Its [`Message`]s have one shape
//! whatever the [`Dialect`], and any choice of them renders back in the shape of the input.
//!
//! ```
//! use ctxmem_message::{Message, Role, Transcript, order};
//!
//! let request = br#"{"model": "claude-sonnet-4-5", "system": "Be brief.", "messages": [
//!     {"role": "user", "content": "What is in notes.txt?"},
//!     {"role": "assistant", "content": [
//!         {"type": "tool_use", "id": "a", "name": "read", "input": {"path": "notes.txt"}}]},
//!     {"role": "user", "content": [
//!         {"type": "tool_result", "tool_use_id": "a", "content": "A very long file."}]}]}"#;
//! let transcript = Transcript::parse(request)?;
//!
//! let mut messages = transcript.messages().to_vec();
//! assert_eq!(messages[3].role(), Role::Tool);
//! messages[3] = messages[3].with_text("[put aside]");
//! messages.push(Message::user("Go on."));
//! order::check(&messages, transcript.dialect())?;
//!
//! let body = transcript.render(&messages).into_value();
//! assert_eq!(body["system"], "Be brief.");
//! assert_eq!(body["messages"][2]["content"][0]["content"], "[put aside]");
//! assert_eq!(body["messages"][2]["content"][1]["text"], "Go on.");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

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
mod own_marks;
mod part;
mod read;
mod role;
mod stored;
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
pub use read::{ChatSummary, ReadError, ReadOptions, decode_text};
pub use role::Role;
pub use timestamp::{TimestampError, parse_timestamp};
pub use tool_call::ToolCall;
pub use transcript::Transcript;
pub use write::{Rendered, THINKING_BINDING_BETA};

/// The largest input that [`Transcript::parse`] reads: 512 MiB. See also [`limits`].
pub const MAX_INPUT_BYTES: usize = 512 << 20;

/// How deep arrays and objects may nest in one message, record or field of a request body.
pub const MAX_DEPTH: usize = 100;
