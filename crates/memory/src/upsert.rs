//! Storing one statement. Code merges only equal text; the caller or a model decides all else.

use ctxmem_message::{Message, Role};
use ctxmem_recall::Searchable;
use ctxmem_store::Error::NoSuchConversation;
use ctxmem_store::{Action, Event, Filter, Memory, MemoryId, Metadata, Scope};
use jiff::Timestamp;

use crate::statement::{Statement, is_equal};
use crate::{Decision, Error, LongTermMemory, Verdict};

/// How many of the best matches are compared with a statement. A copy is always the best.
const MAX_COMPARED: usize = 24;
/// A memory that is repeated more often keeps its first and its latest sources and events.
const MAX_RECORDS: usize = 200;

impl LongTermMemory {
    /// Adds a statement, merges it into a memory, or ignores it. Call it inside a transaction, so
    /// that nothing is stored from what another process has just deleted.
    pub(crate) async fn keep(&self, statement: Statement) -> Result<Decision, Error> {
        let ignore = |why: &str| Ok(Decision::ignore(&statement.text, why));
        if let Some(why) = self.why_stale(&statement).await? {
            return ignore(why);
        }
        self.clear_expired().await?;

        let copies = self.copies(&statement).await?;
        if let Some(memory) = copies.iter().find(|memory| statement.is_source_of(memory)) {
            return ignore(&format!("already learned as memory {}", memory.id));
        }
        let replaced = self.current_among(&statement.replaces).await?;
        if let Some(newer) = replaced.iter().find(|old| statement.is_older_than(old)) {
            return ignore(&format!("memory {} says otherwise, and is newer", newer.id));
        }
        let is_same = |memory: &&Memory| {
            memory.superseded_by.is_none() && is_equal(&memory.text, &statement.text)
        };
        let repeated = self.current_among(&statement.repeats).await?;
        // Scopes order from the widest to the narrowest.
        let mut known = repeated.iter().chain(copies.iter().filter(is_same));
        let into = known.find_map(|memory| {
            let metadata = memory.metadata.union(&statement.metadata)?;
            (memory.scope <= statement.scope).then_some((memory, metadata))
        });
        if let Some((into, metadata)) = into.filter(|_| replaced.is_empty()) {
            return self.merge(&statement, into, metadata).await;
        }
        let has_ended = |memory: &&Memory| {
            !is_same(memory) && !statement.is_later_than(memory.held_until.unwrap_or(memory.said))
        };
        let is_given_now = statement.given.is_some() && statement.said.is_some();
        if let Some(memory) = copies.iter().find(has_ended).filter(|_| !is_given_now) {
            let id = memory.id;
            return ignore(&format!("memory {id} said this, and was replaced since"));
        }
        self.insert(&statement, &replaced).await
    }

    async fn why_stale(&self, statement: &Statement) -> Result<Option<&'static str>, Error> {
        if self.source_is_gone(statement).await? {
            return Ok(Some("the message that said it is no longer stored"));
        }
        if statement.expires.is_some_and(|at| at <= self.now()) {
            return Ok(Some("it was true only for a time, which has passed"));
        }
        let said = statement.said.unwrap_or(Timestamp::MIN);
        for text in [statement.passage(), &statement.text] {
            if statement.given.is_none() && self.forgotten_since(text, said).await? {
                return Ok(Some(
                    "it was forgotten, and this message is not newer than that",
                ));
            }
        }
        Ok(None)
    }

    async fn insert(&self, statement: &Statement, replaced: &[Memory]) -> Result<Decision, Error> {
        let mut memory = statement.to_memory(self.now());
        for old in replaced {
            memory.pinned |= old.pinned;
            // Its successor has to be seen wherever the old one was.
            memory.scope = memory.scope.min(old.scope.clone());
            if memory.metadata.is_empty() {
                memory.metadata = old.metadata.clone();
            }
        }
        let replaced: Vec<MemoryId> = replaced.iter().map(|old| old.id).collect();
        let stored = Decision {
            verdict: if replaced.is_empty() {
                Verdict::Add
            } else {
                Verdict::Supersede
            },
            memory: Some(self.memories.insert(memory, &replaced).await?),
            replaced,
            ..Decision::ignore(&statement.text, &statement.why)
        };
        self.make_room(stored, statement.given.is_some()).await
    }

    /// The memories, superseded ones too, that the same speaker has put in the same words.
    async fn copies(&self, statement: &Statement) -> Result<Vec<Memory>, Error> {
        let (conversation, project) = match &statement.scope {
            Scope::Conversation(name) => (Some(name.as_str()), None),
            Scope::Project(name) => (None, Some(name.as_str())),
            _ => (None, None),
        };
        let current = Filter::at(self.now()).visible_from(conversation, project);
        let mut copies = Vec::new();
        for filter in [current.clone(), current.with_history()] {
            // A note such as "*" has no words to find its copy by.
            let (memories, text) = (&self.memories, &statement.text);
            let found = match statement.given {
                Some(_) => memories.search(text, &filter, MAX_COMPARED).await?,
                None => memories.search_indexed(text, &filter, MAX_COMPARED).await?,
            };
            copies.extend(found.into_iter().map(|hit| hit.memory));
        }
        copies.retain(|memory| {
            let is_copy = |text: &str| {
                is_equal(text, &statement.text)
                    || statement.is_source_of(memory) && is_equal(text, statement.passage())
            };
            memory.speaker == statement.speaker && memory.wordings().any(is_copy)
        });
        Ok(copies)
    }

    async fn current_among(&self, ids: &[MemoryId]) -> Result<Vec<Memory>, Error> {
        let mut found = Vec::new();
        for &id in ids {
            found.extend(self.find(id).await?);
        }
        found.retain(|memory| memory.superseded_by.is_none());
        Ok(found)
    }

    async fn merge(
        &self,
        statement: &Statement,
        into: &Memory,
        metadata: Metadata,
    ) -> Result<Decision, Error> {
        let (mut memory, now) = (into.clone(), self.now());
        let why = if statement.repeats.contains(&into.id) {
            statement.why.as_str()
        } else {
            "it is already known"
        };
        if statement.is_source_of(into) {
            let why = format!("already learned as memory {}", into.id);
            return Ok(Decision::ignore(&statement.text, why));
        }
        if statement.said.is_some() {
            memory.said = memory.said.max(statement.time(now));
            memory.held_from = memory.held_from.min(Some(statement.time(now)));
        }
        memory.metadata = metadata;
        memory.pinned |= statement.pinned;
        memory.importance = memory.importance.max(statement.importance);
        memory.expires = memory.expires.zip(statement.expires).map(|(a, b)| a.max(b));
        if let Some(given) = statement.given {
            memory.expires = statement.expires;
            if given.kind {
                memory.kind = statement.kind;
            }
            if given.importance {
                memory.importance = statement.importance;
            }
        }
        // A memory with sources is deleted with them, unless its history marks a wording as given.
        let given = match statement.source {
            Some(_) => memory.given_text(),
            None if memory.sources.is_empty() => None,
            None => Some(statement.text.as_str()),
        };
        if let Some(text) = given.map(str::to_owned) {
            memory.mark_given(text, now);
        }
        memory.sources.extend(statement.source.clone());
        // Forgetting finds a passage by its words, so each wording is kept.
        let mut merged = Event::new(now, Action::Merged, why);
        if memory
            .wordings()
            .all(|known| !is_equal(known, statement.passage()))
        {
            merged.text = Some(statement.passage().to_owned());
        }
        if memory != *into || merged.text.is_some() {
            memory.history.push(merged);
            thin_out(&mut memory.sources);
            thin_out(&mut memory.history);
            (memory.updated, memory.last_used) = (now, now);
            self.memories.update(&memory).await?;
        }
        Ok(Decision {
            verdict: Verdict::Merge,
            memory: Some(memory),
            ..Decision::ignore(&statement.text, why)
        })
    }

    async fn source_is_gone(&self, statement: &Statement) -> Result<bool, Error> {
        let Some(source) = &statement.source else {
            return Ok(false);
        };
        let conversation = match self.user.open(&source.conversation).await {
            Err(NoSuchConversation(_)) => return Ok(true),
            opened => opened?,
        };
        let index = source.message;
        let stored = conversation.messages(index..index.saturating_add(1));
        let says_it = |message: &Message| {
            message.role() == Role::User
                && Searchable::of(message).text().contains(statement.passage())
        };
        Ok(!stored.await?.iter().any(says_it))
    }
}

fn thin_out<T>(records: &mut Vec<T>) {
    let excess = records.len().saturating_sub(MAX_RECORDS);
    if excess > 0 {
        records.drain(MAX_RECORDS / 2..MAX_RECORDS / 2 + excess);
    }
}
