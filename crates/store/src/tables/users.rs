//! Users, and how much they have stored.

use std::path::PathBuf;

use crate::database::{Connection, missing_row};
use crate::{Result, Stats, UserStats};

/// A user's id.
pub(crate) type Owner = u64;

/// The id of a user who has stored nothing. No row has it, so every read comes back empty.
pub(crate) const NOBODY: Owner = 0;

pub(crate) fn find(db: &Connection, name: &str) -> Result<Owner> {
    let id = db.optional("SELECT id FROM users WHERE name = ?1", [name])?;
    Ok(id.unwrap_or(NOBODY))
}

pub(crate) fn ensure(db: &Connection, name: &str) -> Result<Owner> {
    match find(db, name)? {
        NOBODY => db.value("INSERT INTO users (name) VALUES (?1) RETURNING id", [name]),
        owner => Ok(owner),
    }
}

pub(crate) fn names(db: &Connection) -> Result<Vec<String>> {
    db.column("SELECT name FROM users ORDER BY name", ())
}

/// The highest id that a memory of this user has had.
pub(super) fn last_memory(db: &Connection, owner: Owner) -> Result<u64> {
    let last = db.optional("SELECT last_memory FROM users WHERE id = ?1", [owner])?;
    Ok(last.unwrap_or(0))
}

pub(crate) fn stats(db: &Connection, owner: Owner) -> Result<UserStats> {
    totals(db, owner, owner)
}

pub(crate) fn store_stats(
    db: &Connection,
    path: Option<PathBuf>,
    server: Option<String>,
) -> Result<Stats> {
    let (bytes, schema_version) = db.size_and_version()?;
    Ok(Stats {
        path,
        server,
        bytes,
        schema_version,
        users: db.value("SELECT count(*) FROM users", ())?,
        totals: totals(db, NOBODY, i64::MAX.cast_unsigned())?,
    })
}

fn totals(db: &Connection, first: Owner, last: Owner) -> Result<UserStats> {
    let totals = db.first(include_str!("totals.sql"), [first, last], |row| {
        Ok(UserStats {
            conversations: row.get(0)?,
            messages: row.get(1)?,
            tokens: row.get(2)?,
            hidden: row.get(3)?,
            checkpoints: row.get(4)?,
            artifacts: row.get(5)?,
            memories: row.get(6)?,
        })
    });
    totals?.ok_or_else(missing_row)
}
