//! SQLite, in a file or in memory.

mod file;
mod link;
mod schema;

pub(crate) use self::file::{in_memory, open};
