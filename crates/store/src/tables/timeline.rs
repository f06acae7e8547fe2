//! One numbering of what was said in all of a user's conversations, with postings for each full
//! page, so that a search of them all need not visit each.

use std::ops::Range;

use ctxmem_message::{LocalTime, Message, Role};
use ctxmem_recall::Entry;
use ctxmem_recall::pages::PAGE;
use jiff::Timestamp;

use super::conversations::{self, Head};
use super::postings::Postings;
use super::users::{self, Owner};
use super::{labels, messages};
use crate::Result;
use crate::database::{Connection, Params};

/// Postings are written and removed for this many pages at a time.
const PAGES_AT_ONCE: usize = 16;
// SQLite visits the tables of a cross join in the order given.
pub(super) const BY_NUMBER: &str = "timeline CROSS JOIN conversations AS own";
pub(super) const BY_CONVERSATION: &str = "conversations AS own CROSS JOIN timeline";

/// A message in a [`Timeline`](crate::Timeline).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TimelineEntry {
    /// Its place in the timeline.
    pub number: usize,
    /// The name of its conversation.
    pub conversation: String,
    /// Its index there.
    pub index: usize,
    /// Its own time, or else the nearest earlier one.
    pub time: Option<LocalTime>,
    /// When it was stored, which dates it if it has no time.
    pub received: Timestamp,
    /// Its search entry, which is dated even if the message is not.
    pub entry: Entry,
    /// The id of its conversation.
    pub(super) id: u64,
    pub(super) is_private: bool,
    /// Whether some message of its conversation is not to be learned.
    pub(super) has_unlearned: bool,
}

pub(super) fn rows(
    db: &Connection,
    tables: &str,
    condition: &str,
    params: impl Params,
) -> Result<Vec<TimelineEntry>> {
    let sql = include_str!("sql/timeline.sql")
        .replace("{tables}", tables)
        .replace("{condition}", condition);
    db.all(&sql, params, |row| {
        let (time, received): (Option<LocalTime>, Timestamp) = (row.get(5)?, row.get(6)?);
        let said = time.unwrap_or(received.into());
        let entry: Entry = row.get(4)?;
        Ok(TimelineEntry {
            number: row.get(0)?,
            id: row.get(1)?,
            conversation: row.get(2)?,
            index: row.get(3)?,
            entry: entry.or_at(said.timestamp(), said.offset()),
            time,
            received,
            is_private: row.get(7)?,
            has_unlearned: row.get(8)?,
        })
    })
}

/// The number that the user's next message gets.
pub(super) fn end(db: &Connection, owner: Owner) -> Result<usize> {
    let sql = "SELECT number FROM timeline WHERE owner = ?1 ORDER BY number DESC LIMIT 1";
    Ok(db.optional::<usize>(sql, [owner])?.map_or(0, |n| n + 1))
}

/// Whether a message is dialogue. Tool calls and results matter only to their own conversation.
fn is_dialogue(message: &Message) -> bool {
    matches!(message.role(), Role::User | Role::Assistant)
        && message.tool_calls().is_empty()
        && !message.text().trim().is_empty()
}

/// Numbers those of a conversation's newly stored messages that are dialogue.
pub(super) fn add<'a>(
    db: &Connection,
    head: &Head,
    messages: impl IntoIterator<Item = (usize, &'a Message)>,
) -> Result<()> {
    let talk = messages
        .into_iter()
        .filter(|(_, message)| is_dialogue(message));
    let positions = Vec::from_iter(talk.map(|(position, _)| position));
    if positions.is_empty() || labels::get(db, head.id, labels::PRIVATE)?.is_some() {
        return Ok(());
    }
    number(db, head.owner, head.id, positions)
}

/// Numbers the messages of a fork, which may outlive its parent.
pub(super) fn copy(db: &Connection, parent: &Head, fork: u64, length: usize) -> Result<()> {
    let sql = "SELECT position FROM timeline
        WHERE conversation = ?1 AND position < ?2 ORDER BY position";
    number(db, parent.owner, fork, db.column(sql, (parent.id, length))?)
}

fn number(db: &Connection, owner: Owner, id: u64, positions: Vec<usize>) -> Result<()> {
    let start = end(db, owner)?;
    let numbered = (start..).zip(positions);
    let new = Vec::from_iter(numbered.map(|(number, at)| (owner, number, id, at)));
    db.run_for_each("INSERT INTO timeline VALUES (?1, ?2, ?3, ?4)", &new)?;
    let full = (start + new.len()) / PAGE;
    for page in (start / PAGE..full).step_by(PAGES_AT_ONCE) {
        let condition = "timeline.owner = ?1 AND number >= ?2 AND number < ?3";
        let numbers = (owner, page * PAGE, full.min(page + PAGES_AT_ONCE) * PAGE);
        let entries = entries(rows(db, BY_NUMBER, condition, numbers)?);
        Postings::of_timeline(db, owner).add(&entries)?;
    }
    Ok(())
}

fn entries(rows: Vec<TimelineEntry>) -> Vec<(usize, Entry)> {
    let numbered = rows.into_iter().map(|row| (row.number, row.entry));
    numbered.collect()
}

fn entries_at(db: &Connection, id: u64, positions: Range<usize>) -> Result<Vec<(usize, Entry)>> {
    let condition = "own.id = ?1 AND timeline.position >= ?2 AND timeline.position < ?3";
    let params = (id, positions.start, positions.end);
    rows(db, BY_CONVERSATION, condition, params).map(entries)
}

/// Takes messages out. Call it while their entries are still there.
///
/// The last page may have postings too, from before newer messages were removed.
pub(super) fn remove(db: &Connection, head: &Head, positions: Range<usize>) -> Result<()> {
    // A reply stands at the position after the last message.
    let (end, step) = (positions.end.min(head.length + 1), PAGES_AT_ONCE * PAGE);
    for start in (positions.start..end).step_by(step) {
        let entries = entries_at(db, head.id, start..end.min(start + step))?;
        Postings::of_timeline(db, head.owner).remove(&entries)?;
    }
    let sql = "DELETE FROM timeline WHERE conversation = ?1 AND position >= ?2 AND position < ?3";
    db.run(sql, (head.id, positions.start, end))
}

/// Keeps the postings in step while `change` replaces the entry of one message.
pub(super) fn replace(
    db: &Connection,
    head: &Head,
    position: usize,
    change: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let stored = || entries_at(db, head.id, position..position + 1);
    let old = stored()?;
    change()?;
    Postings::of_timeline(db, head.owner).replace(&old, &stored()?)
}

pub(super) fn rebuild(db: &Connection) -> Result<()> {
    db.run_script("DELETE FROM timeline; DELETE FROM timeline_postings", &[])?;
    for name in users::names(db)? {
        for head in conversations::own_heads(db, users::find(db, &name)?)? {
            for start in (0..head.length).step_by(PAGE) {
                let messages = messages::range(db, &head, start..start + PAGE)?;
                add(db, &head, (start..).zip(&messages))?;
            }
            let sql = "SELECT position FROM replies WHERE conversation = ?1";
            number(db, head.owner, head.id, db.column(sql, [head.id])?)?;
        }
    }
    Ok(())
}
