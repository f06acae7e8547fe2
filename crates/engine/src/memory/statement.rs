//! Something about to be remembered, whether a person, the rules or a model chose it.

use ctxmem_store::{Action, Event, Kind, Memory, MemoryId, Scope, Source};
use jiff::Timestamp;

use super::reading::{Claim, Part, parts_of_note};

/// The subject of a memory that fills several slots.
pub(super) const MIXED: &str = "mixed";

/// When a statement was made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Said {
    At(Timestamp),
    /// It has no date, and has only now been added to a conversation or given as a note.
    JustNow,
    Undated,
}

/// What the writer of a note set, as opposed to what was guessed.
#[derive(Debug, Clone, Copy)]
pub(super) struct Given {
    pub kind: bool,
    pub importance: bool,
}

/// What a model decided about a statement, or what a correction says of itself.
#[derive(Debug, Clone, Default)]
pub(super) struct Ruling {
    /// The memories that it was shown.
    pub offered: Vec<MemoryId>,
    pub repeats: Vec<MemoryId>,
    pub replaces: Vec<MemoryId>,
    pub why: String,
}

#[derive(Debug, Clone)]
pub(super) struct Statement {
    pub text: String,
    pub parts: Vec<Part>,
    pub kind: Kind,
    /// `None` if it belongs to a task that is not stored.
    pub scope: Option<Scope>,
    /// It says itself that it holds only in its conversation or project.
    pub is_confined: bool,
    pub importance: f32,
    pub pinned: bool,
    pub expires: Option<Timestamp>,
    pub said: Said,
    pub source: Option<Source>,
    /// The text at the source, as it was heard.
    pub passage: String,
    /// The user's own words, where `text` is a model's or a corrected one.
    pub quote: Option<String>,
    /// Set if it was given on purpose.
    pub given: Option<Given>,
    pub ruling: Option<Ruling>,
}

impl Statement {
    pub(super) fn new(text: String, parts: Vec<Part>, said: Said) -> Self {
        Self {
            text,
            parts,
            kind: Kind::Fact,
            scope: Some(Scope::User),
            is_confined: false,
            importance: 0.5,
            pinned: false,
            expires: None,
            said,
            source: None,
            passage: String::new(),
            quote: None,
            given: None,
            ruling: None,
        }
    }

    pub(super) fn time(&self, now: Timestamp) -> Timestamp {
        match self.said {
            // A wrong clock must not put a statement beyond all correction.
            Said::At(time) => time.min(now),
            Said::JustNow | Said::Undated => now,
        }
    }

    /// Whether all that it does is allow something.
    pub(super) fn only_permits(&self) -> bool {
        self.parts.iter().all(Part::permits)
    }

    pub(super) fn to_memory(&self, scope: Scope, why: &str, now: Timestamp) -> Memory {
        let mut memory = Memory::new(&self.text, self.kind, now);
        memory.scope = scope;
        memory.subject = subject(&self.parts);
        (memory.importance, memory.pinned) = (self.importance, self.pinned);
        (memory.said, memory.expires) = (self.time(now), self.expires);
        memory.sources.extend(self.source.clone());
        let added = Event::new(now, Action::Added, why);
        memory.history = vec![self.quote.iter().fold(added, Event::with_text)];
        memory
    }
}

pub(super) fn subject(parts: &[Part]) -> Option<String> {
    let mut subjects = parts.iter().filter_map(Part::claim).map(Claim::subject);
    let first = subjects.next()?;
    Some(match subjects.all(|other| other == first) {
        true => first,
        false => MIXED.to_owned(),
    })
}

/// `memory` with another text, and no record of the old one.
pub(super) fn reworded(mut memory: Memory, text: String) -> Memory {
    memory.subject = subject(&parts_of_note(&text));
    memory.text = text;
    memory
}

/// Every way in which a memory has been put.
pub(super) fn wordings(memory: &Memory) -> impl Iterator<Item = &str> {
    let earlier = memory
        .history
        .iter()
        .filter_map(|event| event.text.as_deref());
    [memory.text.as_str()].into_iter().chain(earlier)
}
