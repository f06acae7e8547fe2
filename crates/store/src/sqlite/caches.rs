//! A conversation's snapshot and summaries, which can be made again.

use rusqlite::Connection;

use super::conversations::Head;
use super::sql::Sql;
use crate::Result;

pub(crate) fn snapshot(db: &Connection, head: &Head) -> Result<Option<Vec<u8>>> {
    db.optional(
        "SELECT bytes FROM snapshots WHERE conversation = ?1",
        [head.id],
    )
}

pub(crate) fn put_snapshot(db: &Connection, head: &Head, bytes: &[u8]) -> Result<()> {
    db.run(
        "INSERT OR REPLACE INTO snapshots VALUES (?1, ?2)",
        (head.id, bytes),
    )?;
    Ok(())
}

pub(crate) fn summary(db: &Connection, head: &Head, key: u128) -> Result<Option<String>> {
    let sql = "SELECT text FROM summaries WHERE conversation = ?1 AND key = ?2";
    db.optional(sql, (head.id, key.to_be_bytes()))
}

pub(crate) fn put_summary(db: &Connection, head: &Head, key: u128, text: &str) -> Result<()> {
    let sql = "INSERT OR REPLACE INTO summaries VALUES (?1, ?2, ?3)";
    db.run(sql, (head.id, key.to_be_bytes(), text))?;
    Ok(())
}
