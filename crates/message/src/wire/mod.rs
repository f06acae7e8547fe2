//! What the JSON of one message means in each dialect.
//!
//! Nothing here fails: readers refuse malformed messages before they get this far.

pub(crate) mod anthropic;
pub(crate) mod chat;
pub(crate) mod content;
pub(crate) mod hosted;
pub(crate) mod outputs;
pub(crate) mod responses;

use serde_json::{Value, json};

use crate::tool_call::CallKind;
use crate::{Dialect, Part, Role, ToolCall};

/// A message's content in the one shape that all dialects share.
pub(crate) struct View {
    pub(crate) role: Role,
    pub(crate) name: Option<Box<str>>,
    pub(crate) parts: Vec<Part>,
    pub(crate) calls: Vec<ToolCall>,
    pub(crate) call_id: Option<Box<str>>,
    pub(crate) is_error: bool,
    pub(crate) has_blank_block: bool,
}

impl View {
    fn new(role: Role) -> Self {
        Self {
            role,
            name: None,
            // Most messages have one part, and a growing vector starts with room for four.
            parts: Vec::with_capacity(1),
            calls: Vec::new(),
            call_id: None,
            is_error: false,
            has_blank_block: false,
        }
    }

    /// Starts from the `role` and `name` of a message object.
    fn of_speaker(json: &Value) -> Self {
        Self {
            name: json["name"].as_str().map(Box::from),
            ..Self::new(Role::from_wire(string(json, "role")).unwrap_or(Role::User))
        }
    }
}

pub(crate) fn view(dialect: Dialect, json: &Value) -> View {
    let mut view = match dialect {
        Dialect::OpenAiChat => chat::view(json),
        Dialect::OpenAiResponses => responses::view(json),
        Dialect::Anthropic => anthropic::view(json),
    };
    view.calls.shrink_to_fit();
    view
}

pub(crate) fn set_calls(dialect: Dialect, json: &mut Value, calls: &[ToolCall]) {
    match dialect {
        Dialect::OpenAiChat => chat::set_calls(json, calls),
        Dialect::OpenAiResponses => responses::set_calls(json, calls),
        Dialect::Anthropic => anthropic::set_calls(json, calls),
    }
}

fn tool_call(id: &str, name: &str, arguments: &Value, kind: CallKind) -> ToolCall {
    let (arguments, kind) = match arguments {
        Value::String(text) if kind != CallKind::Structured => (text.clone(), kind),
        Value::Null => ("{}".to_owned(), kind),
        value if kind == CallKind::Function => (compact(value), CallKind::Structured),
        value => (compact(value), kind),
    };
    ToolCall {
        kind,
        ..ToolCall::new(id, name, arguments)
    }
}

/// Arguments as the object that Anthropic wants, whatever the text holds.
pub(crate) fn arguments_object(text: &str) -> Value {
    match serde_json::from_str(text) {
        Ok(object @ Value::Object(_)) if depth(&object) <= crate::MAX_DEPTH => object,
        _ if text.trim().is_empty() => json!({}),
        _ => json!({"input": text}),
    }
}

/// How many arrays and objects are nested at the deepest place.
pub(crate) fn depth(json: &Value) -> usize {
    match json {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

pub(crate) fn compact(json: &Value) -> String {
    // A `Value` always serialises, and this is faster than its `Display`.
    serde_json::to_string(json).unwrap_or_default()
}

/// Parses what [`compact`] wrote. [`crate::MAX_DEPTH`] keeps that within the parser's reach.
pub(crate) fn reparse(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_default()
}

/// A string field, or `""`.
pub(crate) fn string<'a>(json: &'a Value, key: &str) -> &'a str {
    json[key].as_str().unwrap_or("")
}

/// The items of an array; nothing for `null`; any other value as the only item.
pub(crate) fn list(json: &Value) -> &[Value] {
    match json {
        Value::Array(items) => items,
        Value::Null => &[],
        single => std::slice::from_ref(single),
    }
}

pub(crate) fn list_mut(json: &mut Value) -> &mut [Value] {
    match json {
        Value::Array(items) => items,
        Value::Null => &mut [],
        single => std::slice::from_mut(single),
    }
}

/// A field of an object, made `null` if it is missing.
pub(crate) fn slot<'a>(json: &'a mut Value, key: &str) -> Option<&'a mut Value> {
    Some(json.as_object_mut()?.entry(key).or_insert(Value::Null))
}

pub(crate) fn set(json: &mut Value, key: &str, value: Value) {
    if let Some(slot) = slot(json, key) {
        *slot = value;
    }
}

/// Takes a field out and keeps the order of the others.
pub(crate) fn remove(json: &mut Value, key: &str) -> Option<Value> {
    json.as_object_mut()?.shift_remove(key)
}
