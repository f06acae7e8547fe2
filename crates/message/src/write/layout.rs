//! Which messages become which entries of a request: the inverse of what the reader splits and joins.

use std::collections::HashMap;

use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::translate;
use crate::message::Placement;
use crate::wire::{self, anthropic, responses};
use crate::{Dialect, Message, Role, ToolCall};

#[derive(Clone, Debug)]
pub(super) struct Layout {
    /// The value of `system` or `instructions`.
    pub(super) prompt: Option<Value>,
    pub(super) entries: Vec<Entry>,
    /// Stands in for the entries when `input` was a string and still can be.
    pub(super) bare_input: Option<Value>,
}

#[derive(Clone, Debug)]
pub(super) enum Entry {
    /// Parsed only while it is written, so that a long history is never a tree all at once.
    Unchanged(Message),
    Built(Box<Value>),
}

impl Entry {
    fn into_json(self) -> Value {
        match self {
            Self::Unchanged(message) => message.to_json(),
            Self::Built(json) => *json,
        }
    }

    pub(super) fn json_mut(&mut self) -> Option<&mut Value> {
        if let Self::Unchanged(message) = self {
            *self = Self::Built(Box::new(message.to_json()));
        }
        match self {
            Self::Built(json) => Some(json),
            Self::Unchanged(_) => None,
        }
    }
}

impl Serialize for Entry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Unchanged(message) => message.to_json().serialize(serializer),
            Self::Built(json) => json.serialize(serializer),
        }
    }
}

/// An entry, or the compact JSON that it is known to have.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Listed<'a> {
    Entry(&'a Entry),
    Compact(&'a RawValue),
}

impl Layout {
    /// The entries to serialise. Unchanged ones need no parsing if the output `is_compact`.
    pub(super) fn list<'a>(&'a self, is_compact: bool) -> Vec<Listed<'a>> {
        let listed = |entry: &'a Entry| match entry {
            Entry::Unchanged(message) if is_compact => serde_json::from_str(message.json_text())
                .map_or(Listed::Entry(entry), Listed::Compact),
            _ => Listed::Entry(entry),
        };
        self.entries.iter().map(listed).collect()
    }

    pub(super) fn new(messages: &[Message], dialect: Dialect, has_body: bool) -> Self {
        let prompt_len = if has_body {
            prompt_len(messages, dialect)
        } else {
            0
        };
        let (prompt, listed) = messages.split_at(prompt_len);
        let bare_input = match listed {
            [only]
                if only.role() == Role::User && only.dialect() == dialect && is_top_level(only) =>
            {
                wire::remove(&mut only.to_json(), "content")
            }
            _ => None,
        };
        Self {
            prompt: prompt_json(prompt, dialect),
            entries: entries(listed, dialect),
            bare_input,
        }
    }
}

fn is_top_level(message: &Message) -> bool {
    message.envelope().placement == Placement::TopLevel
}

/// How many of the leading messages belong in the body's own field for the prompt.
fn prompt_len(messages: &[Message], dialect: Dialect) -> usize {
    let leading = messages
        .iter()
        .take_while(|message| message.role().is_instruction());
    match dialect {
        Dialect::OpenAiChat => 0,
        Dialect::OpenAiResponses => leading
            .take(1)
            .filter(|m| m.dialect() == dialect && is_top_level(m))
            .count(),
        Dialect::Anthropic => leading
            .take_while(|m| m.dialect() != dialect || is_top_level(m))
            .count(),
    }
}

fn prompt_json(prompt: &[Message], dialect: Dialect) -> Option<Value> {
    let json = |message| entry(message, dialect, None).into_json();
    match prompt {
        [] => None,
        [only] => wire::remove(&mut json(only), "content"),
        several => Some(
            several
                .iter()
                .flat_map(|m| anthropic::take_blocks(&mut json(m)))
                .collect(),
        ),
    }
}

fn entry(message: &Message, dialect: Dialect, answered: Option<&ToolCall>) -> Entry {
    if message.dialect() == dialect && !translate::needs_legacy_form(message, answered) {
        Entry::Unchanged(message.clone())
    } else {
        Entry::Built(Box::new(translate::message(message, dialect, answered)))
    }
}

fn entries(messages: &[Message], dialect: Dialect) -> Vec<Entry> {
    let mut entries = Vec::with_capacity(messages.len());
    let mut open_calls: HashMap<&str, &ToolCall> = HashMap::new();
    for (index, message) in messages.iter().enumerate() {
        let answered = match message.tool_call_id() {
            Some(id) => open_calls.get(id).copied(),
            None => {
                open_calls = message
                    .tool_calls()
                    .iter()
                    .map(|call| (call.id(), call))
                    .collect();
                None
            }
        };
        let entry = entry(message, dialect, answered);
        match (dialect, entry) {
            (Dialect::OpenAiResponses, Entry::Unchanged(one))
                if one.json_text().starts_with('{') =>
            {
                entries.push(Entry::Unchanged(one));
            }
            (Dialect::OpenAiResponses, run) => {
                let items = responses::into_items(run.into_json());
                entries.extend(items.into_iter().map(|item| Entry::Built(Box::new(item))));
            }
            (Dialect::Anthropic, entry) if index > 0 && joins(&messages[index - 1], message) => {
                let joined = entries.pop().map(|first| join(first, entry));
                entries.extend(joined);
            }
            (_, entry) => entries.push(entry),
        }
    }
    entries
}

/// Anthropic wants the results of one reply, and any text after them, in one user message. Two
/// that the input itself kept apart stay apart.
fn joins(previous: &Message, next: &Message) -> bool {
    let were_apart = previous.dialect() == Dialect::Anthropic
        && next.dialect() == Dialect::Anthropic
        && next.envelope().placement != Placement::Joined;
    previous.role() == Role::Tool && matches!(next.role(), Role::Tool | Role::User) && !were_apart
}

fn join(first: Entry, next: Entry) -> Entry {
    let mut json = first.into_json();
    let mut blocks = anthropic::take_blocks(&mut json);
    blocks.append(&mut anthropic::take_blocks(&mut next.into_json()));
    wire::set(&mut json, "content", blocks.into());
    Entry::Built(Box::new(json))
}
