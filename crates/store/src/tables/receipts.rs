//! The receipts of a conversation's latest contexts.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::conversations::{self, Head};
use super::users::Owner;
use crate::database::{Connection, Row, stamp};
use crate::limits::RECEIPT_BYTES;
use crate::{Error, Result, StoredReceipt};

const MAX_RECEIPTS: usize = 50;
/// Each proxied turn stores its receipt, so speed counts for more than size.
const DEFLATE_LEVEL: u8 = 1;
const SELECT: &str = "
    SELECT name, (SELECT name FROM conversations WHERE id = conversation), created, body, deflated
    FROM receipts";

/// Stores nothing if one of the `quoted` conversations has been deleted in the meantime.
pub(crate) fn put(
    db: &Connection,
    head: &Head,
    id: &str,
    deflated: &[u8],
    quoted: &[String],
) -> Result<()> {
    let mut sources = Vec::new();
    for name in quoted {
        match conversations::find(db, head.owner, name)? {
            Some(source) => sources.push((head.owner, id, source)),
            None => return Ok(()),
        }
    }
    db.run(
        "INSERT INTO receipts (owner, name, conversation, created, body, deflated)
         VALUES (?1, ?2, ?3, ?4, '', ?5) ON CONFLICT (owner, name) DO UPDATE SET body = '', deflated = ?5",
        (head.owner, id, head.id, stamp(Timestamp::now()), deflated),
    )?;
    let sql = "INSERT INTO receipt_sources SELECT id, CAST(?3 AS BIGINT) FROM receipts
        WHERE owner = ?1 AND name = ?2 ON CONFLICT DO NOTHING";
    db.run_for_each(sql, &sources)?;
    let sql = "DELETE FROM receipts WHERE conversation = ?1 AND id <=
        (SELECT id FROM receipts WHERE conversation = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)";
    db.run(sql, (head.id, MAX_RECEIPTS))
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

/// Deletes the receipts of other conversations that quote this one.
pub(super) fn delete_drawing_on(db: &Connection, head: &Head) -> Result<()> {
    let sql = "DELETE FROM receipts
        WHERE id IN (SELECT receipt FROM receipt_sources WHERE conversation = ?1)";
    db.run(sql, [head.id])
}

/// Deletes the user's receipts that hold one of `texts`, as it is or in a JSON string.
pub(super) fn delete_quoting(
    db: &Connection,
    owner: Owner,
    texts: &BTreeSet<String>,
) -> Result<()> {
    let mut forms = texts.clone();
    for text in texts {
        let json = serde_json::Value::from(text.as_str()).to_string();
        forms.insert(json[1..json.len() - 1].to_owned());
    }
    // One conversation at a time, since PostgreSQL's rows are all fetched at once.
    let sql = "SELECT DISTINCT conversation FROM receipts WHERE owner = ?1";
    for conversation in db.column::<u64>(sql, [owner])? {
        let mut quoting = Vec::new();
        let sql = "SELECT id, body, deflated FROM receipts WHERE conversation = ?1";
        db.each(sql, [conversation], |row| {
            let body = body(row, 1)?;
            if forms.iter().any(|form| body.contains(form)) {
                quoting.push([row.get::<u64>(0)?]);
            }
            Ok(())
        })?;
        db.run_for_each("DELETE FROM receipts WHERE id = ?1", &quoting)?;
    }
    Ok(())
}

pub(crate) fn deflate(body: &str) -> Vec<u8> {
    miniz_oxide::deflate::compress_to_vec(body.as_bytes(), DEFLATE_LEVEL)
}

/// The body in this column, or deflated in the next. Those of schema 1 are plain.
fn body(row: &Row<'_>, column: usize) -> Result<String> {
    let Some(deflated) = row.get::<Option<&[u8]>>(column + 1)? else {
        return row.get(column);
    };
    let bytes = miniz_oxide::inflate::decompress_to_vec_with_limit(deflated, RECEIPT_BYTES);
    String::from_utf8(bytes.map_err(Error::damaged)?).map_err(Error::damaged)
}

fn read(row: &Row<'_>) -> Result<StoredReceipt> {
    Ok(StoredReceipt {
        id: row.get(0)?,
        conversation: row.get(1)?,
        created: row.get(2)?,
        body: body(row, 3)?,
    })
}
