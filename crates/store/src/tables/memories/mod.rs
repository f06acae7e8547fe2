//! The tables of memories.

pub(crate) mod index;
pub(crate) mod read;
mod selection;
pub(crate) mod vectors;
pub(crate) mod write;

use crate::MemoryId;

/// An id as a database takes it. One too large for that becomes one that no memory has.
fn number(id: MemoryId) -> i64 {
    i64::try_from(id.get()).unwrap_or(i64::MAX)
}
