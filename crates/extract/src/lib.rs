#![doc = include_str!("../README.md")]

mod digest;
mod errors;
mod identifiers;
pub mod log;
pub mod picks;
mod place;
pub mod scorer;
pub mod shorten;
mod tools;
pub mod typed;
mod words;
pub mod work;

pub use digest::Digest;
pub use errors::{error_lines, line_around};
pub use identifiers::{Identifier, IdentifierKind, identifiers};
pub use place::Place;
pub use tools::{Call, Effect, Record, Tools};
