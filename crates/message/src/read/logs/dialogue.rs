//! Collects what a log says happened, and writes it as messages that OpenAI Chat accepts.
//!
//! A result is filed with its call, so it comes right after that wherever the log has it.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_128;

use crate::message::Envelope;
use crate::read::ReadError;
use crate::read::notes::note_count;
use crate::transcript::Shape;
use crate::wire::{self, chat};
use crate::write::translate::content_json;
use crate::{Dialect, Format, LocalTime, Message, Part, Role, ToolCall, Transcript};

// OpenAI refuses a longer call id or tool name.
const MAX_ID_LEN: usize = 40;
const MAX_NAME_LEN: usize = 64;
const NO_RESULT: &str = "[no result was recorded]";

#[derive(Default)]
pub(super) struct Dialogue {
    pub(super) model: Option<String>,
    pub(super) notes: Vec<String>,
    turns: Vec<Utterance>,
    is_reply_open: bool,
    /// For each id, the turn and the place in it of the latest call.
    calls: HashMap<String, (usize, usize)>,
    unasked: usize,
}

struct Utterance {
    role: Role,
    parts: Vec<Part>,
    calls: Vec<(ToolCall, Option<ToolResult>)>,
    time: Option<LocalTime>,
}

pub(super) struct ToolResult {
    pub(super) parts: Vec<Part>,
    pub(super) failed: bool,
    pub(super) time: Option<LocalTime>,
}

impl ToolResult {
    pub(super) fn of(part: Part, time: Option<LocalTime>) -> Self {
        Self {
            parts: vec![part],
            failed: false,
            time,
        }
    }
}

impl Dialogue {
    /// Adds words of the user or the system.
    pub(super) fn add_message(&mut self, role: Role, parts: Vec<Part>, time: Option<LocalTime>) {
        if !parts.iter().all(is_blank) {
            self.end_reply();
            self.turns.push(Utterance {
                role,
                parts,
                calls: Vec::new(),
                time,
            });
        }
    }

    /// Adds to the text of the open reply. Thinking is left out: no other server accepts it.
    pub(super) fn add_reply_part(&mut self, part: Part, time: Option<LocalTime>) {
        if !is_blank(&part) && !matches!(part, Part::Thinking(_)) {
            let turn = self.open_reply(time);
            self.turns[turn].parts.push(part);
        }
    }

    pub(super) fn add_call(&mut self, call: ToolCall, time: Option<LocalTime>) {
        let turn = self.open_reply(time);
        let calls = &mut self.turns[turn].calls;
        self.calls.insert(call.id.clone(), (turn, calls.len()));
        calls.push((call, None));
    }

    pub(super) fn end_reply(&mut self) {
        self.is_reply_open = false;
    }

    fn open_reply(&mut self, time: Option<LocalTime>) -> usize {
        if !std::mem::replace(&mut self.is_reply_open, true) {
            self.turns.push(Utterance {
                role: Role::Assistant,
                parts: Vec::new(),
                calls: Vec::new(),
                time,
            });
        }
        self.turns.len() - 1
    }

    fn outcome_mut(&mut self, id: &str) -> Option<&mut Option<ToolResult>> {
        let &(turn, index) = self.calls.get(id)?;
        Some(&mut self.turns[turn].calls[index].1)
    }

    pub(super) fn awaits(&mut self, id: &str) -> bool {
        self.outcome_mut(id)
            .is_some_and(|outcome| outcome.is_none())
    }

    /// Files a result with its call, after any that the call has already.
    pub(super) fn add_result(&mut self, id: &str, outcome: ToolResult) {
        match self.outcome_mut(id) {
            Some(Some(earlier)) => {
                earlier.parts.extend(outcome.parts);
                earlier.failed |= outcome.failed;
            }
            Some(empty) => *empty = Some(outcome),
            None => {
                self.add_orphan_result("unknown_tool", outcome);
            }
        }
    }

    /// Adds output that no call asked for under a call made up for it, and returns that call's id.
    /// As a user message it would pass for the user's words.
    pub(super) fn add_orphan_result(&mut self, tool: &str, outcome: ToolResult) -> String {
        self.unasked += 1;
        let id = format!("call_unasked_{}", self.unasked);
        self.end_reply();
        self.add_call(ToolCall::new(&id, tool, "{}"), outcome.time);
        self.add_result(&id, outcome);
        self.end_reply();
        id
    }

    /// Takes back the last `count` user messages and all that followed them.
    pub(super) fn roll_back(&mut self, mut count: u64) {
        while count > 0
            && let Some(turn) = self.turns.pop()
        {
            count -= u64::from(turn.role == Role::User);
            for (call, _) in &turn.calls {
                self.calls.remove(call.id());
            }
        }
        self.end_reply();
    }

    pub(super) fn finish(self, format: Format) -> Result<Transcript, ReadError> {
        let (model, mut notes, turns) = (self.model, self.notes, self.turns);
        if turns.is_empty() {
            return Err(ReadError::EmptyLog(format));
        }
        let last = turns.len() - 1;
        let mut messages = Vec::new();
        let (mut unanswered, mut markers) = (0, 0);
        for (index, turn) in turns.into_iter().enumerate() {
            let (calls, outcomes): (Vec<_>, Vec<_>) = turn.calls.into_iter().unzip();
            let calls = valid_calls(calls);
            markers += count_markers(&turn.parts, turn.role);
            messages.push(opener(turn.role, &turn.parts, &calls, turn.time));
            for (call, outcome) in calls.iter().zip(outcomes) {
                let outcome = match outcome {
                    Some(outcome) => outcome,
                    None if index == last => continue,
                    None => {
                        unanswered += 1;
                        ToolResult::of(Part::Text(NO_RESULT.into()), turn.time)
                    }
                };
                markers += count_markers(&outcome.parts, Role::Tool);
                messages.push(result(call, &outcome));
            }
        }
        for (what, count) in [
            ("tool calls with no result, given a stand-in", unanswered),
            ("outputs with no tool call, given a stand-in", self.unasked),
            ("images and attachments replaced with a marker", markers),
        ] {
            note_count(&mut notes, what, count);
        }
        Ok(Transcript {
            format,
            shape: Shape::Array,
            messages,
            model,
            notes,
        })
    }
}

fn is_blank(part: &Part) -> bool {
    part.as_text().is_some_and(|text| text.trim().is_empty())
}

fn count_markers(parts: &[Part], role: Role) -> usize {
    let is_written = |part: &&Part| match part {
        Part::Image(image) => role == Role::User && image.url().is_some(),
        _ => part.as_text().is_some(),
    };
    parts.len() - parts.iter().filter(is_written).count()
}

fn opener(role: Role, parts: &[Part], calls: &[ToolCall], timestamp: Option<LocalTime>) -> Message {
    let mut json = json!({"role": role, "content": null});
    if !parts.is_empty() {
        json["content"] = content_json(parts, role, Dialect::OpenAiChat);
    }
    chat::set_calls(&mut json, calls);
    Message::from_wire(
        Envelope {
            timestamp,
            ..Envelope::new(Dialect::OpenAiChat)
        },
        &json,
    )
}

fn result(call: &ToolCall, outcome: &ToolResult) -> Message {
    let content = content_json(&outcome.parts, Role::Tool, Dialect::OpenAiChat);
    let json = json!({"role": "tool", "tool_call_id": call.id, "content": content});
    let envelope = Envelope {
        timestamp: outcome.time,
        failed: outcome.failed,
        ..Envelope::new(Dialect::OpenAiChat)
    };
    Message::from_wire(envelope, &json)
}

/// Function calls with short, distinct ids, plain names, and a JSON object for arguments.
fn valid_calls(calls: Vec<ToolCall>) -> Vec<ToolCall> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    let mut seen = HashSet::new();
    let valid = |(index, call): (usize, ToolCall)| {
        let (mut id, name, mut arguments) = (call.id, call.name, call.arguments);
        if !(1..=MAX_ID_LEN).contains(&id.len())
            || !id.chars().all(is_plain)
            || !seen.insert(id.clone())
        {
            id = format!("call_{:032x}", xxh3_128(format!("{index} {id}").as_bytes()));
        }
        let name = if name.is_empty() {
            "unknown_tool"
        } else {
            &name
        };
        let name: String = name
            .chars()
            .take(MAX_NAME_LEN)
            .map(|c| if is_plain(c) { c } else { '_' })
            .collect();
        if !matches!(serde_json::from_str(&arguments), Ok(Value::Object(_))) {
            arguments = wire::compact(&wire::arguments_object(&arguments));
        }
        ToolCall::new(id, name, arguments)
    };
    calls.into_iter().enumerate().map(valid).collect()
}
