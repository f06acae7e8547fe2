//! The versions of the schema and of the search index.

use std::path::Path;

use ctxmem_recall::Entry;
use rusqlite::{Connection, TransactionBehavior};

use super::sql::Sql;
use super::{index, memories};
use crate::{Error, Result};

/// A released migration never changes. A new one comes with a fixture in `tests/fixtures`.
const MIGRATIONS: [&str; 1] = [include_str!("migrations/001_initial.sql")];
pub(super) const VERSION: u32 = MIGRATIONS.len() as u32;
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"ctxm");

/// The schema version of a database that this build can use. That of an empty one is 0.
pub(super) fn version(db: &Connection, path: &Path) -> Result<u32> {
    let application: i32 = db.value("PRAGMA application_id", [])?;
    let version: i64 = db.value("PRAGMA user_version", [])?;
    let is_empty: bool = db.value("SELECT count(*) = 0 FROM sqlite_schema", [])?;
    match (application, u32::try_from(version)) {
        (0, Ok(0)) if is_empty => Ok(0),
        (APPLICATION_ID, Ok(known @ 1..=VERSION)) => Ok(known),
        (APPLICATION_ID, Ok(found @ 1..)) => Err(Error::NewerSchema {
            path: path.to_owned(),
            found,
            known: VERSION,
        }),
        _ => Err(Error::Open {
            path: path.to_owned(),
            reason: "it is another program's SQLite database".into(),
        }),
    }
}

pub(super) fn is_current(db: &Connection) -> Result<bool> {
    Ok(db.value::<i64>("PRAGMA user_version", [])? == i64::from(VERSION) && is_indexed(db)?)
}

fn is_indexed(db: &Connection) -> Result<bool> {
    db.value("SELECT version = ?1 FROM search_index", [Entry::VERSION])
}

/// Migrates the schema and rebuilds the search index, if they need it, in one transaction.
pub(super) fn update(connection: &mut Connection, path: &Path) -> Result<()> {
    if is_current(connection)? {
        return Ok(());
    }
    // Another process may be doing the same, so the version is read under the write lock.
    let db = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for migration in &MIGRATIONS[version(&db, path)? as usize..] {
        db.execute_batch(migration)?;
    }
    db.pragma_update(None, "application_id", APPLICATION_ID)?;
    db.pragma_update(None, "user_version", VERSION)?;
    if !is_indexed(&db)? {
        index::rebuild(&db)?;
        memories::index::rebuild(&db)?;
        db.run("UPDATE search_index SET version = ?1", [Entry::VERSION])?;
    }
    Ok(db.commit()?)
}
