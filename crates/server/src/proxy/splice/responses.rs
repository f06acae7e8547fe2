//! OpenAI Responses.
//!
//! A reasoning item is refused when it comes back without the item that followed it, so the client
//! gets one only together with a later item.

use serde_json::Value;

use super::{Spent, Splicer, is_lookup, replace};
use crate::proxy::observed::items;

/// The calls that a client answers. The provider runs the other tools itself.
const CLIENTS_CALLS: [&str; 7] = [
    "function_call",
    "custom_tool_call",
    "computer_call",
    "local_shell_call",
    "shell_call",
    "apply_patch_call",
    "mcp_approval_request",
];

fn is_ours(item: &Value) -> bool {
    item["type"] == "function_call" && is_lookup(&item["name"])
}

fn is_reasoning(item: &Value) -> bool {
    item["type"] == "reasoning"
}

fn are_all_ours(output: &[Value]) -> bool {
    let is_call = |item: &&Value| CLIENTS_CALLS.iter().any(|kind| item["type"] == *kind);
    output.iter().any(is_ours) && output.iter().filter(is_call).all(is_ours)
}

/// A response repeats the tools of its request.
fn hide_tools(response: &mut Value) {
    if let Some(Value::Array(tools)) = response.get_mut("tools") {
        tools.retain(|tool| !is_lookup(&tool["name"]));
    }
}

pub(super) fn whole(reply: &mut Value, may_go_on: bool) -> Option<Value> {
    let mut output: Vec<Value> = items(&reply["output"]).cloned().collect();
    if may_go_on && reply["status"] != "incomplete" && are_all_ours(&output) {
        return Some(output.into());
    }
    if output.iter().any(is_ours) {
        output.retain(|item| !is_ours(item));
        while output.pop_if(|item| is_reasoning(item)).is_some() {}
        replace(reply, "output", output);
    }
    hide_tools(reply);
    None
}

#[derive(Default)]
pub(super) struct Stream {
    is_later_round: bool,
    /// The items that the client has been sent.
    output: Vec<Value>,
    sequence_number: u64,
    spent: Spent,
    round: Round,
}

#[derive(Default)]
struct Round {
    items: Vec<Item>,
    /// The events of reasoning that no shown item has followed yet.
    held: Vec<Value>,
    goes_on: bool,
}

struct Item {
    index: Value,
    json: Value,
    shown_at: Option<usize>,
}

impl Stream {
    /// Shows every item so far but the proxy's, and gives the events that were held.
    fn release(&mut self) -> Vec<Value> {
        let waiting = |item: &&mut Item| item.shown_at.is_none() && !is_ours(&item.json);
        for item in self.round.items.iter_mut().filter(waiting) {
            item.shown_at = Some(self.output.len());
            self.output.push(item.json.clone());
        }
        let held = std::mem::take(&mut self.round.held);
        held.into_iter()
            .flat_map(|event| self.of_item(event))
            .collect()
    }

    fn of_item(&mut self, mut event: Value) -> Option<Value> {
        let item = self
            .round
            .items
            .iter_mut()
            .rfind(|item| item.index == event["output_index"])?;
        if event["item"].is_object() {
            item.json = event["item"].clone();
        }
        let Some(place) = item.shown_at else {
            self.round
                .held
                .extend(is_reasoning(&item.json).then_some(event));
            return None;
        };
        if event["item"].is_object() {
            self.output[place] = item.json.clone();
        }
        replace(&mut event, "output_index", place);
        Some(event)
    }

    fn last(&mut self, mut event: Value, may_go_on: bool) -> Vec<Value> {
        let said: Vec<Value> = self
            .round
            .items
            .iter()
            .map(|item| item.json.clone())
            .collect();
        self.round.goes_on =
            may_go_on && event["type"] == "response.completed" && are_all_ours(&said);
        if self.round.goes_on {
            self.spent.add(&event["response"]["usage"]);
            return Vec::new();
        }
        let has_ours = said.iter().any(is_ours);
        let mut shown = if has_ours { Vec::new() } else { self.release() };
        if let Some(response) = event
            .get_mut("response")
            .filter(|_| has_ours || self.is_later_round)
        {
            replace(response, "output", self.output.clone());
            self.spent.include_in(response);
        }
        shown.push(event);
        shown
    }
}

impl Splicer for Stream {
    fn take(&mut self, mut event: Value, may_go_on: bool) -> Vec<Value> {
        event.get_mut("response").into_iter().for_each(hide_tools);
        let mut shown = match event["type"].as_str().unwrap_or_default() {
            "response.created" | "response.queued" | "response.in_progress"
                if self.is_later_round =>
            {
                Vec::new()
            }
            "response.completed" | "response.incomplete" | "response.failed" => {
                self.last(event, may_go_on)
            }
            "response.output_item.added" => {
                let (index, json) = (event["output_index"].clone(), event["item"].clone());
                let is_shown = !is_ours(&json) && !is_reasoning(&json);
                self.round.items.push(Item {
                    index,
                    json,
                    shown_at: None,
                });
                let mut shown = if is_shown { self.release() } else { Vec::new() };
                shown.extend(self.of_item(event));
                shown
            }
            _ if event["output_index"].is_number() => Vec::from_iter(self.of_item(event)),
            _ => vec![event],
        };
        for event in &mut shown {
            replace(event, "sequence_number", self.sequence_number);
            self.sequence_number += 1;
        }
        shown
    }

    fn end_round(&mut self) -> Option<Value> {
        let Round { items, goes_on, .. } = std::mem::take(&mut self.round);
        self.is_later_round = true;
        goes_on.then(|| items.into_iter().map(|item| item.json).collect())
    }
}
