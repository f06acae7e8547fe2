//! Reaching every text in a message, and in the JSON that a text may hold.

use std::sync::LazyLock;

use ctxmem_message::{Dialect, Message, Part};
use regex::{Captures, Regex};
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::phrases::MARK;

/// The fields that make a message valid, and hold none of the user's words.
const STRUCTURE: [&str; 22] = [
    "role",
    "type",
    "id",
    "name",
    "call_id",
    "tool_call_id",
    "tool_use_id",
    "status",
    "signature",
    "thought_signature",
    "fingerprint",
    "caller_id",
    "approval_request_id",
    "clear_at",
    "encrypted_content",
    "encrypted_index",
    "media_type",
    "cache_control",
    "detail",
    "phase",
    "namespace",
    "server_label",
];
/// The fields whose keys and numbers are content as well.
const ARGUMENTS: [&str; 2] = ["input", "arguments"];
/// The fields that may hold the bytes of a file.
const PAYLOADS: [&str; 3] = ["data", "file_data", "result"];
const MIN_PAYLOAD_BYTES: usize = 64;

/// Gives what is to stand in place of a plain text, if anything.
pub(super) type Rewrite<'a> = dyn FnMut(&str) -> Option<String> + 'a;

/// Calls `visit` with each plain text in `message`.
pub(super) fn each_text(message: &Message, mut visit: impl FnMut(&str)) {
    in_wire(&mut message.to_json(), &mut |text| {
        visit(text);
        None
    });
}

/// `message` with its texts rewritten, if any is.
pub(super) fn in_message(message: &Message, rewrite: &mut Rewrite<'_>) -> Option<Message> {
    // Signed thinking cannot be edited, only left out.
    let changes_thinking = message.parts().iter().any(|part| match part {
        Part::Thinking(thought) => {
            thought.is_signed() && in_text(thought.text(), rewrite).is_some()
        }
        _ => false,
    });
    let unsigned = changes_thinking.then(|| unsigned(message));
    let mut stored = serde_json::to_value(unsigned.as_ref().unwrap_or(message)).ok()?;
    if !in_wire(stored.get_mut("wire")?, rewrite) {
        return unsigned;
    }
    Some(serde_json::from_value(stored).unwrap_or_else(|_| message.with_text(MARK)))
}

/// `message` with nothing left but what keeps the conversation valid: its role and its calls' ids.
pub(super) fn emptied(message: &Message) -> Message {
    // The built-in calls of Responses need their fields, so only the texts in those go.
    let keeps_shape = message.dialect() == Dialect::OpenAiResponses;
    let calls = (0..message.tool_calls().len())
        .filter(|_| !keeps_shape)
        .map(|call| (call, "{}"));
    let bare = unsigned(&message.with_text(MARK)).with_arguments_of_calls(calls);
    // Unsigned reasoning, and fields that only some providers have.
    let mut rest = |text: &str| (!text.is_empty() && text != MARK).then(|| MARK.to_owned());
    in_message(&bare, &mut rest).unwrap_or(bare)
}

fn unsigned(message: &Message) -> Message {
    let without = message.without_signed_thinking();
    let without = without.or_else(|| message.with_text(MARK).without_signed_thinking());
    without.unwrap_or_else(|| Message::assistant(MARK))
}

/// Whether anything changed. Depth is bounded by the JSON parser's own limit.
fn in_wire(value: &mut Value, rewrite: &mut Rewrite<'_>) -> bool {
    let mut changed = false;
    match value {
        Value::String(text) => {
            if let Some(new) = in_text(text, rewrite) {
                (*text, changed) = (new, true);
            }
        }
        Value::Array(items) => {
            for item in items {
                changed |= in_wire(item, rewrite);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                let key = key.as_str();
                let is_file = |data: &str| data.len() >= MIN_PAYLOAD_BYTES && is_base64(data);
                if STRUCTURE.contains(&key)
                    || PAYLOADS.contains(&key) && field.as_str().is_some_and(is_file)
                {
                    continue;
                }
                if !ARGUMENTS.contains(&key) || !field.is_object() {
                    changed |= in_wire(field, rewrite);
                } else if let Some(new) = in_text(&field.to_string(), rewrite) {
                    *field = serde_json::from_str(&new).unwrap_or_else(|_| serde_json::json!({}));
                    changed = true;
                }
            }
        }
        _ => {}
    }
    changed
}

/// `text` rewritten, if that changes it. JSON stays JSON in its own layout, and its escapes are
/// read.
pub(super) fn in_text(text: &str, rewrite: &mut Rewrite<'_>) -> Option<String> {
    let encoded = text
        .strip_prefix("data:")
        .and_then(|url| url.split_once(";base64,"));
    if encoded.is_some_and(|(kind, data)| !kind.contains(char::is_whitespace) && is_base64(data)) {
        return None;
    }
    let is_json = text.trim_start().starts_with(['{', '['])
        && serde_json::from_str::<IgnoredAny>(text).is_ok();
    if is_json {
        return in_literals(text, |_| true, rewrite);
    }
    // JSON within other text, such as an event stream or a log.
    let has_escapes = |text: &str| text.contains('\\');
    let unescaped = has_escapes(text).then(|| in_literals(text, has_escapes, rewrite));
    let unescaped = unescaped.flatten();
    rewrite(unescaped.as_deref().unwrap_or(text)).or(unescaped)
}

/// Each level of strings within strings doubles the escapes, which bounds the depth.
fn in_literals(text: &str, wanted: fn(&str) -> bool, rewrite: &mut Rewrite<'_>) -> Option<String> {
    #[expect(clippy::unwrap_used, reason = "the pattern is fixed")]
    static LITERAL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\\n]|\\.)*"|-?[0-9][0-9.eE+-]*"#).unwrap());
    let new = LITERAL.replace_all(text, |found: &Captures<'_>| {
        let literal = &found[0];
        let new = wanted(literal).then(|| match serde_json::from_str::<String>(literal) {
            Ok(inner) => in_text(&inner, rewrite),
            Err(_) => rewrite(literal.trim_matches('"')),
        });
        new.flatten()
            .map_or_else(|| literal.to_owned(), |new| Value::from(new).to_string())
    });
    (new != text).then(|| new.into_owned())
}

fn is_base64(data: &str) -> bool {
    data.bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
}
