//! OpenAI Chat.

use ctxmem_llm::wire::{PartialCall, ToolCalls};
use serde_json::{Map, Value, json};

use super::splicer::{HiddenUsage, Said, Splicer, append, is_lookup, replace};
use crate::reply::items;

/// Some servers end a round of calls with `stop`.
fn is_complete(finish_reason: &Value) -> bool {
    finish_reason == "tool_calls" || finish_reason == "stop"
}

fn is_ours(call: &Value) -> bool {
    is_lookup(&call["function"]["name"])
}

pub(super) fn whole(reply: &mut Value, may_continue: bool) -> Said {
    let said = json!([reply["choices"][0]["message"]]);
    let choice = reply.pointer_mut("/choices/0");
    Said::new(
        said,
        choice.is_some_and(|choice| continues_or_hide(choice, may_continue)),
    )
}

/// Whether another round follows. If not, the proxy's calls are taken out of `choice`.
fn continues_or_hide(choice: &mut Value, may_continue: bool) -> bool {
    let calls = items(&choice["message"]["tool_calls"]).cloned();
    let (ours, theirs): (Vec<_>, Vec<_>) = calls.partition(is_ours);
    if ours.is_empty() {
        return false;
    }
    if theirs.is_empty() && may_continue && is_complete(&choice["finish_reason"]) {
        return true;
    }
    if theirs.is_empty() && choice["finish_reason"] == "tool_calls" {
        replace(choice, "finish_reason", "stop");
    }
    let Some(message) = choice.get_mut("message").and_then(Value::as_object_mut) else {
        return false;
    };
    if theirs.is_empty() {
        message.shift_remove("tool_calls");
        // With neither text nor calls, the client could not send it back.
        append(message, "content", &json!(""));
    } else {
        message.insert("tool_calls".into(), theirs.into());
    }
    false
}

#[derive(Default)]
pub(super) struct Stream {
    /// The first round's, which every chunk gets.
    id: Option<Value>,
    is_later_round: bool,
    /// An earlier round has sent text, which the next text must not run into.
    needs_break: bool,
    hidden_usage: HiddenUsage,
    round: Round,
}

#[derive(Default)]
struct Round {
    message: Map<String, Value>,
    calls: ToolCalls,
    /// The places of the calls that are known to be the client's, in the order that it gets them.
    shown: Vec<usize>,
    usage: Value,
    continues: bool,
}

impl Round {
    /// The client's delta for a piece of a call.
    fn take_call(&mut self, piece: &Value) -> Option<Value> {
        let place = self.calls.add_delta(piece);
        let call = &self.calls.all()[place];
        let (index, mut delta) = match self.shown.iter().position(|&shown| shown == place) {
            Some(index) => (index, piece.clone()),
            None if call.is_custom()
                || !call.name().is_empty() && !is_lookup(&call.name().into()) =>
            {
                self.shown.push(place);
                (self.shown.len() - 1, call.to_json())
            }
            None => return None,
        };
        delta.as_object_mut()?.insert("index".into(), index.into());
        Some(delta)
    }

    fn take_delta(&mut self, delta: &mut Map<String, Value>) {
        for text in ["content", "reasoning_content", "reasoning"] {
            append(
                &mut self.message,
                text,
                delta.get(text).unwrap_or(&Value::Null),
            );
        }
        let pieces = delta.shift_remove("tool_calls").unwrap_or_default();
        let shown: Vec<Value> = items(&pieces)
            .filter_map(|piece| self.take_call(piece))
            .collect();
        if !shown.is_empty() {
            delta.insert("tool_calls".into(), shown.into());
        }
    }
}

impl Stream {
    pub(super) fn new(hidden_usage: HiddenUsage) -> Self {
        Self {
            hidden_usage,
            ..Self::default()
        }
    }
}

impl Splicer for Stream {
    fn take(&mut self, mut chunk: Value, may_continue: bool) -> Vec<Value> {
        if let Some(id) = chunk.get_mut("id").filter(|id| *id != "") {
            *id = self.id.get_or_insert_with(|| id.clone()).clone();
        }
        let round = &mut self.round;
        if let Some(choice) = chunk.pointer_mut("/choices/0") {
            if let Some(delta) = choice.get_mut("delta").and_then(Value::as_object_mut) {
                round.take_delta(delta);
                // An SDK joins the strings of all deltas, the role's too.
                if self.is_later_round {
                    delta.shift_remove("role");
                }
                if let Some(Value::String(text)) = delta.get_mut("content")
                    && !text.is_empty()
                    && std::mem::take(&mut self.needs_break)
                {
                    text.insert_str(0, "\n\n");
                }
            }
            let are_all_ours = !round.calls.all().is_empty() && round.shown.is_empty();
            if are_all_ours && is_complete(&choice["finish_reason"]) {
                round.continues = may_continue;
                replace(choice, "finish_reason", (!may_continue).then_some("stop"));
            }
        }
        if chunk["usage"].is_object() {
            round.usage = chunk["usage"].clone();
            self.hidden_usage.include_in(&mut chunk);
        }
        round.continues &= chunk["error"].is_null();
        if round.continues {
            replace(&mut chunk, "usage", Value::Null);
        }
        let is_empty = chunk["choices"][0]["delta"]
            .as_object()
            .is_none_or(Map::is_empty);
        Vec::from_iter((!round.continues || !is_empty).then_some(chunk))
    }

    fn end_round(&mut self) -> Said {
        let round = std::mem::take(&mut self.round);
        let mut message = round.message;
        self.is_later_round = true;
        self.needs_break |= message.get("content").is_some_and(|text| text != "");
        self.hidden_usage.add(&round.usage);
        message.insert("role".into(), "assistant".into());
        message.entry("content").or_insert(Value::Null);
        let calls = round.calls.all().iter().map(PartialCall::to_json);
        message.insert("tool_calls".into(), calls.collect());
        Said::new(json!([message]), round.continues)
    }
}
