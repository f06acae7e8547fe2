//! The versions of the schema and of the search index.

use std::path::Path;

use ctxmem_recall::Entry;

use crate::database::Connection;
use crate::database::backend::{Reindex, SCHEMA_VERSION, UPGRADE_V1};
use crate::{Error, Result};

/// The scripts that lead to each version.
const MIGRATIONS: [&[&str]; SCHEMA_VERSION as usize] = [
    &[include_str!("migrations/001_initial.sql")],
    &[
        include_str!("migrations/002_users.sql"),
        UPGRADE_V1,
        include_str!("migrations/002_memory.sql"),
    ],
    &[
        include_str!("migrations/003_requests.sql"),
        include_str!("migrations/003_codes.sql"),
    ],
];
const APPLICATION_ID: i64 = i32::from_be_bytes(*b"ctxm") as i64;

/// The schema version of a database that this build can use. That of an empty one is 0.
pub(super) fn version(path: &Path, select: impl Fn(&str) -> Result<i64>) -> Result<u32> {
    let application = select("PRAGMA application_id")?;
    let version = select("PRAGMA user_version")?;
    let is_empty = select("SELECT count(*) FROM sqlite_schema")? == 0;
    match (application, u32::try_from(version)) {
        (0, Ok(0)) if is_empty => Ok(0),
        (APPLICATION_ID, Ok(known @ 1..=SCHEMA_VERSION)) => Ok(known),
        (APPLICATION_ID, Ok(found @ 1..)) => Err(Error::NewerSchema {
            place: path.display().to_string(),
            found,
            known: SCHEMA_VERSION,
        }),
        _ => Err(Error::Open {
            place: path.display().to_string(),
            reason: "it is another program's SQLite database".into(),
        }),
    }
}

pub(super) fn is_current(db: &Connection) -> Result<bool> {
    let version: i64 = db.value("PRAGMA user_version", ())?;
    Ok(version == i64::from(SCHEMA_VERSION)
        && db.value("SELECT version = ?1 FROM search_index", [Entry::VERSION])?)
}

/// Migrates the schema and rebuilds the search index, if they need it, in one transaction.
pub(super) fn update(db: &Connection, path: &Path, reindex: Reindex) -> Result<()> {
    if is_current(db)? {
        return Ok(());
    }
    // Another process may be doing the same, so the version is read under the write lock.
    db.run("BEGIN IMMEDIATE", ())?;
    for migration in &MIGRATIONS[version(path, |sql| db.value(sql, ()))? as usize..] {
        db.run_script(&migration.concat(), &[(":after", 0)])?;
    }
    let mark =
        format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {SCHEMA_VERSION}");
    db.run_script(&mark, &[])?;
    reindex(db)?;
    db.commit()
}
