//! Anthropic Messages: a message is one object, and a tool result is a user message of one block.

use serde_json::{Value, json};

use super::content;
use super::json::{arguments_object, list, list_mut, set, slot, string};
use super::view::{View, tool_call};
use crate::tool_call::CallKind;
use crate::{Role, ToolCall};

pub(crate) fn is_call(block: &Value) -> bool {
    block["type"] == "tool_use"
}

pub(crate) fn is_result(block: &Value) -> bool {
    block["type"] == "tool_result"
}

pub(super) fn view(json: &Value) -> View {
    let mut view = View::of_speaker(json);
    let first = &json["content"][0];
    if is_result(first) {
        view.role = Role::Tool;
        view.call_id = Some(string(first, "tool_use_id").into());
        view.is_error = first["is_error"] == true;
        view.push_content(&first["content"]);
        return view;
    }
    for block in list(&json["content"]) {
        if is_call(block) {
            let (id, name) = (string(block, "id"), string(block, "name"));
            view.calls
                .push(tool_call(id, name, &block["input"], CallKind::Structured));
        } else {
            view.push_block(block);
        }
    }
    if view.role == Role::System {
        view.is_turn_scoped = json["clear_at"] == "next_user_message";
        // It may be all that the message says, and two such messages must not pass for the same.
        if let Some(config) = json
            .get("output_config")
            .filter(|config| config.is_object())
        {
            let part = json!({"type": "output_config", "output_config": config});
            view.parts.push(content::other(&part));
        }
    }
    view
}

pub(crate) fn content_mut(json: &mut Value) -> Option<&mut Value> {
    let content = slot(json, "content")?;
    if is_result(&content[0]) {
        slot(content.get_mut(0)?, "content")
    } else {
        Some(content)
    }
}

/// The arguments of each call, in order.
pub(crate) fn arguments_mut(json: &mut Value) -> Vec<Option<&mut Value>> {
    let blocks = json.get_mut("content").into_iter().flat_map(list_mut);
    blocks
        .filter(|block| is_call(block))
        .map(|block| slot(block, "input"))
        .collect()
}

/// Takes a message's content out as a list of blocks.
pub(crate) fn take_blocks(json: &mut Value) -> Vec<Value> {
    match json.get_mut("content").map(Value::take) {
        Some(Value::Array(blocks)) => blocks,
        Some(Value::String(text)) if text.is_empty() => Vec::new(),
        Some(Value::String(text)) => vec![content::text_block("text", &text)],
        Some(Value::Null) | None => Vec::new(),
        Some(single) => vec![single],
    }
}

pub(crate) fn set_calls(json: &mut Value, calls: &[ToolCall]) {
    let mut blocks = take_blocks(json);
    blocks.retain(|block| !is_call(block));
    blocks.extend(calls.iter().map(|call| {
        let input = arguments_object(&call.arguments);
        json!({"type": "tool_use", "id": call.id, "name": call.name, "input": input})
    }));
    set(json, "content", blocks.into());
}
