//! Messages of many conversations, and memories, as one numbered history.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use ctxmem_message::{LocalTime, Message};
use ctxmem_recall::Source;
use ctxmem_store::{Memory, Result, Timeline, TimelineEntry};
use jiff::Timestamp;

use super::candidates::Candidate;

/// A reply of up to this many bytes may need the message before it.
const SHORT_REPLY_BYTES: usize = 160;

#[derive(Clone, Copy)]
pub(super) enum Item<'a> {
    Message(&'a TimelineEntry),
    /// A memory that no message in the timeline says in the same words.
    Note(&'a Memory),
}

/// Turns in time order, with a gap in the numbers between any two that are not neighbours.
pub(super) struct Chronology<'a> {
    pub turns: BTreeMap<usize, Item<'a>>,
    /// For each candidate, the turn and span in which it is said.
    pub places: Vec<(usize, Range<usize>)>,
    by_index: HashMap<(&'a str, usize), usize>,
}

impl<'a> Chronology<'a> {
    pub(super) fn new(
        timeline: &Timeline<'_>,
        entries: &[&'a TimelineEntry],
        candidates: &'a [Candidate],
    ) -> Result<Self> {
        let entries = without_copies(entries);
        let gathered: HashMap<(&str, usize), &TimelineEntry> = entries
            .iter()
            .map(|each| ((each.conversation.as_str(), each.index), *each))
            .collect();
        let times = ordering_times(&entries).into_iter().enumerate();
        let mut items =
            Vec::from_iter(times.map(|(at, time)| (time, at, Item::Message(entries[at]))));
        let mut sources = Vec::new();
        for (at, Candidate { memory, .. }) in candidates.iter().enumerate() {
            let source = verbatim_source(timeline, &gathered, memory)?;
            if source.is_none() {
                items.push((memory.said, entries.len() + at, Item::Note(memory)));
            }
            sources.push(source);
        }
        items.sort_by_key(|(time, at, item)| match item {
            Item::Message(_) => (*time, 0, *at as u64),
            Item::Note(memory) => (*time, 1, memory.id.get()),
        });

        let (mut turns, mut by_index, mut notes) =
            (BTreeMap::new(), HashMap::new(), HashMap::new());
        let (mut turn, mut previous) = (0, None);
        for (_, at, item) in items {
            let follows = |before: &TimelineEntry, entry: &TimelineEntry| {
                // Between a request and its answer, tool use is left out.
                let is_next = timeline.is_whole()
                    || before.index + 1 == entry.index
                    || before.number + 1 == entry.number;
                before.conversation == entry.conversation && is_next
            };
            let is_neighbour = matches!(item, Item::Message(entry)
                if previous == Some(at.wrapping_sub(1)) && follows(entries[at - 1], entry));
            turn += if is_neighbour { 1 } else { 2 };
            previous = Some(at);
            turns.insert(turn, item);
            match item {
                Item::Message(entry) => by_index.insert((&*entry.conversation, entry.index), turn),
                Item::Note(memory) => notes.insert(memory.id, turn),
            };
        }
        let mut chronology = Self {
            turns,
            places: Vec::new(),
            by_index,
        };
        for (Candidate { memory, .. }, source) in candidates.iter().zip(sources) {
            let quoted = source.and_then(|s| Some((chronology.turn_of(s)?, s.span.clone())));
            let noted = || Some((*notes.get(&memory.id)?, 0..memory.text.len()));
            chronology
                .places
                .push(quoted.or_else(noted).unwrap_or_default());
        }
        Ok(chronology)
    }

    pub(super) fn turn_of(&self, source: &ctxmem_store::Source) -> Option<usize> {
        let key = (source.conversation.as_str(), source.message);
        self.by_index.get(&key).copied()
    }
}

/// A memory as a message, in its speaker's name.
pub(super) fn as_message(memory: &Memory) -> Message {
    let message = Message::user(&memory.text);
    match &memory.speaker {
        Some(name) => message.with_name(name),
        None => message,
    }
}

fn time_of(entry: &TimelineEntry) -> Timestamp {
    entry.time.map_or(entry.received, LocalTime::timestamp)
}

/// The newest source of `memory`, if it is in the timeline and has the memory's own words.
fn verbatim_source<'a>(
    timeline: &Timeline<'_>,
    gathered: &HashMap<(&str, usize), &TimelineEntry>,
    memory: &'a Memory,
) -> Result<Option<&'a ctxmem_store::Source>> {
    let found = memory.sources.iter().filter_map(|source| {
        let entry = gathered.get(&(source.conversation.as_str(), source.message))?;
        Some((source, *entry))
    });
    let Some((source, entry)) = found.max_by_key(|(_, entry)| time_of(entry)) else {
        return Ok(None);
    };
    // A memory that was given again on purpose must be placed at that later time.
    let is_given_since = memory.given_text().is_some() && memory.said > time_of(entry);
    let message = timeline.message(entry)?;
    let is_verbatim = message.text().get(source.span.clone()) == Some(&memory.text);
    Ok((is_verbatim && !is_given_since).then_some(source))
}

/// Drops the start of each fork, which repeats its parent's messages.
fn without_copies<'a>(entries: &[&'a TimelineEntry]) -> Vec<&'a TimelineEntry> {
    let mut seen: HashMap<(usize, Timestamp), Vec<&TimelineEntry>> = HashMap::new();
    let mut kept = Vec::new();
    for conversation in entries.chunk_by(|a, b| a.conversation == b.conversation) {
        let is_copy = |entry: &&&TimelineEntry| {
            let others = seen.get(&(entry.index, time_of(entry)));
            others.is_some_and(|others| others.iter().any(|other| other.entry == entry.entry))
        };
        let copies = conversation.iter().take_while(is_copy).count();
        for entry in &conversation[copies..] {
            let key = (entry.index, time_of(entry));
            seen.entry(key).or_default().push(entry);
            kept.push(*entry);
        }
    }
    kept
}

/// Times that keep each conversation in its own order, and a short reply beside what it answers.
fn ordering_times(entries: &[&TimelineEntry]) -> Vec<Timestamp> {
    let mut times = Vec::from_iter(entries.iter().map(|entry| time_of(entry)));
    for at in 1..entries.len() {
        let (before, entry) = (entries[at - 1], entries[at]);
        if before.conversation != entry.conversation {
            continue;
        }
        times[at] = times[at].max(times[at - 1]);
        if before.entry.source() == Source::Assistant && entry.entry.text_len() <= SHORT_REPLY_BYTES
        {
            times[at - 1] = times[at];
        }
    }
    times
}
