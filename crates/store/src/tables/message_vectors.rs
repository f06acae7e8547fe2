//! The vectors of a conversation's passages.

use std::collections::{BTreeMap, BTreeSet};

use ctxmem_message::Message;

use super::codes::{Codes, Entry};
use super::conversations::Head;
use super::messages;
use crate::Result;
use crate::database::Connection;
use crate::records::vectors::Passages;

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
    // Of two lists for one message, the last counts.
    let messages = BTreeMap::from_iter(messages.iter().map(|each| (each.index as u64, each)));
    let mut entries = Vec::new();
    for (&item, message) in &messages {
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

        let sql = "SELECT number FROM timeline WHERE conversation = ?1 AND position = ?2";
        let is_dialogue = db.optional::<u64>(sql, (id, at))?.is_some();
        let numbered = (0..).zip(&message.vectors);
        entries.extend(numbered.map(|(passage, (_, vector))| Entry {
            item,
            passage,
            is_dialogue,
            vector,
        }));
    }
    Codes::of_messages(db, head.id).put(model, &messages.into_keys().collect(), &entries)?;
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
    Codes::of_messages(db, head.id).remove(None, &BTreeSet::from([position as u64]))?;
    let sql = "UPDATE messages_embedded SET position = least(position, ?2) WHERE conversation = ?1";
    db.run(sql, (head.id, position))
}
