//! Reading messages, and changing their pins and originals.

use std::collections::BTreeMap;
use std::ops::Range;

use ctxmem_message::{LocalTime, Message, Role};

use super::conversations::{self, Head};
use crate::database::Connection;
use crate::records::prepared;
use crate::{Logged, Result};

/// The last timestamp among the messages before `end`.
pub(super) fn time_before(db: &Connection, head: &Head, end: usize) -> Result<Option<LocalTime>> {
    let sql = "SELECT time FROM messages WHERE conversation = ?1 AND position = ?2";
    Ok(db.optional(sql, (head.id, end.checked_sub(1)))?.flatten())
}

/// A message that must be there.
pub(super) fn get(db: &Connection, id: u64, position: usize) -> Result<Message> {
    let sql = "SELECT json FROM messages WHERE conversation = ?1 AND position = ?2";
    db.value(sql, (id, position))
}

pub(crate) fn range(db: &Connection, head: &Head, range: Range<usize>) -> Result<Vec<Message>> {
    let sql = "SELECT json FROM messages
        WHERE conversation = ?1 AND position >= ?2 AND position < ?3 ORDER BY position";
    db.column(sql, head.within(range))
}

pub(crate) fn bytes(db: &Connection, head: &Head, range: Range<usize>) -> Result<usize> {
    let sql = "SELECT coalesce(sum(octet_length(json)), 0) FROM messages
        WHERE conversation = ?1 AND position >= ?2 AND position < ?3";
    db.value(sql, head.within(range))
}

/// The messages in which a passage is forgotten, with their positions.
pub(super) fn hidden(db: &Connection, id: u64) -> Result<Vec<(usize, Message)>> {
    let sql = "SELECT position, json FROM messages WHERE conversation = ?1 AND hidden";
    db.pairs(sql, [id])
}

pub(super) fn is_hidden(db: &Connection, id: u64, position: usize) -> Result<bool> {
    let sql = "SELECT hidden FROM messages WHERE conversation = ?1 AND position = ?2";
    db.value(sql, (id, position))
}

pub(super) fn set_hidden(db: &Connection, id: u64, position: usize, is_hidden: bool) -> Result<()> {
    let sql = "UPDATE messages SET hidden = ?3 WHERE conversation = ?1 AND position = ?2";
    db.run(sql, (id, position, is_hidden))
}

pub(crate) fn originals(db: &Connection, head: &Head, range: Range<usize>) -> Result<Vec<Message>> {
    let sql = "SELECT coalesce(originals.json, messages.json)
        FROM messages LEFT JOIN originals USING (conversation, position)
        WHERE conversation = ?1 AND position >= ?2 AND position < ?3 ORDER BY position";
    db.column(sql, head.within(range))
}

pub(crate) fn at(db: &Connection, head: &Head, mut indexes: Vec<usize>) -> Result<Vec<Logged>> {
    let sql = "SELECT json, time FROM messages WHERE conversation = ?1 AND position = ?2";
    let mut found = BTreeMap::new();
    while let Some(index) = indexes.pop() {
        if index >= head.length || found.contains_key(&index) {
            continue;
        }
        db.each(sql, (head.id, index), |row| {
            let (message, time): (Message, _) = (row.get(0)?, row.get(1)?);
            if message.role() == Role::Tool {
                indexes.extend(index.checked_sub(1));
            }
            found.insert(
                index,
                Logged {
                    index,
                    message,
                    time,
                },
            );
            Ok(())
        })?;
    }
    Ok(found.into_values().collect())
}

pub(crate) fn set_pinned(db: &Connection, head: &Head, index: usize, pinned: bool) -> Result<()> {
    if index >= head.length {
        return Err(head.no_such_message(index));
    }
    let message = get(db, head.id, index)?;
    if message.is_pinned() == pinned {
        return Ok(());
    }
    let json = prepared::encode(&message.with_pinned(pinned))?;
    let sql =
        "UPDATE messages SET pinned = ?3, json = ?4 WHERE conversation = ?1 AND position = ?2";
    db.run(sql, (head.id, index, pinned, json))?;
    let sql = "SELECT json FROM originals WHERE conversation = ?1 AND position = ?2";
    let original = db.optional::<Message>(sql, (head.id, index))?;
    let original = original.map(|message| message.with_pinned(pinned));
    set_original(db, head, index, original)?;
    conversations::raise_revision(db, head.id)
}

pub(super) fn set_original(
    db: &Connection,
    head: &Head,
    index: usize,
    original: Option<Message>,
) -> Result<()> {
    let sql = "DELETE FROM originals WHERE conversation = ?1 AND position = ?2";
    db.run(sql, (head.id, index))?;
    if let Some(original) = original {
        let json = prepared::encode(&original)?;
        let sql = "INSERT INTO originals VALUES (?1, ?2, ?3)";
        db.run(sql, (head.id, index, json))?;
    }
    Ok(())
}

pub(crate) fn pins(db: &Connection, head: &Head) -> Result<Vec<usize>> {
    let sql = "SELECT position FROM messages INDEXED BY messages_pinned
        WHERE conversation = ?1 AND pinned ORDER BY position";
    db.column(sql, [head.id])
}
