//! The work of tools that the provider runs, which stands inside the assistant's reply.

use std::collections::HashSet;

use serde_json::Value;

use super::json::{remove, set, string};
use super::responses::{self, Item};

/// The id that pairs an Anthropic hosted call with its result, and whether this is the call.
fn pairing_id(block: &Value) -> Option<(&str, bool)> {
    match string(block, "type") {
        name if name.ends_with("_tool_use") => Some((string(block, "id"), true)),
        name if name.ends_with("_tool_result") => Some((string(block, "tool_use_id"), false)),
        _ => None,
    }
}

/// Tells which Anthropic blocks are a hosted call or result whose other half is not in `blocks`.
/// These have to stay, since that half is in another message or still to come.
pub(crate) fn unpaired(blocks: &[Value]) -> impl Fn(&Value) -> bool + use<> {
    let halves = blocks.iter().filter_map(pairing_id);
    let halves: HashSet<_> = halves
        .map(|(id, is_call)| (id.to_owned(), is_call))
        .collect();
    move |block| {
        pairing_id(block).is_some_and(|(id, is_call)| !halves.contains(&(id.to_owned(), !is_call)))
    }
}

fn is_finished_call(item: &Value) -> bool {
    let name = string(item, "type");
    Item::of(item) == Item::Other
        && name.ends_with("_call")
        // Its output is an item of its own, which defines tools that later calls use.
        && name != "tool_search_call"
        // A program is replayed from its calls.
        && item["caller"]["type"] != "program"
        && matches!(string(item, "status"), "" | "completed" | "failed" | "incomplete")
}

/// Removes the finished hosted calls of a Responses reply, each with the reasoning that led to it.
pub(crate) fn remove_finished_calls(json: &mut Value) {
    let mut kept: Vec<Value> = Vec::new();
    let mut lost_reasoning = false;
    for mut item in responses::into_items(json.take()) {
        if is_finished_call(&item) && item["approval_request_id"].is_string() {
            // Without the call, its approval would have it run again.
            set(&mut item, "output", "".into());
        } else if is_finished_call(&item) {
            while kept
                .pop_if(|last| Item::of(last) == Item::Reasoning)
                .is_some()
            {
                lost_reasoning = true;
            }
            continue;
        }
        match string(&item, "type") {
            "reasoning" => lost_reasoning = false,
            // The id is what makes the API ask for an item's reasoning.
            "message" | "function_call" | "custom_tool_call" if lost_reasoning => {
                remove(&mut item, "id");
            }
            _ => {}
        }
        kept.push(item);
    }
    *json = responses::from_items(kept);
}
