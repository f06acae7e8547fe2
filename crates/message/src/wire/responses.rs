//! OpenAI Responses: a message is one item, or an array of the items of one reply.

use serde_json::{Value, json};

use super::json::{compact, list, list_mut, slot, string};
use super::view::{View, tool_call};
use super::{content, outputs};
use crate::tool_call::CallKind;
use crate::{Block, Part, Role, Thinking, ToolCall};

const CLIENT_TOOLS: [&str; 7] = [
    "function",
    "custom_tool",
    "shell",
    "local_shell",
    "apply_patch",
    "computer",
    "tool_search",
];

/// What an item is to the conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Item {
    Message,
    Reasoning,
    /// A call that the client runs.
    Call,
    Output,
    /// A hosted tool's work, or a type that is newer than this code.
    Other,
}

impl Item {
    /// Goes by the pattern of the names, since new kinds of tool keep coming.
    pub(crate) fn of(item: &Value) -> Self {
        let has_call_id = item["call_id"].is_string();
        match string(item, "type") {
            "message" => Self::Message,
            "" if item.get("role").is_some() => Self::Message,
            "reasoning" => Self::Reasoning,
            "function_call" | "custom_tool_call" => Self::Call,
            name if name.ends_with("_call") && has_call_id => Self::Call,
            name if name.ends_with("_call_output") => Self::Output,
            "tool_search_output" if has_call_id => Self::Output,
            _ => Self::Other,
        }
    }
}

pub(crate) fn role(item: &Value) -> Role {
    match Item::of(item) {
        Item::Output => Role::Tool,
        Item::Other if item["type"] == "mcp_approval_response" => Role::User,
        _ => string(item, "role").parse().unwrap_or(Role::Assistant),
    }
}

/// Whether the item stands for one that the provider has stored, which may be of any type.
pub(crate) fn is_reference(item: &Value) -> bool {
    item["type"] == "item_reference"
        || item["type"].is_null() && item["id"].is_string() && item.get("role").is_none()
}

/// Whether this is the call or the output of a tool that the client is known to run.
pub(crate) fn is_of_client_tool(item: &Value) -> bool {
    let name = string(item, "type").trim_end_matches("_output");
    CLIENT_TOOLS.contains(&name.trim_end_matches("_call")) && item["execution"] != "server"
}

pub(crate) fn output_call_id(item: &Value) -> Option<&str> {
    item["call_id"].as_str().or(item["id"].as_str())
}

pub(super) fn view(json: &Value) -> View {
    let items = list(json);
    let mut view = View::new(items.first().map_or(Role::Assistant, role));
    for item in items {
        match Item::of(item) {
            Item::Message => {
                view.name = item["name"].as_str().map(Box::from);
                view.push_content(&item["content"]);
            }
            Item::Reasoning => view.parts.push(reasoning(item)),
            Item::Call => view.calls.push(call(item)),
            Item::Output => {
                view.call_id = Some(output_call_id(item).unwrap_or("").into());
                outputs::read(item, &mut view);
            }
            Item::Other if is_reference(item) => view.parts.push(Part::Other(Block {
                kind: "item_reference".into(),
                json: compact(item).into(),
            })),
            Item::Other => view.parts.push(content::other(item)),
        }
    }
    // A reference that follows a call may stand for its output.
    let mut from_first_call = items.iter().skip_while(|item| Item::of(item) != Item::Call);
    if from_first_call.any(is_reference) {
        for call in &mut view.calls {
            call.needs_result = false;
        }
    }
    view
}

fn reasoning(item: &Value) -> Part {
    let blocks = list(&item["summary"]).iter().chain(list(&item["content"]));
    let texts: Vec<&str> = blocks.filter_map(|block| block["text"].as_str()).collect();
    Part::Thinking(Thinking::new(
        &texts.join("\n"),
        string(item, "encrypted_content"),
        false,
    ))
}

fn arguments_field(item: &Value) -> &'static str {
    ["input", "action", "actions", "operation"]
        .into_iter()
        .find(|field| item.get(field).is_some())
        .unwrap_or("arguments")
}

fn call(item: &Value) -> ToolCall {
    let item_type = string(item, "type");
    let name = item["name"]
        .as_str()
        .unwrap_or(item_type.trim_end_matches("_call"));
    let kind = match item_type {
        "custom_tool_call" => CallKind::Custom,
        _ => CallKind::Function,
    };
    let is_built_in = !matches!(item_type, "function_call" | "custom_tool_call");
    let arguments = &item[arguments_field(item)];
    ToolCall {
        built_in: is_built_in.then(|| item_type.into()),
        needs_result: is_of_client_tool(item) && item["async"] != true,
        ..tool_call(string(item, "call_id"), name, arguments, kind)
    }
}

/// The arguments of each call, in order.
pub(crate) fn arguments_mut(json: &mut Value) -> Vec<Option<&mut Value>> {
    let calls = list_mut(json)
        .iter_mut()
        .filter(|item| Item::of(item) == Item::Call);
    calls
        .map(|item| {
            let field = arguments_field(item);
            slot(item, field)
        })
        .collect()
}

pub(crate) fn into_items(json: Value) -> Vec<Value> {
    match json {
        Value::Array(items) => items,
        single => vec![single],
    }
}

pub(crate) fn from_items(items: Vec<Value>) -> Value {
    match <[Value; 1]>::try_from(items) {
        Ok([single]) => single,
        Err(items) => Value::Array(items),
    }
}

/// Runs `change` on the content of each message item and on the output of a result.
pub(crate) fn edit_contents(json: &mut Value, role: Role, change: impl FnOnce(Vec<&mut Value>)) {
    let mut items = into_items(json.take());
    if role == Role::Assistant && !items.iter().any(|item| Item::of(item) == Item::Message) {
        // In front, so that it does not come between a reasoning item and what that led to.
        items.insert(0, json!({"role": "assistant", "content": ""}));
    }
    change(items.iter_mut().flat_map(contents_mut).collect());
    drop_empty_messages(&mut items);
    *json = from_items(items);
}

fn contents_mut(item: &mut Value) -> Vec<&mut Value> {
    match Item::of(item) {
        Item::Message => Vec::from_iter(slot(item, "content")),
        Item::Output => outputs::contents_mut(item),
        _ => Vec::new(),
    }
}

/// Keeps the last item of all, and one that a reasoning item needs after it.
fn drop_empty_messages(items: &mut Vec<Value>) {
    let mut left = items.len();
    let mut previous = Item::Other;
    items.retain(|item| {
        let kind = Item::of(item);
        let is_empty = kind == Item::Message
            && list(&item["content"])
                .iter()
                .all(|block| content::text_of(block) == Some(""));
        let goes = is_empty && left > 1 && previous != Item::Reasoning;
        left -= usize::from(goes);
        previous = kind;
        !goes
    });
}

pub(crate) fn set_calls(json: &mut Value, calls: &[ToolCall]) {
    let mut items = into_items(json.take());
    items.retain(|item| Item::of(item) != Item::Call);
    items.extend(calls.iter().map(|call| {
        let (item_type, field) = match call.kind {
            CallKind::Custom => ("custom_tool_call", "input"),
            _ => ("function_call", "arguments"),
        };
        json!({"type": item_type, "call_id": call.id, "name": call.name, field: call.arguments})
    }));
    // The API refuses reasoning whose call is gone.
    while items
        .pop_if(|item| Item::of(item) == Item::Reasoning)
        .is_some()
    {}
    if items.is_empty() {
        items.push(json!({"role": "assistant", "content": ""}));
    }
    drop_empty_messages(&mut items);
    *json = from_items(items);
}
