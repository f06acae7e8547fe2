//! A candidate for a memory, and how it compares with the stored ones.

use std::ops::Range;

use ctxmem_store::limits::MEMORY_BYTES;
use ctxmem_store::{Action, Event, Kind, Memory, MemoryId, Metadata, Scope, Source};
use ctxmem_text::{fold_forms, one_line};
use jiff::Timestamp;

use crate::Error;

/// Something about to be remembered, whether a person, the scorer or a model chose it.
#[derive(Debug, Clone)]
pub(crate) struct Statement {
    pub text: String,
    pub speaker: Option<String>,
    pub kind: Kind,
    pub scope: Scope,
    pub importance: f32,
    pub pinned: bool,
    pub metadata: Metadata,
    /// When it was said, if that is known.
    pub said: Option<Timestamp>,
    pub held_from: Option<Timestamp>,
    pub expires: Option<Timestamp>,
    pub source: Option<Source>,
    /// The user's own words, where `text` is a model's.
    pub quote: Option<String>,
    /// Set if it was given on purpose.
    pub given: Option<Given>,
    /// The memories that the caller or a model says it repeats, and replaces.
    pub repeats: Vec<MemoryId>,
    pub replaces: Vec<MemoryId>,
    pub why: String,
}

/// Which fields the writer of a note set, as opposed to those that were guessed.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Given {
    pub kind: bool,
    pub importance: bool,
}

impl Statement {
    pub(crate) fn new(text: &str, kind: Kind, scope: Scope, why: impl Into<String>) -> Self {
        Self {
            text: text.to_owned(),
            speaker: None,
            kind,
            scope,
            importance: 0.5,
            pinned: false,
            metadata: Metadata::default(),
            said: None,
            held_from: None,
            expires: None,
            source: None,
            quote: None,
            given: None,
            repeats: Vec::new(),
            replaces: Vec::new(),
            why: why.into(),
        }
    }

    /// When it was said, but never after `now`: nothing could supersede a statement from the
    /// future.
    pub(crate) fn time(&self, now: Timestamp) -> Timestamp {
        self.said.map_or(now, |time| time.min(now))
    }

    pub(crate) fn passage(&self) -> &str {
        self.quote.as_deref().unwrap_or(&self.text)
    }

    pub(crate) fn is_source_of(&self, memory: &Memory) -> bool {
        self.source.as_ref().is_some_and(|new| {
            memory.sources.iter().any(|old| {
                (&old.conversation, old.message) == (&new.conversation, new.message)
                    && overlap(&old.span, &new.span)
            })
        })
    }

    /// Whether it is known to have been said after `time`.
    pub(crate) fn is_later_than(&self, time: Timestamp) -> bool {
        self.said.is_some_and(|said| said > time)
    }

    pub(crate) fn is_older_than(&self, memory: &Memory) -> bool {
        let in_order = |new: &Source| {
            let mut sources = memory.sources.iter();
            let old = sources.rfind(|old| old.conversation == new.conversation)?;
            Some(new.message < old.message)
        };
        let by_date = self.said.is_some_and(|said| said < memory.said);
        self.source.as_ref().and_then(in_order).unwrap_or(by_date)
    }

    pub(crate) fn to_memory(&self, now: Timestamp) -> Memory {
        let mut memory = Memory::new(&self.text, self.kind, now);
        (memory.scope, memory.speaker) = (self.scope.clone(), self.speaker.clone());
        (memory.importance, memory.pinned) = (self.importance, self.pinned);
        (memory.said, memory.expires) = (self.time(now), self.expires);
        memory.held_from = self.held_from.or(Some(memory.said));
        memory.metadata = self.metadata.clone();
        memory.sources.extend(self.source.clone());
        let mut added = Event::new(now, Action::Added, &self.why);
        added.text = self.quote.clone();
        memory.history = vec![added];
        memory
    }
}

/// Whether two texts differ in nothing but case, width, spacing and a closing full stop.
pub(crate) fn is_equal(a: &str, b: &str) -> bool {
    let plain = |text: &str| {
        let text = one_line(&fold_forms(text)).to_lowercase();
        text.trim_end_matches(['.', '!', '。']).to_owned()
    };
    plain(a) == plain(b)
}

pub(crate) fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

pub(crate) fn check_text(text: &str) -> Result<(), Error> {
    match text.len() {
        0 => Err(Error::input("a memory needs some text")),
        1..=MEMORY_BYTES => Ok(()),
        size => Err(Error::input(format!(
            "a memory has at most {MEMORY_BYTES} bytes, and this has {size}"
        ))),
    }
}
