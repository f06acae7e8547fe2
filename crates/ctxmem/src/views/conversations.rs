//! Conversations, their messages and what they put aside.

use anyhow::Result;
use ctxmem_context::Handle;
use ctxmem_engine::{HandOff, Reference};
use ctxmem_message::{Message, Timestamp};
use ctxmem_store::{
    ArtifactInfo, Checkpoint, ConversationInfo, Deleted, Filter, Found, Order, Scope, Source, User,
    WentBack,
};
use serde::Serialize;

use super::{Output, counted, minute, one_line};
use crate::terminal::{self, cell};

const TITLE_WIDTH: usize = 50;
const NEWEST_MEMORIES: usize = 500;

pub(crate) fn line(info: &ConversationInfo) -> String {
    let (updated, title) = (minute(info.updated), cell(&info.title, TITLE_WIDTH));
    let messages = counted(info.messages, "message", "messages");
    format!(
        "{:<20}  {updated}  {messages:>15}  {}",
        info.name,
        title.trim_end()
    )
}

/// Says that the conversation or user `name` is gone, with its `parts` and memories.
pub(crate) fn show_deleted(
    output: Output,
    name: &str,
    parts: &str,
    deleted: &Deleted,
) -> Result<()> {
    if !deleted.erased {
        terminal::report(super::memories::NOT_YET_ERASED);
    }
    let mut done = serde_json::to_value(deleted)?;
    done["deleted"] = name.into();
    let memories = counted(deleted.memories, "memory", "memories");
    output.show(&done, |_| {
        format!("deleted {name}, with {parts} and {memories}")
    })
}

/// A message with its handle.
#[derive(Serialize)]
pub(crate) struct Shown {
    handle: Handle,
    role: &'static str,
    timestamp: Option<Timestamp>,
    pinned: bool,
    text: String,
}

impl Shown {
    pub(crate) fn all(first: usize, messages: &[Message]) -> Vec<Self> {
        let shown = |(index, message): (usize, &Message)| {
            let calls = message.tool_calls().iter();
            let calls = calls.map(|call| format!("\ncall {} {}", call.name(), call.arguments()));
            let text = calls.fold(message.text().to_owned(), |text, call| text + &call);
            Self {
                handle: Handle::of(index..index + 1, message, message),
                role: message.role().as_str(),
                timestamp: message.timestamp(),
                pinned: message.is_pinned(),
                text,
            }
        };
        (first..).zip(messages).map(shown).collect()
    }

    pub(crate) fn view(&self) -> String {
        let time = self.timestamp.map(|time| format!(", {}", minute(time)));
        let pin = if self.pinned { ", pinned" } else { "" };
        let text = self.text.trim().replace('\n', "\n  ");
        format!(
            "{} {}{}{pin}\n  {text}",
            self.handle,
            self.role,
            time.unwrap_or_default()
        )
    }
}

#[derive(Serialize)]
pub(crate) struct Match {
    conversation: String,
    handle: Handle,
    role: &'static str,
    timestamp: Option<Timestamp>,
    text: String,
    score: f32,
}

impl From<Found> for Match {
    fn from(found: Found) -> Self {
        let (index, message) = (found.index, &found.message);
        Self {
            handle: Handle::of(index..index + 1, message, message),
            role: message.role().as_str(),
            timestamp: message.timestamp(),
            conversation: found.conversation,
            text: found.text,
            score: found.score,
        }
    }
}

impl Match {
    pub(crate) fn view(&self) -> String {
        let day = self.timestamp.map(|time| time.strftime("%F ").to_string());
        let (day, text) = (day.unwrap_or_default(), one_line(&self.text));
        format!(
            "{}/{}  {day}{}: {text}",
            self.conversation, self.handle, self.role
        )
    }
}

pub(crate) fn checkpoint(checkpoint: &Checkpoint) -> String {
    let messages = counted(checkpoint.messages, "message", "messages");
    format!(
        "{:<20}  {}  after {messages}",
        checkpoint.name,
        minute(checkpoint.created)
    )
}

#[derive(Serialize)]
pub(crate) struct Aside {
    handle: Reference,
    #[serde(flatten)]
    info: ArtifactInfo,
}

impl From<ArtifactInfo> for Aside {
    fn from(info: ArtifactInfo) -> Self {
        let handle = Reference::of_artifact(&info);
        Self { handle, info }
    }
}

impl Aside {
    pub(crate) fn view(&self) -> String {
        let Self { handle, info } = self;
        let lines = counted(info.lines, "line", "lines");
        format!(
            "{handle}  {}, {lines}: {}",
            info.name,
            one_line(&info.description)
        )
    }
}

/// Says what a hand-off does not hold.
pub(crate) fn report_gaps(hand_off: &HandOff) {
    if let Some(index) = hand_off.new_task_at {
        let number = index + 1;
        terminal::report(format_args!(
            "note: a new task begins at m{number}, and the earlier one stays behind"
        ));
    }
    if hand_off.state.is_empty() {
        terminal::report("note: there is nothing to hand off");
    }
    for rule in &hand_off.rules_left_out {
        terminal::report(format_args!("note: no room in the state for: {rule}"));
    }
}

/// Going back leaves long-term memory as it is, which the user may not expect.
pub(crate) async fn report_later_memories(user: &User, went: &WentBack) -> Result<()> {
    let first_undone = went.conversation.info().await?.messages;
    let is_undone =
        |source: &Source| source.conversation == went.set_aside && source.message >= first_undone;
    let (current, memories) = (Filter::at(Timestamp::now()), user.memories());
    for memory in memories
        .list(&current, Order::Newest, 0, NEWEST_MEMORIES)
        .await?
    {
        let stays_behind = memory.scope == Scope::Conversation(went.set_aside.clone());
        if !stays_behind && memory.sources.first().is_some_and(is_undone) {
            let (id, text) = (memory.id, one_line(&memory.text));
            terminal::report(format_args!(
                "note: memory {id} was learned after the checkpoint, and stays: {text}"
            ));
        }
    }
    Ok(())
}
