//! OpenAI Chat.

use serde_json::{Map, Value, json};

use super::{Spent, Splicer, append, is_lookup, replace};
use crate::proxy::observed::items;

/// Some servers end a round of calls with `stop`.
fn is_complete(finish_reason: &Value) -> bool {
    finish_reason == "tool_calls" || finish_reason == "stop"
}

fn is_ours(call: &Value) -> bool {
    is_lookup(&call["function"]["name"])
}

pub(super) fn whole(reply: &mut Value, may_go_on: bool) -> Option<Value> {
    let choice = reply.pointer_mut("/choices/0")?;
    let calls = items(&choice["message"]["tool_calls"]).cloned();
    let (ours, theirs): (Vec<_>, Vec<_>) = calls.partition(is_ours);
    if ours.is_empty() {
        return None;
    }
    if theirs.is_empty() && may_go_on && is_complete(&choice["finish_reason"]) {
        return Some(json!([choice["message"]]));
    }
    if theirs.is_empty() && choice["finish_reason"] == "tool_calls" {
        replace(choice, "finish_reason", "stop");
    }
    let message = choice.get_mut("message")?.as_object_mut()?;
    if theirs.is_empty() {
        message.shift_remove("tool_calls");
        // With neither text nor calls, the client could not send it back.
        append(message, "content", &json!(""));
    } else {
        message.insert("tool_calls".into(), theirs.into());
    }
    None
}

#[derive(Default)]
pub(super) struct Stream {
    /// The first round's, which every chunk gets.
    id: Option<Value>,
    is_later_round: bool,
    /// An earlier round has sent text, which the next text must not run into.
    needs_break: bool,
    spent: Spent,
    round: Round,
}

#[derive(Default)]
struct Round {
    message: Map<String, Value>,
    calls: Vec<Call>,
    usage: Value,
    goes_on: bool,
}

struct Call {
    /// The upstream's index, if it gives one.
    index: Value,
    fields: Map<String, Value>,
    function: Map<String, Value>,
    /// Its index for the client, once it is known to be the client's.
    shown_at: Option<usize>,
}

impl Call {
    fn to_json(&self) -> Value {
        let mut fields = self.fields.clone();
        fields.entry("type").or_insert("function".into());
        fields
            .entry("function")
            .or_insert(self.function.clone().into());
        fields.into()
    }
}

impl Round {
    /// The client's delta for a piece of a call.
    fn take_call(&mut self, piece: &Value) -> Option<Value> {
        let given_id = Some(&piece["id"]).filter(|id| id.as_str().is_some_and(|id| !id.is_empty()));
        let continues = |call: &Call| {
            call.index == piece["index"]
                && given_id.is_none_or(|id| call.fields.get("id").is_none_or(|own| own == id))
        };
        let place = self
            .calls
            .iter()
            .rposition(continues)
            .unwrap_or(self.calls.len());
        if place == self.calls.len() {
            let index = piece["index"].clone();
            self.calls.push(Call {
                index,
                fields: Map::new(),
                function: Map::new(),
                shown_at: None,
            });
        }
        let next_shown = self
            .calls
            .iter()
            .filter(|call| call.shown_at.is_some())
            .count();
        let call = &mut self.calls[place];
        for (name, value) in piece.as_object()? {
            if !value.is_null() && name != "index" && name != "function" {
                call.fields.entry(name).or_insert(value.clone());
            }
        }
        if call.function.get("name").is_none_or(|name| name == "") {
            append(&mut call.function, "name", &piece["function"]["name"]);
        }
        append(
            &mut call.function,
            "arguments",
            &piece["function"]["arguments"],
        );

        let name = call.function.get("name").filter(|name| *name != "");
        let mut shown = match call.shown_at {
            Some(_) => piece.clone(),
            None if call.fields.contains_key("custom")
                || name.is_some_and(|name| !is_lookup(name)) =>
            {
                call.to_json()
            }
            None => return None,
        };
        let index = *call.shown_at.get_or_insert(next_shown);
        shown.as_object_mut()?.insert("index".into(), index.into());
        Some(shown)
    }

    fn take_delta(&mut self, delta: &mut Map<String, Value>) {
        for text in ["content", "reasoning_content"] {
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

impl Splicer for Stream {
    fn take(&mut self, mut chunk: Value, may_go_on: bool) -> Vec<Value> {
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
            let are_all_ours =
                !round.calls.is_empty() && round.calls.iter().all(|call| call.shown_at.is_none());
            if are_all_ours && is_complete(&choice["finish_reason"]) {
                round.goes_on = may_go_on;
                replace(choice, "finish_reason", (!may_go_on).then_some("stop"));
            }
        }
        if chunk["usage"].is_object() {
            round.usage = chunk["usage"].clone();
            self.spent.include_in(&mut chunk);
        }
        round.goes_on &= chunk["error"].is_null();
        if round.goes_on {
            replace(&mut chunk, "usage", Value::Null);
        }
        let is_empty = chunk["choices"][0]["delta"]
            .as_object()
            .is_none_or(Map::is_empty);
        Vec::from_iter((!round.goes_on || !is_empty).then_some(chunk))
    }

    fn end_round(&mut self) -> Option<Value> {
        let Round {
            mut message,
            calls,
            usage,
            goes_on,
        } = std::mem::take(&mut self.round);
        self.is_later_round = true;
        self.needs_break |= message.get("content").is_some_and(|text| text != "");
        self.spent.add(&usage);
        message.insert("role".into(), "assistant".into());
        message.entry("content").or_insert(Value::Null);
        message.insert(
            "tool_calls".into(),
            calls.iter().map(Call::to_json).collect(),
        );
        goes_on.then(|| json!([message]))
    }
}
