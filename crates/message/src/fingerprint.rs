//! The hash of a message. Stores and caches keep it, so the bytes that go into it must never change.

use serde_json::Value;
use xxhash_rust::xxh3::Xxh3Default;

use crate::tool_call::CallKind;
use crate::wire::{self, content::CACHE_MARKS};
use crate::{Message, Part};

impl Message {
    /// A hash of role, name, parts, calls, call id and timestamp, the same in every version and on
    /// every platform.
    ///
    /// It ignores what clients change when they resend a history: cache marks, `pinned`, key order,
    /// the timestamp's offset, and whether text is a string or a single part. It is not a
    /// cryptographic hash.
    pub fn fingerprint(&self) -> u128 {
        *self.cached_fingerprint().get_or_init(|| hash(self))
    }
}

fn hash(message: &Message) -> u128 {
    let mut hasher = Xxh3Default::new();
    // A tag and a length before each field keep neighbours from running together.
    let mut field = |tag: u8, bytes: &[u8]| {
        hasher.update(&[tag]);
        hasher.update(&(bytes.len() as u64).to_le_bytes());
        hasher.update(bytes);
    };
    field(b'r', message.role().as_str().as_bytes());
    if let Some(name) = message.name() {
        field(b'n', name.as_bytes());
    }
    for part in message.parts() {
        match part {
            Part::Text(text) => field(b't', text.as_bytes()),
            Part::Image(image) => {
                field(b'i', image.source.as_bytes());
                field(b'd', image.detail().unwrap_or("").as_bytes());
            }
            Part::Thinking(thinking) => {
                field(b'k', thinking.text().as_bytes());
                field(b's', &thinking.opaque_hash.to_le_bytes());
            }
            Part::Other(block) => {
                let mut json = wire::reparse(block.json());
                remove_cache_marks(&mut json);
                field(b'o', sorted(json).as_bytes());
            }
        }
    }
    for call in message.tool_calls() {
        field(b'c', call.id().as_bytes());
        field(b'f', call.name().as_bytes());
        match call.kind {
            CallKind::Structured => field(b'a', sorted(wire::reparse(call.arguments())).as_bytes()),
            _ => field(b'a', call.arguments().as_bytes()),
        }
    }
    if let Some(id) = message.tool_call_id() {
        field(b'x', id.as_bytes());
    }
    if let Some(timestamp) = message.timestamp() {
        field(b'w', &timestamp.as_nanosecond().to_le_bytes());
    }
    hasher.digest128()
}

fn sorted(mut json: Value) -> String {
    json.sort_all_objects();
    wire::compact(&json)
}

fn remove_cache_marks(json: &mut Value) {
    match json {
        Value::Object(fields) => {
            fields.retain(|key, _| !CACHE_MARKS.contains(&key.as_str()));
            fields.values_mut().for_each(remove_cache_marks);
        }
        Value::Array(items) => items.iter_mut().for_each(remove_cache_marks),
        _ => {}
    }
}
