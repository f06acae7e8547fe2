//! All the SQL that the two databases share. Each function runs inside one transaction.

pub(crate) mod artifacts;
pub(crate) mod branches;
pub(crate) mod caches;
pub(crate) mod conversations;
pub(crate) mod deleting;
pub(crate) mod dump;
pub(crate) mod forget;
pub(crate) mod forget_scan;
pub(crate) mod index;
pub(crate) mod learning_queue;
pub(crate) mod leases;
pub(crate) mod log;
pub(crate) mod memories;
pub(crate) mod message_vectors;
mod postings;
pub(crate) mod receipts;
pub(crate) mod replies;
pub(crate) mod resent;
mod search;
pub(crate) mod timeline;
pub(crate) mod unlearn;
pub(crate) mod users;

use ctxmem_recall::Entry;

pub(crate) use self::search::search;
use crate::Result;
use crate::database::Connection;

pub(crate) fn is_indexed(db: &Connection) -> Result<bool> {
    db.value("SELECT version = ?1 FROM search_index", [Entry::VERSION])
}

/// A write that reaches the disk and changes nothing. SQLite would skip one of the same value.
pub(crate) fn probe(db: &Connection) -> Result<()> {
    let sql = "UPDATE search_index SET version = -version";
    db.run(sql, ())?;
    db.run(sql, ()).map(drop)
}

pub(crate) fn reindex_if_stale(db: &Connection) -> Result<()> {
    if !is_indexed(db)? {
        index::rebuild(db)?;
        replies::reindex(db)?;
        timeline::rebuild(db)?;
        memories::index::rebuild(db)?;
        db.run("UPDATE search_index SET version = ?1", [Entry::VERSION])?;
    }
    Ok(())
}
