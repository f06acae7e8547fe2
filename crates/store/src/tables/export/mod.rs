//! A store's content as JSON Lines, to move it to another.

mod line;
mod reader;
mod writer;

pub(crate) use self::reader::read;
pub(crate) use self::writer::write;
