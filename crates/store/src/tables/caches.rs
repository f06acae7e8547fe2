//! A conversation's snapshot and summaries, which can be made again.

use super::conversations::Head;
use crate::Result;
use crate::database::Connection;

/// A snapshot is for one set of settings, and few are in use on a conversation at once.
const MAX_SNAPSHOTS: usize = 4;

pub(crate) fn snapshot(db: &Connection, head: &Head, key: u64) -> Result<Option<Vec<u8>>> {
    let sql = "SELECT bytes FROM snapshots WHERE conversation = ?1 AND key = ?2";
    db.optional(sql, (head.id, key.to_be_bytes()))
}

pub(crate) fn put_snapshot(db: &Connection, head: &Head, key: u64, bytes: &[u8]) -> Result<()> {
    let sql = "DELETE FROM snapshots WHERE conversation = ?1 AND key = ?2";
    db.run(sql, (head.id, key.to_be_bytes()))?;
    let sql = "INSERT INTO snapshots (conversation, key, bytes) VALUES (?1, ?2, ?3)";
    db.run(sql, (head.id, key.to_be_bytes(), bytes))?;
    let sql = "DELETE FROM snapshots WHERE conversation = ?1 AND id <=
        (SELECT id FROM snapshots WHERE conversation = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)";
    db.run(sql, (head.id, MAX_SNAPSHOTS))
}

pub(crate) fn summary(db: &Connection, head: &Head, key: u128) -> Result<Option<String>> {
    let sql = "SELECT text FROM summaries WHERE conversation = ?1 AND key = ?2";
    db.optional(sql, (head.id, key.to_be_bytes()))
}

pub(crate) fn put_summary(db: &Connection, head: &Head, key: u128, text: &str) -> Result<()> {
    let sql = "INSERT INTO summaries VALUES (?1, ?2, ?3)
        ON CONFLICT (conversation, key) DO UPDATE SET text = ?3";
    db.run(sql, (head.id, key.to_be_bytes(), text))
}
