//! Conversations, their messages and what they put aside.

use ctxmem_context::Handle;
use ctxmem_engine::{HandOff, Reference};
use ctxmem_message::{Message, Timestamp};
use ctxmem_store::{ArtifactInfo, Checkpoint, ConversationInfo, Found};
use serde::Serialize;

use super::{counted, minute, one_line};
use crate::terminal::{self, cell};

const TITLE_WIDTH: usize = 50;

pub(crate) fn line(info: &ConversationInfo) -> String {
    let (updated, title) = (minute(info.updated), cell(&info.title, TITLE_WIDTH));
    let messages = counted(info.messages, "message", "messages");
    format!(
        "{:<20}  {updated}  {messages:>15}  {}",
        info.name,
        title.trim_end()
    )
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

pub(crate) fn report_rules_left_out(hand_off: &HandOff) {
    for rule in &hand_off.rules_left_out {
        terminal::report(format_args!(
            "note: no room in the state for the rule: {rule}"
        ));
    }
}
