//! Text that is given to be remembered.

use ctxmem_store::limits::MEMORY_BYTES;
use ctxmem_store::{Kind, Scope};
use jiff::Timestamp;

use super::candidate::importance;
use super::keeping::Run;
use super::reading::{Part, parts_of_note};
use super::statement::{Given, Said, Statement};
use super::{Decision, LongTermMemory, Place};
use crate::Error;

/// What someone troubled to write down matters at least this much.
const LEAST_IMPORTANCE: f32 = 0.7;

/// Something to remember on purpose.
#[derive(Debug, Clone, PartialEq)]
pub struct Note {
    text: String,
    kind: Option<Kind>,
    scope: Scope,
    pinned: bool,
    importance: Option<f32>,
    expires: Option<Timestamp>,
}

impl Note {
    /// An unpinned note with user scope that does not expire. Its kind and importance are guessed.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into().trim().to_owned(),
            kind: None,
            scope: Scope::User,
            pinned: false,
            importance: None,
            expires: None,
        }
    }

    /// Says what sort of thing it is.
    #[must_use]
    pub fn kind(self, kind: Kind) -> Self {
        let kind = Some(kind);
        Self { kind, ..self }
    }

    /// Says where it applies.
    #[must_use]
    pub fn scope(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    /// Says whether it is in every context and safe from eviction.
    #[must_use]
    pub fn pinned(self, pinned: bool) -> Self {
        Self { pinned, ..self }
    }

    /// Says how much it matters, from 0 to 1.
    #[must_use]
    pub fn importance(self, importance: f32) -> Self {
        let importance = Some(importance);
        Self { importance, ..self }
    }

    /// Says when it stops being served.
    #[must_use]
    pub fn expires(self, expires: Timestamp) -> Self {
        let expires = Some(expires);
        Self { expires, ..self }
    }

    pub(super) fn into_statement(self, said: Said) -> Result<Statement, Error> {
        check_text(&self.text)?;
        if let Some(given) = self.importance.filter(|n| !(0.0..=1.0).contains(n)) {
            return Err(Error::memory(format!(
                "a memory's importance is from 0 to 1, not {given}"
            )));
        }
        let parts = parts_of_note(&self.text);
        let guessed = parts
            .iter()
            .map(importance)
            .fold(LEAST_IMPORTANCE, f32::max);
        let kind = self.kind.or(parts.first().map(Part::kind));
        Ok(Statement {
            kind: kind.unwrap_or(Kind::Fact),
            importance: self.importance.unwrap_or(guessed),
            pinned: self.pinned,
            expires: self.expires,
            scope: Some(self.scope),
            given: Some(Given {
                kind: self.kind.is_some(),
                importance: self.importance.is_some(),
            }),
            ..Statement::new(self.text, parts, said)
        })
    }

    pub(super) fn place(&self) -> Place {
        Place::of(&self.scope)
    }
}

pub(super) fn check_text(text: &str) -> Result<(), Error> {
    match text.len() {
        0 => Err(Error::memory("a memory needs some text")),
        1..=MEMORY_BYTES => Ok(()),
        size => Err(Error::memory(format!(
            "a memory has at most {MEMORY_BYTES} bytes, and this has {size}"
        ))),
    }
}

impl LongTermMemory {
    /// Remembers a note in its own words. It merges with a duplicate and supersedes what it
    /// replaces, but is never ignored, even if it was once forgotten.
    pub async fn add(&self, note: Note) -> Result<Decision, Error> {
        if let Some(past) = note.expires.filter(|&expires| expires <= self.now()) {
            return Err(Error::memory(format!("the expiry {past} is in the past")));
        }
        let place = note.place();
        let statement = note.into_statement(Said::JustNow)?;
        self.keep(&place, statement, &mut Run::default()).await
    }
}
