//! Placing an Anthropic cache breakpoint among those that the client set.

use serde_json::Value;

use crate::message::{Envelope, Placement};
use crate::wire::{self, anthropic, content};
use crate::write::translate;
use crate::{Dialect, Message, Role, Transcript};

const FIELD: &str = "cache_control";
/// Anthropic refuses a request with more.
const MAX_MARKS: usize = 4;

/// A `cache_control` value, and the JSON pointer of the block that holds it.
struct Mark {
    message: usize,
    block: String,
    value: Value,
}

impl Transcript {
    /// `messages` with a cache mark on the last block before message `before` that can take one.
    ///
    /// Only an Anthropic request that already uses `cache_control` gets one. If it has four, the
    /// oldest after the system prompt moves; if all four are elsewhere, nothing changes. The new
    /// mark copies a neighbour, so longer lifetimes still come first.
    pub fn with_cache_mark_before(&self, messages: &[Message], before: usize) -> Vec<Message> {
        let mut messages = messages.to_vec();
        if self.dialect() == Dialect::Anthropic {
            self.place_mark(&mut messages, before);
        }
        messages
    }

    fn place_mark(&self, messages: &mut [Message], before: usize) -> Option<()> {
        let on_tools = self.tools().iter().map(|tool| &tool[FIELD]);
        let on_tools: Vec<&Value> = on_tools.filter(|mark| mark.is_object()).collect();
        // A mark on the body stands for one on the very last block.
        let on_body = self.field(FIELD).filter(|mark| mark.is_object());
        let marks = marks_in(messages);
        let (earlier, later) = marks.split_at(marks.partition_point(|mark| mark.message < before));
        let value = later
            .first()
            .map(|mark| &mark.value)
            .or(on_body)
            .or(earlier.last().map(|mark| &mark.value))
            .or(on_tools.last().copied())
            .cloned()
            .or_else(|| Some(marks_in(self.messages()).pop()?.value))?;

        let mut stable = messages.get(..before)?.iter().enumerate().rev();
        let (target, block) = stable.find_map(|(index, m)| Some((index, last_markable(m)?)))?;
        let pointer = format!("/content/{block}");
        let is_there = |mark: &Mark| {
            mark.message == target && format!("{}/", mark.block).starts_with(&format!("{pointer}/"))
        };
        if earlier.iter().any(is_there) {
            return None;
        }
        if on_tools.len() + marks.len() + usize::from(on_body.is_some()) >= MAX_MARKS {
            let can_move = |mark: &&Mark| !messages[mark.message].role().is_instruction();
            let oldest = marks.iter().find(can_move)?;
            messages[oldest.message] = messages[oldest.message].edited(|json| {
                if let Some(block) = json.pointer_mut(&oldest.block) {
                    wire::remove(block, FIELD);
                }
            });
        }
        messages[target] = as_anthropic(&messages[target]).edited(|json| {
            let mut blocks = anthropic::take_blocks(json);
            if let Some(block) = blocks.get_mut(block) {
                wire::set(block, FIELD, value);
            }
            wire::set(json, "content", blocks.into());
        });
        Some(())
    }
}

/// The marks in the order of the prompt.
fn marks_in(messages: &[Message]) -> Vec<Mark> {
    let mut marks = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        if message.dialect() == Dialect::Anthropic && message.may_have_cache_marks() {
            collect(&message.to_json(), "", index, &mut marks);
        }
    }
    marks
}

/// Follows content only, since a call's arguments may have a field of the same name.
fn collect(json: &Value, pointer: &str, message: usize, marks: &mut Vec<Mark>) {
    for (place, item) in json.as_array().into_iter().flatten().enumerate() {
        collect(item, &format!("{pointer}/{place}"), message, marks);
    }
    for key in ["content", "source"] {
        if let Some(inner) = json.get(key) {
            collect(inner, &format!("{pointer}/{key}"), message, marks);
        }
    }
    if json[FIELD].is_object() {
        let (block, value) = (pointer.to_owned(), json[FIELD].clone());
        marks.push(Mark {
            message,
            block,
            value,
        });
    }
}

/// Thinking, blank text and a system message with `clear_at` take no mark.
pub(super) fn last_markable(message: &Message) -> Option<usize> {
    if message.is_turn_scoped() {
        return None;
    }
    let blocks = anthropic::take_blocks(&mut as_anthropic(message).to_json());
    blocks.iter().rposition(|block| {
        let is_blank = content::text_of(block).is_some_and(|text| text.trim().is_empty());
        block.is_object() && !is_blank && !content::is_signed_thinking(block)
    })
}

/// A constructed message in the form and the place in which it would be written.
pub(super) fn as_anthropic(message: &Message) -> Message {
    let dialect = Dialect::Anthropic;
    if message.dialect() == dialect {
        return message.clone();
    }
    let placement = match message.role() {
        Role::System | Role::Developer => Placement::TopLevel,
        _ => Placement::Joined,
    };
    let envelope = Envelope {
        dialect,
        placement,
        ..message.envelope().clone()
    };
    Message::from_wire(envelope, &translate::message(message, dialect, None))
}
