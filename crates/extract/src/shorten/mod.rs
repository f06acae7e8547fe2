//! Making a message shorter by leaving parts out. What stays is verbatim, and each gap is marked.

mod ends;
mod gist;
mod paste;

pub use ends::ends;
pub use gist::{agreed_part, gist, is_short_reply};
pub(crate) use paste::has_code;
pub use paste::{around_typed, typed_bytes, with_code_on_one_line};
