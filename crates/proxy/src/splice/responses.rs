//! OpenAI Responses.
//!
//! A reasoning item is refused when it comes back without the item that followed it. So it waits
//! for that item, and is hidden with it. Later calls then lose the id that ties them to it.

use serde_json::Value;

use super::splicer::{HiddenUsage, Said, Splicer, is_lookup, replace};
use crate::hosted::is_clients_call;
use crate::reply::items;

fn is_ours(item: &Value) -> bool {
    item["type"] == "function_call" && is_lookup(&item["name"])
}

fn is_reasoning(item: &Value) -> bool {
    item["type"] == "reasoning"
}

fn are_all_ours(output: &[Value]) -> bool {
    let mut calls = output.iter().filter(|item| is_clients_call(item));
    output.iter().any(is_ours) && calls.all(is_ours)
}

/// Removes the id that ties a call to a reasoning item that is hidden.
fn untie(item: &mut Value) {
    let has_optional_id = item["type"] == "function_call" || item["type"] == "custom_tool_call";
    if let Some(fields) = item.as_object_mut().filter(|_| has_optional_id) {
        fields.shift_remove("id");
    }
}

/// A response repeats the tools of its request.
fn hide_tools(response: &mut Value) {
    if let Some(Value::Array(tools)) = response.get_mut("tools") {
        tools.retain(|tool| !is_lookup(&tool["name"]));
    }
}

pub(super) fn whole(reply: &mut Value, may_continue: bool) -> Said {
    let said: Vec<Value> = items(&reply["output"]).cloned().collect();
    if may_continue && reply["status"] != "incomplete" && are_all_ours(&said) {
        return Said::new(said.into(), true);
    }
    let (mut output, mut hides_reasoning) = (Vec::new(), false);
    for mut item in said.clone() {
        if is_ours(&item) {
            while output.pop_if(|item| is_reasoning(item)).is_some() {
                hides_reasoning = true;
            }
            continue;
        }
        if hides_reasoning {
            untie(&mut item);
        }
        output.push(item);
    }
    replace(reply, "output", output);
    hide_tools(reply);
    Said::new(said.into(), false)
}

#[derive(Default)]
pub(super) struct Stream {
    /// The first round's, which an SDK expects to stay.
    id: Option<Value>,
    is_later_round: bool,
    /// The items that the client has been sent.
    output: Vec<Value>,
    sequence_number: u64,
    hidden_usage: HiddenUsage,
    round: Round,
}

#[derive(Default)]
struct Round {
    items: Vec<Item>,
    /// The events of the items that wait.
    held: Vec<Value>,
    hides_reasoning: bool,
    continues: bool,
}

struct Item {
    index: Value,
    json: Value,
    fate: Fate,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Waiting,
    Hidden,
    /// At this index of the client's output.
    Shown(usize),
}

impl Round {
    fn waiting(&mut self) -> impl Iterator<Item = &mut Item> {
        self.items
            .iter_mut()
            .filter(|item| item.fate == Fate::Waiting)
    }
}

impl Stream {
    pub(super) fn new(hidden_usage: HiddenUsage) -> Self {
        Self {
            hidden_usage,
            ..Self::default()
        }
    }

    fn added(&mut self, event: Value) -> Vec<Value> {
        let (index, json) = (event["output_index"].clone(), event["item"].clone());
        let (is_hidden, waits) = (is_ours(&json), is_reasoning(&json));
        self.round.items.push(Item {
            index,
            json,
            fate: Fate::Waiting,
        });
        if is_hidden {
            self.round.hides_reasoning |= !std::mem::take(&mut self.round.held).is_empty();
            self.round
                .waiting()
                .for_each(|item| item.fate = Fate::Hidden);
            return Vec::new();
        }
        self.round.held.push(event);
        if waits { Vec::new() } else { self.release() }
    }

    /// Shows the items that wait, and gives their events.
    fn release(&mut self) -> Vec<Value> {
        for item in self.round.waiting() {
            item.fate = Fate::Shown(self.output.len());
            self.output.push(item.json.clone());
        }
        let held = std::mem::take(&mut self.round.held);
        held.into_iter()
            .flat_map(|event| self.of_item(event))
            .collect()
    }

    fn of_item(&mut self, mut event: Value) -> Option<Value> {
        let round = &mut self.round;
        let item = round
            .items
            .iter_mut()
            .rfind(|item| item.index == event["output_index"])?;
        if event["item"].is_object() {
            item.json = event["item"].clone();
        }
        let Fate::Shown(place) = item.fate else {
            round
                .held
                .extend((item.fate == Fate::Waiting).then_some(event));
            return None;
        };
        if let Some(shown) = event.get_mut("item") {
            if round.hides_reasoning {
                untie(shown);
            }
            self.output[place] = shown.clone();
        }
        replace(&mut event, "output_index", place);
        Some(event)
    }

    fn last(&mut self, mut event: Value, may_continue: bool) -> Vec<Value> {
        let said: Vec<Value> = self
            .round
            .items
            .iter()
            .map(|item| item.json.clone())
            .collect();
        self.round.continues =
            may_continue && event["type"] == "response.completed" && are_all_ours(&said);
        if self.round.continues {
            self.hidden_usage.add(&event["response"]["usage"]);
            return Vec::new();
        }
        let mut shown = self.release();
        let is_changed = self.is_later_round || said.iter().any(is_ours);
        if let Some(response) = event.get_mut("response").filter(|_| is_changed) {
            replace(response, "output", self.output.clone());
            self.hidden_usage.include_in(response);
        }
        shown.push(event);
        shown
    }
}

impl Splicer for Stream {
    fn take(&mut self, mut event: Value, may_continue: bool) -> Vec<Value> {
        event.get_mut("response").into_iter().for_each(hide_tools);
        if let Some(id) = event.pointer_mut("/response/id") {
            *id = self.id.get_or_insert_with(|| id.clone()).clone();
        }
        let mut shown = match event["type"].as_str().unwrap_or_default() {
            "response.created" | "response.queued" | "response.in_progress"
                if self.is_later_round =>
            {
                Vec::new()
            }
            "response.completed" | "response.incomplete" | "response.failed" => {
                self.last(event, may_continue)
            }
            "response.output_item.added" => self.added(event),
            _ if event["output_index"].is_number() => Vec::from_iter(self.of_item(event)),
            _ => vec![event],
        };
        for event in &mut shown {
            replace(event, "sequence_number", self.sequence_number);
            self.sequence_number += 1;
        }
        shown
    }

    fn end_round(&mut self) -> Said {
        let Round {
            items, continues, ..
        } = std::mem::take(&mut self.round);
        self.is_later_round = true;
        Said::new(items.into_iter().map(|item| item.json).collect(), continues)
    }
}
