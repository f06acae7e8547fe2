//! Putting together the fields that a provider adds to a reply, which it may require back.

use serde_json::{Map, Value};

/// The fields of a message that are read elsewhere, or that no server takes in a request.
const NOT_EXTRA: [&str; 16] = [
    "role",
    "content",
    "refusal",
    "reasoning",
    "reasoning_content",
    "tool_calls",
    "function_call",
    "annotations",
    "audio",
    "channel",
    "executed_tools",
    "images",
    "index",
    "logprobs",
    "token_id",
    "token_ids",
];

/// The fields of a message or a delta that belong to the provider.
pub(super) fn of(delta: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let fields = delta.as_object().into_iter().flatten();
    fields.filter(|(key, _)| !NOT_EXTRA.contains(&key.as_str()))
}

/// Adds one delta's piece of the field `key`. Text grows, objects merge and lists get longer.
pub(super) fn merge(fields: &mut Map<String, Value>, key: &str, piece: &Value) {
    if piece.is_null() || piece == "" || piece.as_array().is_some_and(Vec::is_empty) {
        return;
    }
    match (fields.get_mut(key), piece) {
        // A signature comes whole, and a label is repeated with every piece.
        (Some(Value::String(text)), Value::String(more))
            if !key.contains("signature") && *text != *more =>
        {
            text.push_str(more);
        }
        (Some(Value::Object(known)), Value::Object(more)) => merge_all(known, more),
        (Some(Value::Array(entries)), Value::Array(more)) => {
            for entry in more {
                match (entries.last_mut(), entry) {
                    (Some(Value::Object(last)), Value::Object(next)) if continues(last, next) => {
                        merge_all(last, next);
                    }
                    _ => entries.push(entry.clone()),
                }
            }
        }
        _ => {
            fields.insert(key.to_owned(), piece.clone());
        }
    }
}

fn merge_all(fields: &mut Map<String, Value>, more: &Map<String, Value>) {
    for (key, piece) in more {
        merge(fields, key, piece);
    }
}

/// Whether `next` is more of the entry `last`, as in OpenRouter's `reasoning_details`. An entry
/// with encrypted `data` comes whole.
fn continues(last: &Map<String, Value>, next: &Map<String, Value>) -> bool {
    let agrees = |key: &str| match (last.get(key), next.get(key)) {
        (Some(old), Some(new)) => old == new || old.is_null() || new.is_null(),
        _ => true,
    };
    next.contains_key("index")
        && !last.contains_key("data")
        && ["index", "type", "id"].into_iter().all(agrees)
}
