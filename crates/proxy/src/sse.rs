//! Writing server-sent events.

use serde::Serialize;

/// The content type of a stream of events.
pub const CONTENT_TYPE: &str = "text/event-stream";
/// A comment, which keeps a quiet connection open.
pub const KEEP_ALIVE: &str = ": keep-alive\n\n";

/// One event. JSON on one line cannot end it early, and neither can the name.
pub fn event(name: Option<&str>, data: &impl Serialize) -> String {
    let data = serde_json::to_string(data).unwrap_or_default();
    match name.filter(|name| !name.contains(['\r', '\n'])) {
        Some(name) => format!("event: {name}\ndata: {data}\n\n"),
        None => format!("data: {data}\n\n"),
    }
}
