//! What each tool does, and what it tells the model.

use ctxmem_context::StatePart;
use ctxmem_engine::memory::{Memory, MemoryId, Note, Order, Scope};
use ctxmem_engine::{Portion, Reference, put_aside};
use ctxmem_store::{ArtifactInfo, Conversation};

use super::Workspace;
use super::arguments::{Expand, Forget, PutAside, Recall, Remember, SearchHistory, UpdateState};
use crate::failure::{Code, Failure, Outcome};
use crate::lease;

const USUAL_ITEMS: u32 = 10;
const MOST_ITEMS: u32 = 50;
const QUOTED_TOKENS: usize = 1_500;
const MOST_TOKENS: usize = 8_000;
/// Of each thing that was put aside, a search shows so many lines.
const LINES_OF_EACH: usize = 3;

impl Workspace {
    pub(super) async fn remember(&self, asked: Remember) -> Outcome<String> {
        let scope = match given(&asked.scope) {
            None | Some("project") => Scope::Project(self.project.clone()),
            Some("user") => Scope::User,
            Some(other) => {
                return Err(Failure::invalid(format_args!(
                    "the scope is project or user, not {other:?}"
                )));
            }
        };
        let kind = given(&asked.kind).map(str::parse).transpose()?;
        let mut note = Note::new(asked.text)
            .scope(scope)
            .pinned(asked.pinned == Some(true));
        // Models fill optional numbers with 0, which no memory has.
        if let Some(id) = asked.replaces.filter(|&id| id > 0) {
            note = note.replaces(MemoryId::new(id));
        }
        let decision = self
            .memory
            .add(kind.into_iter().fold(note, Note::kind))
            .await?;
        Ok(decision.to_string())
    }

    pub(super) async fn recall(&self, asked: Recall) -> Outcome<String> {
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

    pub(super) async fn forget(&self, asked: Forget) -> Outcome<String> {
        let forgotten = self
            .memory
            .forget(MemoryId::new(asked.id), asked.purge == Some(true))
            .await?;
        let mut told = format!(
            "Forgot memory {}. Stored messages that held it: {}.",
            asked.id,
            forgotten.messages.len()
        );
        if !forgotten.remaining.is_empty() {
            told += "\nThese stored passages may still hold it. Show them to the user, who can \
                     erase one with `ctxmem conv erase HANDLE`, or a text everywhere with \
                     `ctxmem conv erase --text TEXT`:";
            told.extend(
                forgotten
                    .remaining
                    .iter()
                    .map(|passage| format!("\n{passage}")),
            );
        }
        if forgotten.more_remaining > 0 {
            told += &format!("\nand {} more", forgotten.more_remaining);
        }
        Ok(told)
    }

    pub(super) async fn search_history(&self, asked: SearchHistory) -> Outcome<String> {
        let (within, limit, mut lines) =
            (given(&asked.conversation), items(asked.limit), Vec::new());
        if let Some(own) = self
            .conversation()
            .await?
            .filter(|own| within.is_none_or(|name| name == own.name()))
        {
            lines = self
                .search_aside(&own, &asked.query, limit.div_ceil(2))
                .await?;
        }
        let search = self.agent.engine().search();
        for found in search
            .conversations_for_model(&self.user, None, within, &asked.query, limit)
            .await?
        {
            let date = found
                .message
                .local_time()
                .map(|time| format!("{} ", time.date()));
            let (handle, role) = (Reference::of_found(&found), found.message.role());
            lines.push(format!(
                "[{handle}] {}{role}: {}",
                date.unwrap_or_default(),
                one_line(&found.text)
            ));
        }
        Ok(lines_or(
            lines.into_iter().take(limit),
            "Nothing was found. Try other words.",
        ))
    }

    async fn search_aside(
        &self,
        own: &Conversation,
        query: &str,
        limit: usize,
    ) -> Outcome<Vec<String>> {
        let (matching, mut lines) = (Portion::Matching(query.to_owned()), Vec::new());
        for info in own.artifacts().await?.iter().rev() {
            let handle = Reference::of_artifact(info);
            let reading = handle.read(&self.user, own, &matching).await?;
            let matches = reading.text.lines().take(LINES_OF_EACH);
            lines.extend(
                matches.map(|line| format!("[{handle}] {}, line {}", info.name, line.trim_start())),
            );
            if lines.len() >= limit {
                break;
            }
        }
        lines.truncate(limit);
        Ok(lines)
    }

    pub(super) async fn expand(&self, asked: Expand) -> Outcome<String> {
        let reference: Reference = asked.handle.parse()?;
        let portion = Portion::chosen(asked.lines.as_deref(), asked.search.as_deref())?;
        reference.check_is_users(&self.user).await?;
        let conversation = match reference.conversation() {
            Some(name) => self.user.open(name).await?,
            None => self.conversation().await?.ok_or_else(|| {
                Code::NotFound
                    .because("nothing was put aside here, and a message's handle starts with NAME/")
            })?,
        };
        let reading = reference.read(&self.user, &conversation, &portion).await?;
        Ok(reading.for_model(MOST_TOKENS, self.agent.settings().counter()))
    }

    pub(super) async fn put_aside(&self, asked: PutAside) -> Outcome<String> {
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

    pub(super) async fn get_state(&self) -> Outcome<String> {
        let state = self.state_text().await?;
        Ok(state.unwrap_or_else(|| "The working state is empty.".into()))
    }

    /// The working state, and a line for each of the newest things that were put aside.
    pub(super) async fn state_text(&self) -> Result<Option<String>, ctxmem_store::Error> {
        let Some(own) = self.conversation().await? else {
            return Ok(None);
        };
        let (mut text, aside) = (
            own.info().await?.state.trim_end().to_owned(),
            own.artifacts().await?,
        );
        if !aside.is_empty() {
            let newest = aside.iter().rev().take(MOST_ITEMS as usize);
            text += &format!(
                "\n\n## Put aside\n{}",
                lines_or(newest.map(artifact_line), "")
            );
        }
        Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty()))
    }

    pub(super) async fn update_state(&self, asked: UpdateState) -> Outcome<String> {
        let mut session = self.session().await?;
        let conversation = session.conversation().clone();
        let update = async {
            let mut state = session.state().await?;
            for item in listed(&asked.remove) {
                let removals = StatePart::ALL
                    .iter()
                    .filter(|&&part| state.remove(part, item));
                if removals.count() == 0 {
                    return Err(Failure::invalid(format_args!(
                        "the state has no entry {item:?}, so nothing was changed"
                    )));
                }
            }
            let added = [
                (StatePart::Constraints, &asked.constraints),
                (StatePart::Findings, &asked.findings),
                (StatePart::Todo, &asked.todo),
            ];
            for (part, items) in added {
                listed(items).for_each(|item| _ = state.add(part, item));
            }
            listed(&asked.done).for_each(|item| state.finish(item));
            for (part, item) in [
                (StatePart::Goal, &asked.goal),
                (StatePart::Next, &asked.next),
            ] {
                given(item)
                    .into_iter()
                    .for_each(|item| state.set(part, item));
            }
            let notice = session.set_state(&state).await?.map(
                |_| "\n\nThe goal is a new one: remove the entries that were only for the old one.",
            );
            Ok(format!(
                "{}{}",
                state.to_string().trim_end(),
                notice.unwrap_or_default()
            ))
        };
        // Several agents may work on one project at once.
        lease::holding(&conversation, std::future::pending(), update).await
    }
}

pub(super) fn memory_line(memory: &Memory) -> String {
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

fn listed(items: &Option<Vec<String>>) -> impl Iterator<Item = &str> {
    items
        .iter()
        .flatten()
        .map(|item| item.trim())
        .filter(|item| !item.is_empty())
}

fn items(limit: Option<u32>) -> usize {
    limit.unwrap_or(USUAL_ITEMS).clamp(1, MOST_ITEMS) as usize
}

fn one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

fn lines_or(lines: impl Iterator<Item = String>, otherwise: &str) -> String {
    let lines = Vec::from_iter(lines);
    if lines.is_empty() {
        otherwise.to_owned()
    } else {
        lines.join("\n")
    }
}
