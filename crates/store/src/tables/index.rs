//! The search index of a conversation: an entry for each message, and postings for each full page.

use std::collections::BTreeMap;
use std::ops::Range;

use ctxmem_message::LocalTime;
use ctxmem_recall::pages::{Choice, PAGE};
use ctxmem_recall::{Entry, Excerpt, Hit, Query};
use ctxmem_text::Analyzer;

use super::conversations::Head;
use super::messages;
use super::postings::Postings;
use crate::Result;
use crate::database::Connection;
use crate::records::prepared;

/// Postings are written in key order for this many pages at a time, which suits a B-tree.
pub(super) const PAGES_AT_ONCE: usize = 128;
/// A batch ends early at this many bytes of entries, since sorting takes some 30 times the memory.
const ENTRY_BYTES_AT_ONCE: usize = 2 << 20;
/// A long history's search reads this many more turns, for later statements on its hits' subjects.
const SUBJECT_TURNS: usize = 32;
const ENTRIES: &str = "SELECT position, entry FROM entries
    WHERE conversation = ?1 AND position >= ?2 AND position < ?3 ORDER BY position";

pub(super) fn put_entry(db: &Connection, id: u64, position: usize, entry: &[u8]) -> Result<()> {
    let sql = "INSERT INTO entries VALUES (?1, ?2, ?3)
        ON CONFLICT (conversation, position) DO UPDATE SET entry = ?3";
    db.run(sql, (id, position, entry))
}

pub(super) fn entries(
    db: &Connection,
    id: u64,
    range: Range<usize>,
) -> Result<Vec<(usize, Entry)>> {
    db.pairs(ENTRIES, (id, range.start, range.end))
}

/// Writes the postings of pages that have filled.
pub(super) fn post(db: &Connection, id: u64, pages: Range<usize>) -> Result<()> {
    for first in pages.clone().step_by(PAGES_AT_ONCE) {
        let end = pages.end.min(first + PAGES_AT_ONCE);
        let (postings, mut batch, mut bytes) = (Postings::of_messages(db, id), Vec::new(), 0);
        db.each(ENTRIES, (id, first * PAGE, end * PAGE), |row| {
            batch.push((row.get(0)?, row.get(1)?));
            bytes += row.get::<&[u8]>(1)?.len();
            if bytes >= ENTRY_BYTES_AT_ONCE {
                postings.add(&std::mem::take(&mut batch))?;
                bytes = 0;
            }
            Ok(())
        })?;
        postings.add(&batch)?;
    }
    Ok(())
}

/// Removes the postings of pages that are no longer full.
pub(super) fn unpost(db: &Connection, id: u64, pages: Range<usize>) -> Result<()> {
    Postings::of_messages(db, id).remove(&entries(db, id, pages.start * PAGE..pages.end * PAGE)?)
}

pub(super) fn replace_entry(
    db: &Connection,
    head: &Head,
    position: usize,
    entry: &[u8],
) -> Result<()> {
    if position / PAGE == head.length / PAGE {
        return put_entry(db, head.id, position, entry);
    }
    let postings = Postings::of_messages(db, head.id);
    let stored = || entries(db, head.id, position..position + 1);
    let old = stored()?;
    put_entry(db, head.id, position, entry)?;
    postings.replace(&old, &stored()?)
}

pub(super) fn rebuild(db: &Connection) -> Result<()> {
    db.run_script("DELETE FROM entries; DELETE FROM message_postings", &[])?;
    let mut analyzer = Analyzer::default();
    let sql = "SELECT conversation, position, json FROM messages";
    db.each(sql, (), |row| {
        let entry = prepared::entry(&row.get(2)?, &mut analyzer);
        put_entry(db, row.get(0)?, row.get(1)?, &entry.to_bytes())
    })?;
    db.each("SELECT id, length FROM conversations", (), |row| {
        post(db, row.get(0)?, 0..row.get::<usize>(1)? / PAGE)
    })
}

pub(crate) fn recall(
    db: &Connection,
    head: &Head,
    query: Query<'_>,
    before: usize,
) -> Result<Vec<Hit>> {
    let end = before.min(head.length);
    let newest = messages::time_before(db, head, end)?.map(LocalTime::timestamp);
    let postings = Postings::of_messages(db, head.id);
    let mut choice = Choice::new(&query, end, newest);
    let mut answer = postings.reader(choice.probes().collect())?;
    while let Some(read) = choice.next_read() {
        choice.record(answer(read)?);
    }
    let mut read = BTreeMap::new();
    for range in choice.ranges() {
        read.extend(entries(db, head.id, range)?);
    }
    let excerpt = excerpt_of(query, &read);
    let hits = excerpt.search();
    let Some(lookup) = excerpt.subjects(&hits, end) else {
        return Ok(hits);
    };
    let unread = postings.look_up(lookup)?.best_of(SUBJECT_TURNS, |turn| {
        turn < end && !read.contains_key(&turn)
    });
    if unread.is_empty() {
        return Ok(hits);
    }
    for turn in unread {
        read.extend(entries(db, head.id, turn..turn + 1)?);
    }
    Ok(excerpt_of(query, &read).search())
}

fn excerpt_of<'a>(query: Query<'a>, entries: &BTreeMap<usize, Entry>) -> Excerpt<'a> {
    let mut excerpt = Excerpt::new(query);
    for (position, entry) in entries {
        excerpt.push(*position, entry);
    }
    excerpt
}
