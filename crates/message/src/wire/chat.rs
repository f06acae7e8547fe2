//! OpenAI Chat: a message is one object.

use serde_json::{Value, json};

use super::content;
use super::json::{list, list_mut, remove, set, slot, string};
use super::view::{View, tool_call};
use crate::tool_call::CallKind;
use crate::{Part, Role, Thinking, ToolCall};

pub(super) fn view(json: &Value) -> View {
    let mut view = View::of_speaker(json);
    // Servers that send both fields put the same text in each.
    let mut reasoning = ["reasoning_content", "reasoning"]
        .into_iter()
        .map(|key| string(json, key));
    if let Some(text) = reasoning.find(|text| !text.is_empty()) {
        view.parts
            .push(Part::Thinking(Thinking::new(text, "", false)));
    }
    view.push_content(&json["content"]);
    if let Some(refusal) = json["refusal"].as_str().filter(|text| !text.is_empty()) {
        view.parts.push(content::other(
            &json!({"type": "refusal", "refusal": refusal}),
        ));
    }
    match view.role {
        Role::Assistant => view.calls = calls(json),
        Role::Tool => {
            let is_legacy = json["role"] == "function";
            view.call_id =
                Some(string(json, if is_legacy { "name" } else { "tool_call_id" }).into());
            view.is_error = json["is_error"] == true || json["status"] == "error";
        }
        _ => {}
    }
    view
}

fn calls(json: &Value) -> Vec<ToolCall> {
    let listed = list(&json["tool_calls"]).iter().map(|call| {
        let (tool, field, kind) = layout(call);
        tool_call(
            string(call, "id"),
            string(&call[tool], "name"),
            &call[tool][field],
            kind,
        )
        .with_extra_fields(call.as_object().into_iter().flatten())
    });
    let legacy = list(&json["function_call"]).iter().map(|call| {
        let name = string(call, "name");
        tool_call(name, name, &call["arguments"], CallKind::Legacy)
    });
    listed.chain(legacy).collect()
}

/// The field that holds a call's tool, and the field of that which holds the arguments.
fn layout(call: &Value) -> (&'static str, &'static str, CallKind) {
    if call["custom"].is_object() {
        ("custom", "input", CallKind::Custom)
    } else {
        ("function", "arguments", CallKind::Function)
    }
}

/// The arguments of each call, in order.
pub(crate) fn arguments_mut(json: &mut Value) -> Vec<Option<&mut Value>> {
    let (mut listed, mut legacy) = (Vec::new(), Vec::new());
    for (key, calls) in json.as_object_mut().into_iter().flatten() {
        let calls = list_mut(calls).iter_mut();
        match key.as_str() {
            "tool_calls" => listed.extend(calls.map(|call| {
                let (tool, field, _) = layout(call);
                slot(call.get_mut(tool)?, field)
            })),
            "function_call" => legacy.extend(calls.map(|call| slot(call, "arguments"))),
            _ => {}
        }
    }
    listed.append(&mut legacy);
    listed
}

pub(crate) fn set_calls(json: &mut Value, calls: &[ToolCall]) {
    remove(json, "function_call");
    match calls {
        [] => {
            remove(json, "tool_calls");
            if json["content"].is_null() {
                set(json, "content", "".into());
            }
        }
        [call] if call.kind == CallKind::Legacy => {
            remove(json, "tool_calls");
            set(json, "function_call", function(call));
        }
        _ => set(json, "tool_calls", calls.iter().map(call_json).collect()),
    }
}

fn call_json(call: &ToolCall) -> Value {
    let mut json = if call.kind == CallKind::Custom {
        let custom = json!({"name": call.name, "input": call.arguments});
        json!({"id": call.id, "type": "custom", "custom": custom})
    } else {
        json!({"id": call.id, "type": "function", "function": function(call)})
    };
    for (key, value) in call.extra_fields() {
        set(&mut json, key, value.clone());
    }
    json
}

fn function(call: &ToolCall) -> Value {
    json!({"name": call.name, "arguments": call.arguments})
}
