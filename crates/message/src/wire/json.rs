//! Reading and changing JSON values that may have any shape.

use serde_json::{Value, json};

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
