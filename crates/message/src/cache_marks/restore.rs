//! Taking a client's cache marks off its history, and putting them back on the fitted one.
//!
//! Clients move their marks with every request. Left in, the old ones would pile up in whatever is
//! kept from one fit to the next, and the provider would refuse the request.

use serde_json::{Map, Value};

use super::place::{as_anthropic, last_markable};
use crate::order::opening;
use crate::wire::content::CACHE_MARKS;
use crate::wire::{self, anthropic};
use crate::{Dialect, Message, ToolCall, Transcript};

type Marks = Map<String, Value>;

impl Message {
    /// Removes `cache_control` and `prompt_cache_breakpoint`, but not from a call's arguments.
    #[must_use]
    pub fn without_cache_marks(&self) -> Self {
        self.split_off_marks().0
    }

    /// The message without its marks, and the last mark of each kind.
    fn split_off_marks(&self) -> (Self, Marks) {
        let mut marks = Marks::new();
        if !self.may_have_cache_marks() {
            return (self.clone(), marks);
        }
        (self.edited(|json| take_marks(json, &mut marks)), marks)
    }
}

impl Transcript {
    /// `fitted`, whose messages after the opening instructions have no cache marks, with this
    /// request's marks. A mark whose message is gone moves to the first message after those
    /// instructions, so there are never more marks than there were.
    pub fn with_own_cache_marks(&self, fitted: &[Message]) -> Vec<Message> {
        let (mut fitted, own) = (fitted.to_vec(), self.messages());
        let (first, mut end) = (opening(&fitted), fitted.len());
        for (age, message) in own[opening(own)..].iter().rev().enumerate() {
            let (_, marks) = message.split_off_marks();
            if marks.is_empty() || end == first {
                continue;
            }
            let place = (first..end).rfind(|&place| stands_for(&fitted[place], message));
            end = place.unwrap_or(if age == 0 { end - 1 } else { first });
            fitted[end] = if fitted[end].fingerprint() == message.fingerprint() {
                message.clone()
            } else {
                marked(&fitted[end], marks, self.dialect())
            };
        }
        fitted
    }
}

/// Whether `fitted` is `original`, perhaps shortened or with something in front.
fn stands_for(fitted: &Message, original: &Message) -> bool {
    let first_call = original.tool_calls().first().map(ToolCall::id);
    fitted.role() == original.role()
        && fitted.tool_call_id() == original.tool_call_id()
        && fitted.tool_calls().first().map(ToolCall::id) == first_call
        && (original.tool_call_id().is_some()
            || first_call.is_some()
            || fitted.text().ends_with(original.text()))
}

/// `message` with `marks` on its last block. In OpenAI's dialects, a plain string has none.
fn marked(message: &Message, marks: Marks, dialect: Dialect) -> Message {
    let put = |block: Option<&mut Value>| {
        if let Some(Value::Object(fields)) = block {
            fields.extend(marks);
        }
    };
    if dialect != Dialect::Anthropic {
        return message.edited(|json| {
            let blocks = json.get_mut("content").and_then(Value::as_array_mut);
            put(blocks.and_then(|blocks| blocks.last_mut()));
        });
    }
    let Some(last) = last_markable(message) else {
        return message.clone();
    };
    as_anthropic(message).edited(|json| {
        let mut blocks = anthropic::take_blocks(json);
        put(blocks.get_mut(last));
        wire::set(json, "content", blocks.into());
    })
}

fn take_marks(json: &mut Value, marks: &mut Marks) {
    for item in json.as_array_mut().into_iter().flatten() {
        take_marks(item, marks);
    }
    for key in ["content", "source", "output"] {
        if let Some(inner) = json.get_mut(key) {
            take_marks(inner, marks);
        }
    }
    for key in CACHE_MARKS {
        let mark = wire::remove(json, key).filter(|mark| !mark.is_null());
        marks.extend(mark.map(|mark| (key.to_owned(), mark)));
    }
}
