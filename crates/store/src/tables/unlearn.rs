//! Taking back what was learned from messages that are going away.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use ctxmem_message::Message;
use ctxmem_recall::Searchable;
use ctxmem_text::{Analyzer, Term};
use jiff::Timestamp;

use super::conversations::{self, Head};
use super::memories::{read, write};
use super::users::Owner;
use crate::database::{Connection, stamp};
use crate::limits::MEMORY_BYTES;
use crate::{Action, Event, Memory, MemoryId, Result, Source};

const REASON_GONE: &str = "the reason was deleted with its message";

/// What is gone from a user's memories.
#[derive(Default)]
pub(crate) struct Unlearned {
    pub(crate) memories: Vec<MemoryId>,
    /// The wordings of those memories, and those that others have lost.
    pub(crate) wordings: BTreeSet<String>,
}

impl Unlearned {
    pub(super) fn extend(&mut self, other: Self) {
        self.memories.extend(other.memories);
        self.wordings.extend(other.wordings);
    }
}

/// Deletes the memories that were learned only from these positions, so that what they replaced
/// holds again. Other memories lose their sources there, and the words that came only from them.
///
/// It reads the messages, so call it before they are removed or moved.
pub(crate) fn messages(db: &Connection, head: &Head, positions: Range<usize>) -> Result<Unlearned> {
    passages(db, head, positions, |_| true)
}

/// The same for a message that is about to be rewritten. `moved` gives the new place of a span
/// whose words stay, and what was learned from those is kept.
pub(super) fn rewritten(
    db: &Connection,
    head: &Head,
    position: usize,
    moved: impl Fn(Range<usize>) -> Option<Range<usize>>,
) -> Result<()> {
    let positions = position..position + 1;
    passages(db, head, positions.clone(), |span| {
        moved(span.clone()).is_none()
    })?;
    for id in learned_from(db, head, positions)? {
        let mut memory = read::get(db, head.owner, id)?;
        for source in &mut memory.sources {
            if source.conversation == head.name && source.message == position {
                source.span = moved(source.span.clone()).unwrap_or_default();
            }
        }
        write::update(db, head.owner, &memory)?;
    }
    Ok(())
}

fn passages(
    db: &Connection,
    head: &Head,
    positions: Range<usize>,
    is_gone: impl Fn(&Range<usize>) -> bool,
) -> Result<Unlearned> {
    let is_going = |source: &Source| {
        source.conversation == head.name
            && positions.contains(&source.message)
            && is_gone(&source.span)
    };
    let (mut doomed, mut lost) = (Vec::new(), BTreeSet::new());
    let mut analyzer = Analyzer::default();
    for id in learned_from(db, head, positions.clone())? {
        let old = read::get(db, head.owner, id)?;
        if !old.sources.iter().any(is_going) {
            continue;
        }
        match without(db, head.owner, &old, is_going, &mut analyzer)? {
            Some(new) => {
                let is_lost = |text: &&str| new.wordings().all(|kept| kept != *text);
                lost.extend(old.wordings().filter(is_lost).map(str::to_owned));
                write::update(db, head.owner, &new)?;
            }
            None => doomed.push(id),
        }
    }
    let mut unlearned = memories(db, head.owner, doomed)?;
    unlearned.wordings.extend(lost);
    Ok(unlearned)
}

/// The memories that have a source at these positions.
pub(super) fn learned_from(
    db: &Connection,
    head: &Head,
    positions: Range<usize>,
) -> Result<Vec<MemoryId>> {
    let sql = "SELECT DISTINCT memory FROM memory_sources
        WHERE conversation = ?1 AND position >= ?2 AND position < ?3 ORDER BY memory";
    db.column(sql, (head.id, positions.start, positions.end))
}

/// Deletes these memories as if they had never been stored: what they replaced holds again.
pub(super) fn memories(db: &Connection, owner: Owner, ids: Vec<MemoryId>) -> Result<Unlearned> {
    let mut gone = BTreeSet::new();
    for &id in &ids {
        gone.extend(read::get(db, owner, id)?.wordings().map(str::to_owned));
    }
    let deleted = write::delete(db, owner, ids)?;
    for id in &deleted {
        let sql = "SELECT id FROM memories INDEXED BY memories_by_successor
            WHERE owner = ?1 AND superseded_by = ?2";
        for former in db.column(sql, (owner, id))? {
            restore(db, owner, former, *id)?;
        }
    }
    Ok(Unlearned {
        memories: deleted,
        wordings: gone,
    })
}

fn restore(db: &Connection, owner: Owner, id: MemoryId, successor: MemoryId) -> Result<()> {
    let (mut memory, now) = (read::get(db, owner, id)?, Timestamp::now());
    let why = format!("holds again, since memory {successor} went with its messages");
    memory.history.push(Event::new(now, Action::Merged, why));
    (memory.superseded_by, memory.updated) = (None, now);
    write::update(db, owner, &memory)?;

    // Schema 1 kept the part that still held as a separate memory, which would now be served twice.
    let sql = "SELECT id FROM memories INDEXED BY memories_by_age
        WHERE owner = ?1 AND created = ?2 AND id > ?3 AND id < ?4 AND superseded_by IS NULL";
    let mut remainders = Vec::new();
    for other in db.column(sql, (owner, stamp(memory.created), id, successor))? {
        let other = read::get(db, owner, other)?;
        let is_edited = other.history.iter().any(|e| e.action == Action::Edited);
        if other.is_remainder_of(&memory) && other.sources == memory.sources && !is_edited {
            remainders.push(other.id);
        }
    }
    write::delete(db, owner, remainders).map(drop)
}

/// `old` without the sources that are going and the words that it has only from them, or `None` if
/// nothing else supports it.
fn without(
    db: &Connection,
    owner: Owner,
    old: &Memory,
    is_going: impl Fn(&Source) -> bool,
    analyzer: &mut Analyzer,
) -> Result<Option<Memory>> {
    let mut new = old.clone();
    new.sources.retain(|source| !is_going(source));
    let given = old.given_text();
    if new.sources.is_empty() && given.is_none() {
        return Ok(None);
    }
    let (mut going, mut staying) = (Vocabulary::default(), Vocabulary::default());
    let (mut passages, mut times) = (Vec::new(), Vec::new());
    for source in &old.sources {
        let Some(message) = message(db, owner, source)? else {
            continue;
        };
        let searchable = Searchable::of(&message);
        if is_going(source) {
            going.add(searchable.text(), analyzer);
        } else {
            staying.add(searchable.text(), analyzer);
            let passage = searchable.text().get(source.span.clone());
            passages.extend(passage.map(str::to_owned));
            times.push(message.timestamp());
        }
    }
    let marks = old
        .history
        .iter()
        .filter(|event| event.action == Action::Given);
    for text in marks.filter_map(|event| event.text.as_deref()).chain(given) {
        staying.add(text, analyzer);
    }

    let mut goes = |text: &str| going.alone_has_part_of(text, &staying, analyzer);
    for event in &mut new.history {
        event.text.take_if(|text| goes(text));
        if !event.has_fixed_reason() && goes(&event.why) {
            event.why = REASON_GONE.to_owned();
        }
    }
    if goes(&new.text) {
        passages.retain(|text| !text.trim().is_empty() && text.len() <= MEMORY_BYTES);
        let earlier = new
            .history
            .iter()
            .rev()
            .find_map(|event| event.text.clone());
        let Some(text) = earlier.or(passages.pop()) else {
            return Ok(None);
        };
        new.text = text;
    }
    // It was last said when the newest of its remaining messages was, if all of them are dated.
    let times: Option<Vec<Timestamp>> = times.into_iter().collect();
    if let (Some(newest), None) = (times.into_iter().flatten().max(), given) {
        new.said = new.said.min(newest);
    }
    new.updated = Timestamp::now();
    new.mark_detached(new.updated);
    Ok(Some(new))
}

fn message(db: &Connection, owner: Owner, source: &Source) -> Result<Option<Message>> {
    let id = conversations::find(db, owner, &source.conversation)?;
    let sql = "SELECT json FROM messages WHERE conversation = ?1 AND position = ?2";
    db.optional(sql, (id, source.message))
}

/// Some texts, and their search terms.
#[derive(Default)]
struct Vocabulary {
    texts: Vec<String>,
    terms: HashSet<Term>,
}

impl Vocabulary {
    fn add(&mut self, text: &str, analyzer: &mut Analyzer) {
        analyzer.terms(text, |term| _ = self.terms.insert(term));
        self.texts.push(text.to_owned());
    }

    /// Whether `text`, or a term of it, is among these words and not among the `others`.
    fn alone_has_part_of(&self, text: &str, others: &Self, analyzer: &mut Analyzer) -> bool {
        let quotes = |words: &Self| words.texts.iter().any(|whole| whole.contains(text));
        let mut has_term = false;
        analyzer.terms(text, |term| {
            has_term |= self.terms.contains(&term) && !others.terms.contains(&term);
        });
        (has_term || quotes(self)) && !quotes(others)
    }
}
