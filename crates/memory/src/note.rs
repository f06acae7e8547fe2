//! Text that is given to be remembered.

use ctxmem_store::{Kind, Memory, MemoryId, Metadata, Order, Scope};
use jiff::Timestamp;

use crate::learning::kind_of;
use crate::statement::{Given, Statement, check_text};
use crate::{Decision, Error, LongTermMemory, parse_expiry};

/// High, since what someone wrote down on purpose matters more than what was learned.
const IMPORTANCE: f32 = 0.9;

/// Something to remember on purpose.
#[derive(Debug, Clone, PartialEq)]
pub struct Note {
    text: String,
    kind: Option<Kind>,
    scope: Scope,
    pinned: bool,
    importance: Option<f32>,
    expires: Option<Timestamp>,
    metadata: Metadata,
    replaces: Vec<MemoryId>,
}

impl Note {
    /// An unpinned note with user scope that does not expire. Its kind is guessed.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into().trim().to_owned(),
            kind: None,
            scope: Scope::User,
            pinned: false,
            importance: None,
            expires: None,
            metadata: Metadata::default(),
            replaces: Vec::new(),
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

    /// As [`expires`](Self::expires), with `never` or what [`parse_expiry`] reads.
    pub fn expires_as(self, when: &str, now: Timestamp) -> Result<Self, Error> {
        let is_never = when.trim().eq_ignore_ascii_case("never");
        let expires = (!is_never).then(|| parse_expiry(when, now)).transpose()?;
        Ok(Self { expires, ..self })
    }

    /// Gives it the caller's own fields, by which memories can be filtered.
    #[must_use]
    pub fn metadata(self, metadata: Metadata) -> Self {
        Self { metadata, ..self }
    }

    /// Says that it takes the place of this memory, which becomes its history.
    #[must_use]
    pub fn replaces(mut self, id: MemoryId) -> Self {
        self.replaces.push(id);
        self
    }

    pub(super) fn into_statement(self, said: Option<Timestamp>) -> Result<Statement, Error> {
        check_text(&self.text)?;
        if let Some(given) = self.importance.filter(|n| !(0.0..=1.0).contains(n)) {
            return Err(Error::input(format!(
                "a memory's importance is from 0 to 1, not {given}"
            )));
        }
        let kind = self.kind.unwrap_or_else(|| kind_of(&self.text));
        Ok(Statement {
            importance: self.importance.unwrap_or(IMPORTANCE),
            pinned: self.pinned,
            expires: self.expires,
            metadata: self.metadata,
            replaces: self.replaces,
            said,
            given: Some(Given {
                kind: self.kind.is_some(),
                importance: self.importance.is_some(),
            }),
            ..Statement::new(&self.text, kind, self.scope, "given on purpose")
        })
    }
}

impl LongTermMemory {
    /// Makes these texts, each with its metadata, the only memories of `scope`, all at once. This is
    /// for callers who key their own data: nothing is merged or evicted, and what was there goes
    /// with no history and no tombstone.
    pub async fn set_notes(
        &self,
        scope: Scope,
        notes: Vec<(String, Metadata)>,
    ) -> Result<(), Error> {
        if scope == Scope::User {
            return Err(Error::input(
                "notes are set for a project or a conversation, not for all that is known of the user",
            ));
        }
        let (write, inside) = self.begin().await?;
        let all = self.current().with_history().scope(scope.clone());
        let old = inside.list(&all, Order::Oldest, 0, usize::MAX).await?;
        if !old.is_empty() {
            let ids = Vec::from_iter(old.iter().map(|memory| memory.id));
            inside.memories.remove(&ids).await?;
        }
        for (text, metadata) in notes {
            let mut memory = Memory::new(text, Kind::Fact, self.now());
            (memory.scope, memory.metadata) = (scope.clone(), metadata);
            inside.memories.insert(memory, &[]).await?;
        }
        write.commit().await
    }

    /// Remembers a note in its own words, even if it was once forgotten. It merges only with equal
    /// text, and supersedes only what it [says](Note::replaces) that it replaces.
    pub async fn add(&self, note: Note) -> Result<Decision, Error> {
        if let Some(past) = note.expires.filter(|&expires| expires <= self.now()) {
            return Err(Error::input(format!("the expiry {past} is in the past")));
        }
        let (write, inside) = self.begin().await?;
        let mut statement = note.into_statement(Some(self.now()))?;
        for &id in &statement.replaces {
            let old = inside.memories.get(id).await?;
            if let Some(successor) = old.superseded_by {
                return Err(Error::input(format!(
                    "memory {id} was superseded by memory {successor}: replace that one"
                )));
            }
            statement.said = statement.said.max(Some(old.said));
        }
        let decision = inside.keep(statement).await?;
        write.commit().await?;
        Ok(decision)
    }
}
