//! An error that a provider reports after a status of 200, before any of the reply.

use std::time::Duration;

use ctxmem_llm::wire::Events;
use futures_util::{StreamExt, stream};
use http_body_util::{BodyExt, BodyStream, StreamBody};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use crate::Body;

/// A request is measured before any work on it, so a model that is silent for longer has taken it.
const MAX_WAIT: Duration = Duration::from_secs(10);
/// The first events of Responses repeat the request's instructions and tools.
const MAX_HELD_BYTES: usize = 4 << 20;

/// The error in a whole reply or an event, in the shape of a refusal's body.
pub(crate) fn in_json(json: &Value) -> Option<Vec<u8>> {
    let at_top = Some(json).filter(|json| json["type"] == "error");
    let nested = [&json["error"], &json["response"]["error"]].into_iter();
    let error = nested.chain(at_top).find(|error| !error.is_null())?;
    Some(json!({"error": error}).to_string().into_bytes())
}

/// Reads a stream up to its first event that says anything. Gives that event's error, if it has
/// one, and the stream from its start.
pub(crate) async fn in_stream(mut body: Body) -> (Option<Vec<u8>>, Body) {
    let deadline = Instant::now() + MAX_WAIT;
    let (mut held, mut bytes, mut events) = (Vec::new(), 0, Events::default());
    let (mut first, mut has_ended) = (None, false);
    while first.is_none() && !has_ended && bytes < MAX_HELD_BYTES {
        let Ok(frame) = timeout_at(deadline, body.frame()).await else {
            break;
        };
        let data = match &frame {
            Some(Ok(frame)) => frame.data_ref().map_or(&[][..], |data| &data[..]),
            // A last event may lack its blank line.
            _ => &b"\n\n"[..],
        };
        bytes += data.len();
        let read = events.push(data).unwrap_or_default().into_iter();
        let mut read = read.map(|data| serde_json::from_slice::<Value>(&data).unwrap_or_default());
        first = read.find(|event| !is_preamble(event));
        has_ended = !matches!(frame, Some(Ok(_)));
        held.extend(frame);
    }
    let rest = stream::iter((!has_ended).then(|| BodyStream::new(body))).flatten();
    let body = Body::new(StreamBody::new(stream::iter(held).chain(rest)));
    (first.as_ref().and_then(in_json), body)
}

fn is_preamble(event: &Value) -> bool {
    if let Some(kind) = event["type"].as_str() {
        let opening = [
            "response.created",
            "response.queued",
            "response.in_progress",
        ];
        return kind == "ping" || opening.contains(&kind);
    }
    let choice = &event["choices"][0];
    let mut delta = choice["delta"].as_object().into_iter().flatten();
    event["choices"].is_array()
        && event["error"].is_null()
        && choice["finish_reason"].is_null()
        && delta.all(|(name, value)| name == "role" || value.is_null() || value == "")
}
