//! The record of one memory.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::limits::{self, MEMORY_BYTES, MEMORY_RECORDS};
use crate::{Action, Error, Kind, MemoryId, Metadata, Result, Scope, names};

/// Something worth knowing beyond the message that said it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Memory {
    /// Given by the store. It is 0 until then.
    pub id: MemoryId,
    /// What is remembered.
    pub text: String,
    /// What sort of thing it is.
    pub kind: Kind,
    /// Where it applies.
    pub scope: Scope,
    /// A label such as "home", which only memories from schema 1 have.
    pub subject: Option<String>,
    /// The name on the message that said it.
    #[serde(default)]
    pub speaker: Option<String>,
    /// The caller's own fields.
    #[serde(default)]
    pub metadata: Metadata,
    /// How much it matters, by custom from 0 to 1.
    pub importance: f32,
    /// Whether it stays under any capacity limit.
    pub pinned: bool,
    /// Where it was said.
    pub sources: Vec<Source>,
    /// When it was last said.
    pub said: Timestamp,
    /// When it began to hold. The store fills in when it was first said.
    #[serde(default)]
    pub held_from: Option<Timestamp>,
    /// When it stopped holding, if it is superseded. The store fills in when its successor began.
    #[serde(default)]
    pub held_until: Option<Timestamp>,
    /// When it was stored.
    pub created: Timestamp,
    /// When it last changed.
    pub updated: Timestamp,
    /// When it was last served, or else stored.
    pub last_used: Timestamp,
    /// How often it has been served.
    pub uses: u32,
    /// From this time on it is not current.
    pub expires: Option<Timestamp>,
    /// What replaced it. That memory may have been forgotten since.
    pub superseded_by: Option<MemoryId>,
    /// What has happened to it, oldest first.
    pub history: Vec<Event>,
}

impl Memory {
    /// An unpinned memory with user scope, importance 0.5 and no history, said `now`.
    pub fn new(text: impl Into<String>, kind: Kind, now: Timestamp) -> Self {
        Self {
            id: MemoryId::default(),
            text: text.into(),
            kind,
            scope: Scope::User,
            subject: None,
            speaker: None,
            metadata: Metadata::default(),
            importance: 0.5,
            pinned: false,
            sources: Vec::new(),
            said: now,
            held_from: None,
            held_until: None,
            created: now,
            updated: now,
            last_used: now,
            uses: 0,
            expires: None,
            superseded_by: None,
            history: Vec::new(),
        }
    }

    /// Its text, and then every other wording in its history.
    pub fn wordings(&self) -> impl Iterator<Item = &str> {
        let earlier = self
            .history
            .iter()
            .filter_map(|event| event.text.as_deref());
        std::iter::once(self.text.as_str()).chain(earlier)
    }

    pub(crate) fn check(&self) -> Result<()> {
        limits::check_bytes("a memory", self.text.len(), MEMORY_BYTES)?;
        if self.text.trim().is_empty() {
            return Err(Error::invalid("a memory", "has no text"));
        }
        if !self.importance.is_finite() {
            return Err(Error::invalid(
                "a memory's importance",
                "must be a finite number",
            ));
        }
        self.scope.check()?;
        names::checked_if_given("a memory's subject", self.subject.as_deref())?;
        limits::check("a memory", self.sources.len(), MEMORY_RECORDS, "sources")?;
        limits::check("a memory", self.history.len(), MEMORY_RECORDS, "events")?;
        let is_possible = |source: &Source| {
            let span = &source.span;
            span.start <= span.end && u32::try_from(span.end.max(source.message)).is_ok()
        };
        if !self.sources.iter().all(is_possible) {
            return Err(Error::invalid(
                "a memory's source",
                "is not within any message",
            ));
        }
        for event in &self.history {
            for text in event.text.iter().chain([&event.why]) {
                limits::check_bytes("an event in a memory's history", text.len(), MEMORY_BYTES)?;
            }
        }
        Ok(())
    }
}

/// The passage that a memory came from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Source {
    /// The conversation's name.
    pub conversation: String,
    /// The message's index there.
    pub message: usize,
    /// The passage, in bytes of the message's text.
    pub span: Range<usize>,
}

impl Source {
    /// A passage of a message.
    pub fn new(conversation: impl Into<String>, message: usize, span: Range<usize>) -> Self {
        Self {
            conversation: conversation.into(),
            message,
            span,
        }
    }
}

/// One step in the history of a memory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event {
    /// When it happened.
    pub at: Timestamp,
    /// What happened.
    pub action: Action,
    /// The reason, for people.
    pub why: String,
    /// A wording that goes with it, such as the text before an edit.
    pub text: Option<String>,
}

impl Event {
    /// An event with no text.
    pub fn new(at: Timestamp, action: Action, why: impl Into<String>) -> Self {
        Self {
            at,
            action,
            why: why.into(),
            text: None,
        }
    }

    /// Adds the wording that goes with it.
    #[must_use]
    pub fn with_text(mut self, text: impl Into<String>) -> Self {
        self.text = Some(text.into());
        self
    }
}

/// A memory that a search found.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Scored {
    /// The memory.
    pub memory: Memory,
    /// Higher is better. Scores compare only within one search.
    pub score: f32,
}

/// How many memories a user has.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MemoryStats {
    /// Neither superseded nor expired.
    pub current: usize,
    /// Replaced by another.
    pub superseded: usize,
    /// Expired, and not superseded.
    pub expired: usize,
    /// Current and pinned.
    pub pinned: usize,
    /// The current ones of each kind that has any.
    pub by_kind: BTreeMap<Kind, usize>,
    /// Messages that wait for a model to learn from them.
    pub waiting: usize,
    /// Tombstones left by forgetting.
    pub tombstones: usize,
}
