//! The versions of the schema and of the search index.

use std::path::Path;

use crate::database::Connection;
use crate::{Error, Result, tables};

/// A released migration never changes. A new one comes with a fixture in `tests/fixtures`.
const MIGRATIONS: [&str; 2] = [
    include_str!("migrations/001_initial.sql"),
    concat!(
        include_str!("migrations/002_users.sql"),
        include_str!("../../tables/v1_branches.sql"),
        include_str!("../../tables/v1_private.sql"),
        include_str!("migrations/002_memory.sql"),
    ),
];
pub(super) const VERSION: u32 = MIGRATIONS.len() as u32;
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"ctxm");

/// The schema version of a database that this build can use. That of an empty one is 0.
pub(super) fn version(db: &rusqlite::Connection, path: &Path) -> Result<u32> {
    let application: i32 = db.query_one("PRAGMA application_id", [], |row| row.get(0))?;
    let version: i64 = db.query_one("PRAGMA user_version", [], |row| row.get(0))?;
    let is_empty: bool = db.query_one("SELECT count(*) = 0 FROM sqlite_schema", [], |row| {
        row.get(0)
    })?;
    match (application, u32::try_from(version)) {
        (0, Ok(0)) if is_empty => Ok(0),
        (APPLICATION_ID, Ok(known @ 1..=VERSION)) => Ok(known),
        (APPLICATION_ID, Ok(found @ 1..)) => Err(Error::NewerSchema {
            place: path.display().to_string(),
            found,
            known: VERSION,
        }),
        _ => Err(Error::Open {
            place: path.display().to_string(),
            reason: "it is another program's SQLite database".into(),
        }),
    }
}

pub(crate) fn is_current(db: &Connection) -> Result<bool> {
    let version: i64 = db.value("PRAGMA user_version", ())?;
    Ok(version == i64::from(VERSION) && tables::is_indexed(db)?)
}

/// Migrates the schema and rebuilds the search index, if they need it, in one transaction.
pub(super) fn update(db: &Connection, path: &Path) -> Result<()> {
    let (Connection::Sqlite(raw), false) = (db, is_current(db)?) else {
        return Ok(());
    };
    // Another process may be doing the same, so the version is read under the write lock.
    db.run("BEGIN IMMEDIATE", ())?;
    for migration in &MIGRATIONS[version(raw, path)? as usize..] {
        db.run_script(migration, &[(":after", 0)])?;
    }
    raw.pragma_update(None, "application_id", APPLICATION_ID)?;
    raw.pragma_update(None, "user_version", VERSION)?;
    tables::reindex_if_stale(db)?;
    db.commit()
}
