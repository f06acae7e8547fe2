//! Users, and how much they have stored.

use crate::database::{Connection, from_row, missing_row};
use crate::{Result, UserStats};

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
    sum(db, owner, owner)
}

/// The sums over all users.
pub(crate) fn totals(db: &Connection) -> Result<UserStats> {
    sum(db, NOBODY, Owner::MAX)
}

pub(crate) fn count(db: &Connection) -> Result<usize> {
    db.value("SELECT count(*) FROM users", ())
}

fn sum(db: &Connection, first: Owner, last: Owner) -> Result<UserStats> {
    let totals = db.first(include_str!("sql/totals.sql"), [first, last], |row| {
        Ok(from_row!(row => UserStats {
            conversations, messages, tokens, hidden, checkpoints, artifacts, memories
        }))
    });
    totals?.ok_or_else(missing_row)
}
