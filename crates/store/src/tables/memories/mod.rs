//! The tables of memories.

pub(crate) mod index;
pub(crate) mod read;
mod selection;
pub(crate) mod vectors;
pub(crate) mod write;
