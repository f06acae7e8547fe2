//! What each tool does, and what it tells the model.

use ctxmem_engine::memory::{Memory, MemoryId, Note, Order, Scope};
use ctxmem_engine::tools::{ExpandArguments, Lookup, StateUpdate, proxied_conversation};
use ctxmem_engine::{Reference, put_aside, with_lease};
use ctxmem_store::{ArtifactInfo, Conversation};
use ctxmem_text::one_line;

use crate::arguments::{Forget, PutAside, Recall, Remember, SearchHistory};
use crate::{Error, Workspace};

const DEFAULT_ITEMS: u32 = 10;
const MAX_ITEMS: u32 = 50;
const QUOTED_TOKENS: usize = 1_500;

impl Workspace {
    pub(crate) async fn remember(&self, asked: Remember) -> Result<String, Error> {
        let scope = match given(&asked.scope).map(str::to_lowercase).as_deref() {
            None | Some("project") => Scope::Project(self.project.clone()),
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
            note = note.replaces(MemoryId::new(id));
        }
        if let Some(kind) = given(&asked.kind) {
            note = note.kind(kind.parse()?);
        }
        Ok(self.memory.add(note).await?.to_string())
    }

    pub(crate) async fn recall(&self, asked: Recall) -> Result<String, Error> {
        let (visible, limit) = (self.memory.visible_from(&self.place()), items(asked.limit));
        let mut memories = self
            .memory
            .list(&visible.clone().pinned(true), Order::Newest, 0, limit)
            .await?;
        let (others, mut quotes) = (visible.pinned(false), None);
        match given(&asked.query) {
            None => memories.extend(
                self.memory
                    .list(&others, Order::MostImportant, 0, limit - memories.len())
                    .await?,
            ),
            Some(query) => {
                // The pins leave the matches half of the list.
                let room = limit - memories.len().min(limit / 2);
                let found = self.memory.search(query, &others, room).await?;
                let ids: Vec<_> = found.iter().map(|found| found.memory.id).collect();
                self.memory.mark_used(&ids).await?;
                memories.splice(..0, found.into_iter().map(|found| found.memory));
                memories.truncate(limit);

                let past = self.memory.recollect(&self.place(), query).await?.past;
                let settings = self.agent.settings().clone().with_budget(QUOTED_TOKENS);
                let block = past.without_memories().block(&settings);
                quotes = (!block.past_quotes.is_empty()).then_some(block.text);
            }
        }
        Ok(lines_or(
            memories.iter().map(memory_line).chain(quotes),
            "Nothing is remembered about that.",
        ))
    }

    pub(crate) async fn forget(&self, asked: Forget) -> Result<String, Error> {
        let forgotten = self
            .memory
            .forget(MemoryId::new(asked.id), asked.purge == Some(true))
            .await?;
        let mut text = format!(
            "Forgot memory {}. Stored messages that held it: {}.",
            asked.id,
            forgotten.changed.messages.len()
        );
        if !forgotten.remaining.is_empty() {
            text += "\nThese stored passages may still hold it. Show them to the user, who can \
                     erase one with `ctxmem conv erase HANDLE`, or a text everywhere with \
                     `ctxmem conv erase --text TEXT`:";
            text.extend(
                forgotten
                    .remaining
                    .iter()
                    .map(|passage| format!("\n{passage}")),
            );
        }
        if forgotten.more_remaining > 0 {
            text += &format!("\nand {} more", forgotten.more_remaining);
        }
        Ok(text)
    }

    pub(crate) async fn search_history(&self, asked: SearchHistory) -> Result<String, Error> {
        let (within, limit) = (given(&asked.conversation), items(asked.limit));
        let own = self.conversation().await?;
        let own = own.filter(|own| within.is_none_or(|name| name == own.name()));
        let (query, aside) = (&asked.query, self.lookup(own.as_ref()));
        let mut found = aside.search_artifacts(query, limit.div_ceil(2)).await?;
        // With no conversation of its own, the lookup names one in every handle.
        let all = self.lookup(None);
        found.extend(all.search_messages(query, within, limit).await?);
        let lines = found.iter().take(limit).map(ToString::to_string);
        Ok(lines_or(lines, Lookup::NOTHING_FOUND))
    }

    pub(crate) async fn expand(&self, asked: ExpandArguments) -> Result<String, Error> {
        let own = match proxied_conversation(&self.user, &self.project, &asked).await? {
            None => self.conversation().await?,
            found => found,
        };
        let lookup = self.lookup(own.as_ref());
        Ok(lookup.expand(&asked, Lookup::MAX_TOKENS).await?)
    }

    fn lookup<'a>(&'a self, own: Option<&'a Conversation>) -> Lookup<'a> {
        let (engine, settings) = (self.agent.engine(), self.agent.settings());
        Lookup::new(&self.user, own, engine.search(), settings.counter())
    }

    pub(crate) async fn put_aside(&self, asked: PutAside) -> Result<String, Error> {
        let session = self.session().await?;
        let info = put_aside(
            session.conversation(),
            &asked.name,
            given(&asked.description),
            &asked.content,
        )
        .await?;
        Ok(artifact_line(&info))
    }

    pub(crate) async fn get_state(&self) -> Result<String, Error> {
        let state = self.state_text().await?;
        Ok(state.unwrap_or_else(|| "The working state is empty.".into()))
    }

    /// The working state, and a line for each of the newest things that were put aside.
    pub(crate) async fn state_text(&self) -> Result<Option<String>, ctxmem_store::Error> {
        let Some(own) = self.conversation().await? else {
            return Ok(None);
        };
        let mut text = own.info().await?.state.trim_end().to_owned();
        let aside = own.artifacts().await?;
        if !aside.is_empty() {
            let newest = aside.iter().rev().take(MAX_ITEMS as usize);
            text += &format!(
                "\n\n## Put aside\n{}",
                lines_or(newest.map(artifact_line), "")
            );
        }
        Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty()))
    }

    pub(crate) async fn update_state(&self, asked: StateUpdate) -> Result<String, Error> {
        let mut session = self.session().await?;
        let conversation = session.conversation().clone();
        let update = async {
            let mut state = session.state().await?;
            asked.apply(&mut state)?;
            let mut text = state.to_string().trim_end().to_owned();
            if session.set_state(&state).await?.is_some() {
                text +=
                    "\n\nThe goal is a new one: remove the entries that were only for the old one.";
            }
            Ok(text)
        };
        // Several agents may work on one project at once.
        with_lease(&conversation, std::future::pending(), update).await
    }
}

pub(crate) fn memory_line(memory: &Memory) -> String {
    let Memory {
        id,
        kind,
        said,
        text,
        ..
    } = memory;
    format!("{id} ({kind}, {}) {}", said.strftime("%F"), one_line(text))
}

fn artifact_line(info: &ArtifactInfo) -> String {
    let (handle, description) = (Reference::of_artifact(info), one_line(&info.description));
    format!(
        "[{handle}] {}: {description} (lines: {})",
        info.name, info.lines
    )
}

/// Models fill optional fields with empty strings.
fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref()
        .map(str::trim)
        .filter(|text| !text.is_empty())
}

fn items(limit: Option<u32>) -> usize {
    limit.unwrap_or(DEFAULT_ITEMS).clamp(1, MAX_ITEMS) as usize
}

fn lines_or(lines: impl Iterator<Item = String>, otherwise: &str) -> String {
    let lines = Vec::from_iter(lines);
    if lines.is_empty() {
        otherwise.to_owned()
    } else {
        lines.join("\n")
    }
}
