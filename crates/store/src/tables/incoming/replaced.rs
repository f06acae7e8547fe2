//! Messages that a client has edited away or rewritten. Only a handle leads to them.

use std::collections::BTreeMap;
use std::ops::Range;

use ctxmem_message::Message;
use ctxmem_recall::Searchable;
use ctxmem_recall::pages::PAGE;
use ctxmem_text::Analyzer;

use crate::Result;
use crate::database::Connection;
use crate::records::prepared::{self, Prepared};
use crate::tables::codes::Codes;
use crate::tables::conversations::{Head, Key};
use crate::tables::{branches, index, log, messages, replies, timeline, unlearn, unlearned};

/// Some clients change a message with every request, so only its first forms are kept.
const MAX_FORMS: usize = 3;
/// How many edits are undone, newest first, in looking for a handle's messages.
const MAX_REVISIONS: usize = 256;

fn put(db: &Connection, head: &Head, position: usize, message: &Message) -> Result<()> {
    let sql = "INSERT INTO replaced_messages VALUES (?1, ?2, ?3, ?4, ?5)
        ON CONFLICT (conversation, position, fingerprint) DO UPDATE SET revision = ?5";
    let fingerprint = message.fingerprint().to_be_bytes();
    let json = prepared::encode(message)?;
    db.run(sql, (head.id, fingerprint, position, json, head.revision))
}

/// Keeps another form of the message at `position`, unless it has many.
pub(super) fn keep_form(
    db: &Connection,
    head: &Head,
    position: usize,
    form: &Message,
) -> Result<()> {
    let sql = "SELECT count(*) FROM replaced_messages WHERE conversation = ?1 AND position = ?2";
    if db.value::<usize>(sql, (head.id, position))? < MAX_FORMS {
        put(db, head, position, form)?;
    }
    Ok(())
}

/// Sets the messages from `length` on aside, and gives the conversation without them.
pub(super) fn cut_off(db: &Connection, head: &Head, length: usize) -> Result<Key> {
    unlearn::messages(db, head, length..head.length)?;
    replies::remove(db, head)?;
    let sql = "SELECT length FROM checkpoints WHERE conversation = ?1 AND length > ?2";
    if db.optional::<i64>(sql, (head.id, length))?.is_some() {
        // A checkpoint needs its messages in place, so they stay in a branch.
        let fork = branches::go_back_to(db, head, length)?;
        db.run("DELETE FROM trails WHERE conversation = ?1", [head.id])?;
        unlearned::cut_off(db, fork.id, length..head.length)?;
        return Ok(fork);
    }
    for (position, message) in (length..).zip(messages::range(db, head, length..head.length)?) {
        put(db, head, position, &message)?;
    }
    unlearned::cut_off(db, head.id, length..head.length)?;
    timeline::remove(db, head, length..head.length)?;
    index::unpost(db, head.id, length / PAGE..head.length / PAGE)?;
    Codes::of_messages(db, head.id).truncate(length as u64)?;
    let numbers = [(":id", head.id), (":length", length as u64)];
    db.run_script(include_str!("../sql/cut_off.sql"), &numbers)?;
    Ok(head.key())
}

/// Puts the client's new form in place. What was learned from words that it still has stays.
pub(super) fn rewrite(
    db: &Connection,
    head: &Head,
    position: usize,
    new: &Prepared,
    analyzer: &mut Analyzer,
) -> Result<()> {
    let old = messages::get(db, head.id, position)?;
    keep_form(db, head, position, &old)?;
    let (before, now) = (Searchable::of(&old), Searchable::of(&new.message));
    unlearn::rewritten(db, head, position, |span| {
        let words = before.text().get(span)?;
        now.text().find(words).map(|at| at..at + words.len())
    })?;
    let message = new.message.clone().with_pinned(old.is_pinned());
    log::replace(db, head, position, message, analyzer)?;
    messages::set_hidden(db, head.id, position, new.is_hidden)
}

/// The newest earlier state of the messages in `range` that `is_wanted`.
pub(crate) fn find(
    db: &Connection,
    head: &Head,
    range: Range<usize>,
    is_wanted: impl Fn(&[Message]) -> bool,
) -> Result<Option<Vec<Message>>> {
    let rows: Vec<(usize, u64, Message)> = db.all(
        "SELECT position, revision, json FROM replaced_messages
         WHERE conversation = ?1 AND position >= ?2 AND position < ?3 ORDER BY revision DESC",
        (head.id, range.start, range.end),
        |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)),
    )?;
    let now = messages::range(db, head, range.clone())?;
    let mut state = BTreeMap::from_iter((range.start..).zip(now));
    // Each revision's rows, laid over the state after it, give the state that it had.
    for undone in rows.chunk_by(|a, b| a.1 == b.1).take(MAX_REVISIONS) {
        state.extend(undone.iter().map(|(at, _, form)| (*at, form.clone())));
        let messages = Vec::from_iter(state.values().cloned());
        if is_wanted(&messages) {
            return Ok(Some(messages));
        }
    }
    Ok(None)
}

pub(crate) fn all_forms(db: &Connection, head: &Head, range: Range<usize>) -> Result<Vec<Message>> {
    let sql = "SELECT json FROM replaced_messages
        WHERE conversation = ?1 AND position >= ?2 AND position < ?3";
    let earlier = db.column::<Message>(sql, (head.id, range.start, range.end))?;
    let mut forms = messages::range(db, head, range)?;
    forms.extend(earlier);
    Ok(forms)
}
