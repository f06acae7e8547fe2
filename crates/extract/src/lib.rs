//! What a conversation leaves behind, as typed values: a log of its turns, the user's sentences
//! that are likely to matter later, and the state of the work that its tool calls did.
//!
//! Everything here is copied, ranked or linked. Nothing is labelled, merged or retracted by a guess
//! at its meaning, and nothing knows of budgets or prompts.
//!
//! ```
//! use ctxmem_extract::{Digest, Place, Tools};
//! use ctxmem_message::{Message, ToolCall};
//!
//! let mut digest = Digest::new(10_000);
//! digest.user(Place::at(0), None, "Fix the upload. Never push without asking me.");
//! let edit = ToolCall::new("1", "Edit", r#"{"file_path": "/repo/up.go"}"#);
//! let result = Message::tool_result("1", "ok");
//! digest.call(&Tools::default(), Place::at(2), &edit, &result, result.text());
//!
//! assert_eq!(digest.picks.ranked()[0].text, "Fix the upload. Never push without asking me.");
//! assert_eq!(digest.work.files.changed()[0].path, "/repo/up.go");
//! ```

mod digest;
mod errors;
mod identifiers;
pub mod log;
pub mod picks;
pub mod scorer;
pub mod shorten;
mod tools;
pub mod typed;
pub mod work;

pub use digest::{Digest, Place};
pub use errors::{error_lines, line_around};
pub use identifiers::{Identifier, IdentifierKind, identifiers};
pub use tools::{Call, Effect, Record, Tools};
