//! The tools that keep, find and forget memories.

use std::cmp::Reverse;

use ctxmem_context::PastPassage;
use ctxmem_engine::memory::{Memory, MemoryId, Note, Order, Passage, Place, Scope};
use ctxmem_text::one_line;

use crate::Error;
use crate::arguments::{Forget, Recall, Remember, given, items};
use crate::lasting::is_lasting;
use crate::quote::{lines_or, passage_line};
use crate::view::View;

/// Of each scope, so many memories are read for a list.
const MAX_LISTED: usize = 1_000;
/// Matches that are read for each one wanted, since some may not be shown here.
const OVERFETCH: usize = 3;

impl View<'_> {
    pub(crate) async fn remember(&self, asked: Remember) -> Result<String, Error> {
        let scope = match given(&asked.scope).map(str::to_lowercase).as_deref() {
            None | Some("project") => Scope::Project(self.workspace.project.clone()),
            Some("user") => Scope::User,
            Some(other) => {
                return Err(Error::Input(format!(
                    "the scope is project or user, not {other:?}"
                )));
            }
        };

        let mut note = Note::new(asked.text)
            .scope(scope)
            .pinned(asked.pinned == Some(true));
        // Models fill optional numbers with 0, which no memory has.
        if let Some(id) = asked.replaces.filter(|&id| id > 0) {
            note = note.replaces(self.shown(MemoryId::new(id)).await?);
        }
        if let Some(kind) = given(&asked.kind) {
            note = note.kind(kind.parse()?);
        }
        Ok(self.workspace.memory.add(note).await?.to_string())
    }

    pub(crate) async fn recall(&self, asked: Recall) -> Result<String, Error> {
        let (mut memories, limit) = (self.memories().await?, items(asked.limit));
        let mut quotes = Vec::new();
        if let Some(query) = given(&asked.query) {
            memories.retain(|memory| memory.pinned);
            // The pins leave the matches half of the list.
            let room = limit - memories.len().min(limit / 2);
            memories.splice(..0, self.matching(query, room).await?);
            let room = limit.saturating_sub(memories.len());
            quotes = self.quotes(query, &memories, room).await?;
        } else {
            // Most of what is learned from coding sessions was a passing remark.
            memories.retain(|memory| memory.scope == Scope::User || is_lasting(memory));
        }
        let lines = memories.iter().take(limit).map(memory_line);
        let lines = lines.chain(quotes.iter().map(passage_line));
        Ok(lines_or(lines, "Nothing is remembered about that."))
    }

    pub(crate) async fn forget(&self, asked: Forget) -> Result<String, Error> {
        let (id, purge) = (MemoryId::new(asked.id), asked.purge == Some(true));
        let memory = &self.workspace.memory;
        let forgotten = memory.forget(self.shown(id).await?, purge).await?;
        let held = forgotten.changed.messages.len();
        let mut text = format!("Forgot memory {id}. Stored messages that held it: {held}.");
        let (mut passages, mut more) = (String::new(), forgotten.more_remaining);
        for passage in &forgotten.remaining {
            if self.may_quote(passage).await {
                passages += &format!("\n{passage}");
            } else {
                more += 1;
            }
        }
        if !passages.is_empty() {
            text += "\nThese stored passages may still hold it. Show them to the user, who can \
                     erase one with `ctxmem conv erase HANDLE`, or a text everywhere with \
                     `ctxmem conv erase --text TEXT`:";
            text += &passages;
        }
        if more > 0 {
            text += &format!("\nPassages that may still hold it and are not shown here: {more}.");
        }
        Ok(text)
    }

    /// The memories that apply here: the pinned ones, then by importance, then the newest.
    pub(crate) async fn memories(&self) -> Result<Vec<Memory>, Error> {
        let (memory, mut all) = (&self.workspace.memory, Vec::new());
        for filter in self.filters() {
            for pinned in [true, false] {
                let filter = filter.clone().pinned(pinned);
                let listed = memory.list(&filter, Order::MostImportant, 0, MAX_LISTED);
                all.extend(listed.await?);
            }
        }
        all.retain(|memory| self.shows(memory));
        all.sort_by_key(|memory| Reverse((memory.said, memory.id)));
        all.sort_by(|a, b| (b.pinned.cmp(&a.pinned)).then(b.importance.total_cmp(&a.importance)));
        Ok(all)
    }

    /// Another project's memory is as good as none, so that a guessed number does no harm there.
    async fn shown(&self, id: MemoryId) -> Result<MemoryId, Error> {
        if self.shows(&self.workspace.memory.get(id).await?.memory) {
            Ok(id)
        } else {
            Err(ctxmem_store::Error::NoSuchMemory(id).into())
        }
    }

    async fn may_quote(&self, passage: &Passage) -> bool {
        match (&passage.conversation, passage.memory) {
            (Some(name), _) => !self.is_in_other_project(name),
            (None, Some(id)) => self.shown(id).await.is_ok(),
            (None, None) => false,
        }
    }

    async fn matching(&self, query: &str, limit: usize) -> Result<Vec<Memory>, Error> {
        let (memory, mut found) = (&self.workspace.memory, Vec::new());
        for name in &self.names {
            let filter = memory.visible_from(&Place::default().project(name));
            let filter = filter.pinned(false);
            found.extend(memory.search(query, &filter, OVERFETCH * limit).await?);
        }
        found.sort_by(|a, b| b.score.total_cmp(&a.score));
        let (mut matching, mut ids) = (Vec::new(), Vec::new());
        for found in found {
            if ids.len() < limit && self.shows(&found.memory) && !ids.contains(&found.memory.id) {
                ids.push(found.memory.id);
                matching.push(found.memory);
            }
        }
        memory.mark_used(&ids).await?;
        Ok(matching)
    }

    /// Up to `limit` passages of the project's conversations that `listed` does not say already.
    async fn quotes(
        &self,
        query: &str,
        listed: &[Memory],
        limit: usize,
    ) -> Result<Vec<PastPassage>, Error> {
        let mut quotes: Vec<PastPassage> = Vec::new();
        for name in &self.names {
            if quotes.len() == limit {
                break;
            }
            let place = Place::default().project(name).tool_work(true);
            let recalled = self.workspace.memory.recollect(&place, query).await?;
            for mut subject in recalled.past.found() {
                subject.retain(|passage| {
                    !quotes.contains(passage) && listed.iter().all(|m| m.text != passage.text)
                });
                // Where only a part fits, it is the newest, which may overrule the rest.
                let excess = (quotes.len() + subject.len()).saturating_sub(limit);
                quotes.extend(subject.drain(excess..));
            }
        }
        Ok(quotes)
    }
}

fn memory_line(memory: &Memory) -> String {
    // The kind of a learned memory is a guess.
    let label = match memory.given_text() {
        Some(_) => memory.kind.to_string(),
        None => "learned".into(),
    };
    let (id, day) = (memory.id, memory.said.strftime("%F"));
    format!("{id} ({label}, {day}) {}", one_line(&memory.text))
}
