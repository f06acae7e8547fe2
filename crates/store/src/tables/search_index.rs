//! The version of the search index, and rebuilding all of it.

use ctxmem_recall::Entry;

use super::{index, memories, replies, timeline};
use crate::Result;
use crate::database::Connection;

pub(crate) fn is_current(db: &Connection) -> Result<bool> {
    db.value("SELECT version = ?1 FROM search_index", [Entry::VERSION])
}

/// A write that reaches the disk and changes nothing. It takes two steps, since SQLite skips an
/// update to the same value.
pub(crate) fn probe(db: &Connection) -> Result<()> {
    let sql = "UPDATE search_index SET version = -version";
    db.run(sql, ())?;
    db.run(sql, ())
}

/// Rebuilds the index if another version of the text analysis wrote it.
pub(crate) fn refresh(db: &Connection) -> Result<()> {
    if !is_current(db)? {
        index::rebuild(db)?;
        replies::reindex(db)?;
        timeline::rebuild(db)?;
        memories::index::rebuild(db)?;
        db.run("UPDATE search_index SET version = ?1", [Entry::VERSION])?;
    }
    Ok(())
}
