//! Appending and reading messages.

use std::collections::BTreeMap;
use std::ops::Range;

use ctxmem_message::{LocalTime, Message, Role};
use ctxmem_recall::pages::PAGE;
use jiff::Timestamp;

use super::conversations::{self, Head};
use super::{index, replies, timeline};
use crate::database::{Connection, Row, missing_row, stamp};
use crate::prepared::{self, Prepared};
use crate::{Logged, Result};

pub(crate) fn append(db: &Connection, head: &Head, messages: &[Prepared]) -> Result<usize> {
    if messages.is_empty() {
        return Ok(head.length);
    }
    let (sql, now) = (
        "UPDATE conversations SET updated = ?2 WHERE id = ?1",
        Timestamp::now(),
    );
    db.run(sql, (head.id, stamp(now)))?;
    put(db, head, messages, Some(now))
}

/// Appends, and leaves the time of the conversation's last activity as it is.
pub(super) fn put(
    db: &Connection,
    head: &Head,
    messages: &[Prepared],
    now: Option<Timestamp>,
) -> Result<usize> {
    // A reply that the client sends back days later was still said back then.
    let replied = replies::remove(db, head)?;
    let mut time = time_before(db, head, head.length)?;
    for (position, row) in (head.length..).zip(messages) {
        let pinned = row.message.is_pinned();
        time = row.message.local_time().or(time);
        let is_reply = position == head.length && row.message.role() == Role::Assistant;
        let received = replied.filter(|_| is_reply).or(now);
        db.run(
            "INSERT INTO messages VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
            (
                head.id,
                position,
                row.tokens,
                pinned,
                time.map(|time| format!("{time:.9}")),
                row.is_hidden,
                &row.json,
                received.filter(|_| time.is_none()).map(stamp),
            ),
        )?;
        index::put_entry(db, head.id, position, &row.entry)?;
    }
    let length = head.length + messages.len();
    index::post(db, head.id, head.length / PAGE..length / PAGE)?;
    let said = (head.length..).zip(messages);
    timeline::add(db, head, said.map(|(at, row)| (at, &row.message)))?;

    let mut titles = (head.length..).zip(messages);
    if head.title_position.is_none()
        && let Some((at, title)) =
            titles.find_map(|(at, row)| Some((at, prepared::title(&row.message)?)))
    {
        conversations::set_title(db, head, at, &title)?;
    }
    let tokens: usize = messages.iter().map(|row| row.tokens).sum();
    db.run(
        "UPDATE conversations SET length = ?2, tokens = tokens + ?3 WHERE id = ?1",
        (head.id, length, tokens),
    )?;
    Ok(length)
}

/// The last timestamp among the messages before `end`.
pub(super) fn time_before(db: &Connection, head: &Head, end: usize) -> Result<Option<LocalTime>> {
    let sql = "SELECT time FROM messages WHERE conversation = ?1 AND position = ?2";
    Ok(db
        .first(sql, (head.id, end.checked_sub(1)), |row| row.get(0))?
        .flatten())
}

pub(crate) fn decode(row: &Row<'_>, column: usize) -> Result<Message> {
    prepared::decode(row.get(column)?)
}

/// A message that must be there.
pub(super) fn message(db: &Connection, id: u64, position: usize) -> Result<Message> {
    let sql = "SELECT json FROM messages WHERE conversation = ?1 AND position = ?2";
    db.first(sql, (id, position), |row| decode(row, 0))?
        .ok_or_else(missing_row)
}

pub(crate) fn messages(db: &Connection, head: &Head, range: Range<usize>) -> Result<Vec<Message>> {
    db.all(
        "SELECT json FROM messages
         WHERE conversation = ?1 AND position >= ?2 AND position < ?3 ORDER BY position",
        head.within(range),
        |row| decode(row, 0),
    )
}

pub(crate) fn bytes(db: &Connection, head: &Head, range: Range<usize>) -> Result<usize> {
    db.value(
        "SELECT coalesce(sum(octet_length(json)), 0) FROM messages
         WHERE conversation = ?1 AND position >= ?2 AND position < ?3",
        head.within(range),
    )
}

/// The messages in which a passage is forgotten, with their positions.
pub(super) fn hidden(db: &Connection, id: u64) -> Result<Vec<(usize, Message)>> {
    let sql = "SELECT position, json FROM messages WHERE conversation = ?1 AND hidden";
    db.all(sql, [id], |row| Ok((row.get(0)?, decode(row, 1)?)))
}

pub(super) fn is_hidden(db: &Connection, id: u64, position: usize) -> Result<bool> {
    let sql = "SELECT hidden FROM messages WHERE conversation = ?1 AND position = ?2";
    db.value(sql, (id, position))
}

pub(crate) fn originals(db: &Connection, head: &Head, range: Range<usize>) -> Result<Vec<Message>> {
    db.all(
        "SELECT coalesce(originals.json, messages.json)
         FROM messages LEFT JOIN originals USING (conversation, position)
         WHERE conversation = ?1 AND position >= ?2 AND position < ?3 ORDER BY position",
        head.within(range),
        |row| decode(row, 0),
    )
}

pub(crate) fn at(db: &Connection, head: &Head, mut indexes: Vec<usize>) -> Result<Vec<Logged>> {
    let sql = "SELECT json, time FROM messages WHERE conversation = ?1 AND position = ?2";
    let mut found = BTreeMap::new();
    while let Some(index) = indexes.pop() {
        if index >= head.length || found.contains_key(&index) {
            continue;
        }
        db.each(sql, (head.id, index), |row| {
            let (message, time) = (decode(row, 0)?, row.get(1)?);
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
    let message = message(db, head.id, index)?;
    if message.is_pinned() == pinned {
        return Ok(());
    }
    db.run(
        "UPDATE messages SET pinned = ?3, json = ?4 WHERE conversation = ?1 AND position = ?2",
        (
            head.id,
            index,
            pinned,
            prepared::encode(&message.with_pinned(pinned))?,
        ),
    )?;
    let sql = "SELECT json FROM originals WHERE conversation = ?1 AND position = ?2";
    let original = db.first(sql, (head.id, index), |row| decode(row, 0))?;
    set_original(
        db,
        head,
        index,
        original.map(|message| message.with_pinned(pinned)),
    )?;
    conversations::raise_revision(db, head.id)
}

pub(super) fn set_original(
    db: &Connection,
    head: &Head,
    index: usize,
    original: Option<Message>,
) -> Result<()> {
    db.run(
        "DELETE FROM originals WHERE conversation = ?1 AND position = ?2",
        (head.id, index),
    )?;
    if let Some(original) = original {
        let json = prepared::encode(&original)?;
        db.run(
            "INSERT INTO originals VALUES (?1, ?2, ?3)",
            (head.id, index, json),
        )?;
    }
    Ok(())
}

pub(crate) fn pins(db: &Connection, head: &Head) -> Result<Vec<usize>> {
    db.column(
        "SELECT position FROM messages INDEXED BY messages_pinned
         WHERE conversation = ?1 AND pinned ORDER BY position",
        [head.id],
    )
}
