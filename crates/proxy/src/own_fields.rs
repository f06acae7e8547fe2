//! The fields of a message that only ctxmem knows, and that a provider may refuse.

use bytes::Bytes;
use serde_json::Value;

const OWN_FIELDS: [&str; 2] = ["timestamp", "pinned"];

/// A request body without the `timestamp` and `pinned` of its messages. One that has none stays
/// byte for byte.
pub fn without_own_fields(body: Bytes) -> Bytes {
    let text = str::from_utf8(&body).unwrap_or_default();
    let is_named = |name: &&str| text.contains(&format!("\"{name}\""));
    if !OWN_FIELDS.iter().any(is_named) {
        return body;
    }
    let mut request: Value = serde_json::from_str(text).unwrap_or_default();
    let mut had_any = false;
    for list in ["messages", "input"] {
        let messages = request.get_mut(list).and_then(Value::as_array_mut);
        let messages = messages.into_iter().flatten();
        for message in messages.filter_map(Value::as_object_mut) {
            for name in OWN_FIELDS {
                had_any |= message.shift_remove(name).is_some();
            }
        }
    }
    if had_any {
        request.to_string().into()
    } else {
        body
    }
}
