//! The vectors of a conversation's passages.

use ctxmem_message::Message;
use ctxmem_recall::Hit;
use rusqlite::Connection;

use super::conversations::Head;
use super::log;
use super::sql::{Sql, blob, capped};
use crate::Result;
use crate::vectors::{Passages, Unit};

pub(crate) fn missing(
    db: &Connection,
    head: &Head,
    model: &str,
    limit: usize,
) -> Result<Vec<(usize, Message)>> {
    let load = |at| Ok((at, log::message(db, head.id, at)?));
    missing_positions(db, head, model, limit)?
        .into_iter()
        .map(load)
        .collect()
}

fn missing_positions(
    db: &Connection,
    head: &Head,
    model: &str,
    limit: usize,
) -> Result<Vec<usize>> {
    let sql = "SELECT position FROM messages_embedded WHERE conversation = ?1 AND model = ?2";
    let done: usize = db.optional(sql, (head.id, model))?.unwrap_or(0);
    db.column(
        "SELECT position FROM messages WHERE conversation = ?1 AND position >= ?3 AND NOT EXISTS (
             SELECT 1 FROM message_vectors
             WHERE conversation = ?1 AND model = ?2 AND position = messages.position
         ) ORDER BY position LIMIT ?4",
        (head.id, model, done, capped(limit)),
    )
}

pub(crate) fn put(db: &Connection, head: &Head, model: &str, messages: &[Passages]) -> Result<()> {
    for message in messages {
        if message.index >= head.length {
            return Err(head.no_such_message(message.index));
        }
        db.run(
            "INSERT OR REPLACE INTO message_vectors VALUES (?1, ?2, ?3, ?4, ?5)",
            (
                head.id,
                model,
                message.index,
                message.dimensions,
                &message.bytes,
            ),
        )?;
    }
    let done = missing_positions(db, head, model, 1)?
        .pop()
        .unwrap_or(head.length);
    db.run(
        "INSERT OR REPLACE INTO messages_embedded VALUES (?1, ?2, ?3)",
        (head.id, model, done),
    )?;
    Ok(())
}

/// Drops a message's vectors under every model.
pub(super) fn remove(db: &Connection, head: &Head, position: usize) -> Result<()> {
    db.run(
        "DELETE FROM message_vectors WHERE conversation = ?1 AND position = ?2
         AND model IN (SELECT model FROM messages_embedded WHERE conversation = ?1)",
        (head.id, position),
    )?;
    db.run(
        "UPDATE messages_embedded SET position = min(position, ?2) WHERE conversation = ?1",
        (head.id, position),
    )?;
    Ok(())
}

pub(crate) fn nearest(
    db: &Connection,
    head: &Head,
    model: &str,
    vector: &Unit,
    before: usize,
    limit: usize,
) -> Result<Vec<Hit>> {
    let mut hits = Vec::new();
    db.each(
        "SELECT position, passages FROM message_vectors
         WHERE conversation = ?1 AND model = ?2 AND position < ?3 AND dimensions = ?4",
        (head.id, model, capped(before), vector.dimensions()),
        |row| {
            hits.extend(vector.hits(row.get(0)?, blob(row, 1)?));
            Ok(())
        },
    )?;
    hits.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.turn.cmp(&a.turn)));
    hits.truncate(limit);
    Ok(hits)
}
