//! Appending and replacing messages, with everything that is derived from them.

use ctxmem_message::{Message, Role};
use ctxmem_recall::pages::PAGE;
use ctxmem_text::Analyzer;
use jiff::Timestamp;

use super::conversations::{self, Head};
use super::{index, message_vectors, messages, replies, timeline};
use crate::Result;
use crate::database::{Connection, stamp};
use crate::records::prepared::{self, Prepared};

pub(crate) fn append(db: &Connection, head: &Head, messages: &[Prepared]) -> Result<usize> {
    if messages.is_empty() {
        return Ok(head.length);
    }
    let now = Timestamp::now();
    let sql = "UPDATE conversations SET updated = ?2 WHERE id = ?1";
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
    let mut time = messages::time_before(db, head, head.length)?;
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
    let sql = "UPDATE conversations SET length = ?2, tokens = tokens + ?3 WHERE id = ?1";
    db.run(sql, (head.id, length, tokens))?;
    Ok(length)
}

pub(super) fn replace(
    db: &Connection,
    head: &Head,
    at: usize,
    message: Message,
    analyzer: &mut Analyzer,
) -> Result<()> {
    let row = Prepared::new(message, analyzer)?;
    let sql = "UPDATE conversations SET tokens = tokens + ?3
            - (SELECT tokens FROM messages WHERE conversation = ?1 AND position = ?2)
        WHERE id = ?1";
    db.run(sql, (head.id, at, row.tokens))?;
    db.run(
        "UPDATE messages SET tokens = ?3, json = ?4 WHERE conversation = ?1 AND position = ?2",
        (head.id, at, row.tokens, &row.json),
    )?;
    if head.title_position == Some(at) {
        let title = prepared::title(&row.message).unwrap_or_default();
        conversations::set_title(db, head, at, &title)?;
    }
    timeline::replace(db, head, at, || {
        index::replace_entry(db, head, at, &row.entry)
    })?;
    message_vectors::remove(db, head, at)
}
