//! The accounts of a conversation's latest contexts.

use jiff::Timestamp;

use super::conversations::{self, Head};
use super::users::Owner;
use crate::database::{Connection, Row, stamp};
use crate::{Error, Result, StoredReceipt};

const KEPT: usize = 50;
const SELECT: &str = "
    SELECT name, (SELECT name FROM conversations WHERE id = conversation), created, body
    FROM receipts";

pub(crate) fn put(db: &Connection, head: &Head, id: &str, body: &str) -> Result<()> {
    db.run(
        "INSERT INTO receipts (owner, name, conversation, created, body) VALUES (?1, ?2, ?3, ?4, ?5)
         ON CONFLICT (owner, name) DO UPDATE SET body = ?5",
        (head.owner, id, head.id, stamp(Timestamp::now()), body),
    )?;
    let sql = "DELETE FROM receipts WHERE conversation = ?1 AND id <=
        (SELECT id FROM receipts WHERE conversation = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)";
    db.run(sql, (head.id, KEPT)).map(drop)
}

pub(crate) fn get(db: &Connection, owner: Owner, id: String) -> Result<StoredReceipt> {
    let sql = format!("{SELECT} WHERE owner = ?1 AND name = ?2");
    let found = db.first(&sql, (owner, &id), read)?;
    found.ok_or(Error::NoSuchReceipt(id))
}

pub(crate) fn list(
    db: &Connection,
    owner: Owner,
    conversation: Option<String>,
    offset: usize,
    limit: usize,
) -> Result<Vec<StoredReceipt>> {
    let (column, id) = match conversation {
        Some(name) => ("conversation", conversations::named(db, owner, &name)?.id),
        None => ("owner", owner),
    };
    let sql = format!("{SELECT} WHERE {column} = ?1 ORDER BY id DESC LIMIT ?2 OFFSET ?3");
    db.all(&sql, (id, limit, offset), read)
}

fn read(row: &Row<'_>) -> Result<StoredReceipt> {
    Ok(StoredReceipt {
        id: row.get(0)?,
        conversation: row.get(1)?,
        created: row.get(2)?,
        body: row.get(3)?,
    })
}
