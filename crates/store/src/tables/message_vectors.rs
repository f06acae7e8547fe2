//! The vectors of a conversation's passages.

use ctxmem_message::Message;
use ctxmem_recall::Hit;

use super::conversations::Head;
use super::messages;
use crate::Result;
use crate::database::Connection;
use crate::records::vectors::{Passages, UnitVector};

pub(crate) fn missing(
    db: &Connection,
    head: &Head,
    model: &str,
    limit: usize,
) -> Result<Vec<(usize, Message)>> {
    let load = |at| Ok((at, messages::get(db, head.id, at)?));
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
        (head.id, model, done, limit),
    )
}

pub(crate) fn put(db: &Connection, head: &Head, model: &str, messages: &[Passages]) -> Result<()> {
    for message in messages {
        if message.index >= head.length {
            return Err(head.no_such_message(message.index));
        }
        let (id, at) = (head.id, message.index);
        db.run(
            "DELETE FROM message_vectors WHERE conversation = ?1 AND model = ?2 AND position = ?3",
            (id, model, at),
        )?;
        let mut rows = Vec::new();
        for (number, (span, unit)) in message.vectors.iter().enumerate() {
            let (start, end, dimensions) = (span.start, span.end, unit.dimensions());
            rows.push((id, model, at, number, start, end, dimensions, Some(unit)));
        }
        // A row with no vector marks a message that has nothing to embed as done.
        if rows.is_empty() {
            rows.push((id, model, at, 0, 0, 0, 0, None));
        }
        let sql = "INSERT INTO message_vectors VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)";
        db.run_for_each(sql, &rows)?;
    }
    let done = missing_positions(db, head, model, 1)?
        .pop()
        .unwrap_or(head.length);
    let sql = "INSERT INTO messages_embedded VALUES (?1, ?2, ?3)
        ON CONFLICT (conversation, model) DO UPDATE SET position = ?3";
    db.run(sql, (head.id, model, done))
}

/// Drops a message's vectors under every model.
pub(super) fn remove(db: &Connection, head: &Head, position: usize) -> Result<()> {
    let sql = "DELETE FROM message_vectors WHERE conversation = ?1 AND position = ?2
        AND model IN (SELECT model FROM messages_embedded WHERE conversation = ?1)";
    db.run(sql, (head.id, position))?;
    let sql = "UPDATE messages_embedded SET position = least(position, ?2) WHERE conversation = ?1";
    db.run(sql, (head.id, position))
}

pub(crate) fn nearest(
    db: &Connection,
    head: &Head,
    model: &str,
    vector: &UnitVector,
    before: usize,
    limit: usize,
) -> Result<Vec<Hit>> {
    db.all(
        "SELECT position, span_start, span_end, cosine(vector, ?5) AS score FROM message_vectors
         WHERE conversation = ?1 AND model = ?2 AND position < ?3 AND dimensions = ?4
         ORDER BY score DESC, position DESC, passage LIMIT ?6",
        (head.id, model, before, vector.dimensions(), vector, limit),
        |row| Ok(Hit::new(row.get(0)?, row.get(1)?..row.get(2)?, row.get(3)?)),
    )
}
