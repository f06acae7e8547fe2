//! The hashes of what a user has forgotten.

use super::users::Owner;
use crate::database::{Connection, from_row, stamp};
use crate::{Result, Tombstone, Tombstones};

/// One that exists keeps its version, and gets the later of the two times.
pub(super) fn put(db: &Connection, owner: Owner, hash: u128, tombstone: Tombstone) -> Result<()> {
    let sql = "INSERT INTO tombstones VALUES (?1, ?2, ?3, ?4)
        ON CONFLICT (owner, hash) DO UPDATE SET at = greatest(tombstones.at, ?3)";
    let Tombstone { version, at } = tombstone;
    db.run(sql, (owner, hash.to_be_bytes(), stamp(at), version))
}

pub(crate) fn all(db: &Connection, owner: Owner) -> Result<Tombstones> {
    let sql = "SELECT version, at, hash FROM tombstones WHERE owner = ?1";
    let all = db.all(sql, [owner], |row| {
        Ok((row.get(2)?, from_row!(row => Tombstone { version, at })))
    })?;
    Ok(all.into_iter().collect())
}
