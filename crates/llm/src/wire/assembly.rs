//! Building a reply from the chunks of a stream. A whole completion is a single such chunk.

use ctxmem_message::ToolCall;
use serde_json::Value;

use super::retry::Failure;
use super::tool_calls::{ToolCalls, non_empty};
use super::{extra_fields, server_error};
use crate::{Error, Finish, Reply, Result, Usage};

pub(crate) const MAX_REPLY_BYTES: usize = 16 * 1024 * 1024;
const MAX_TOOL_CALLS: usize = 1024;
const WINDOW_EXCEEDED: &str = "model_context_window_exceeded";

#[derive(Default)]
pub(crate) struct Assembly {
    reply: Reply,
    calls: ToolCalls,
    finish: Option<Finish>,
    has_choice: bool,
    bytes: usize,
}

impl Assembly {
    /// Takes in one chunk, and returns the text that it added.
    pub(crate) fn add(&mut self, chunk: &Value) -> Result<&str, Failure> {
        let choice = &chunk["choices"][0];
        if let Some(error) = [chunk, choice]
            .into_iter()
            .find(|json| server_error::is_error(json))
        {
            return Err(server_error::from_payload(error));
        }
        if choice["finish_reason"] == "error" {
            return Err(server_error::from_payload(
                &"the model stopped with an error".into(),
            ));
        }
        let reply = &mut self.reply;
        reply.usage = usage(&chunk["usage"]).or(reply.usage);
        for (field, key) in [
            (&mut reply.model, "model"),
            (&mut reply.system_fingerprint, "system_fingerprint"),
        ] {
            *field = field
                .take()
                .or_else(|| non_empty(&chunk[key]).map(str::to_owned));
        }
        self.finish = non_empty(&choice["finish_reason"])
            .map(Finish::from_wire)
            .or(self.finish.take());

        let known = self.reply.text.len();
        if choice["delta"].is_object() {
            self.add_delta(&choice["delta"], true)?;
        } else if choice["message"].is_object() {
            self.add_delta(&choice["message"], false)?;
        }
        // Some servers report an overflow as a reply that ends before it begins.
        if choice["finish_reason"] == WINDOW_EXCEEDED && self.bytes == 0 {
            return Err(Error::ContextTooLong {
                limit: None,
                used: None,
                message: WINDOW_EXCEEDED.into(),
            }
            .into());
        }
        if self.bytes > MAX_REPLY_BYTES {
            return Err(Error::TooLarge {
                limit: MAX_REPLY_BYTES,
                unit: "bytes",
            }
            .into());
        }
        Ok(&self.reply.text[known..])
    }

    fn add_delta(&mut self, delta: &Value, is_partial: bool) -> Result<()> {
        self.has_choice = true;
        let parts = list(&delta["content"]).iter().map(|part| &part["text"]);
        for text in parts.chain([&delta["content"]]).filter_map(non_empty) {
            self.bytes += text.len();
            self.reply.text.push_str(text);
        }
        let reasoning_content = non_empty(&delta["reasoning_content"]);
        let reasoning = reasoning_content.or(non_empty(&delta["reasoning"]));
        self.reply.has_reasoning_field |= reasoning.is_some() && reasoning_content.is_none();
        let refusal = non_empty(&delta["refusal"]);
        for (field, text) in [
            (&mut self.reply.reasoning, reasoning),
            (&mut self.reply.refusal, refusal),
        ] {
            if let Some(text) = text {
                self.bytes += text.len();
                field.get_or_insert_default().push_str(text);
            }
        }
        for (key, piece) in extra_fields::of(delta).filter(|(_, piece)| !piece.is_null()) {
            self.bytes += key.len() + piece.to_string().len();
            extra_fields::merge(&mut self.reply.extra_fields, key, piece);
        }
        for call in list(&delta["tool_calls"]) {
            let place = if is_partial {
                self.calls.add_delta(call)
            } else {
                self.calls.start(call)
            };
            if place == MAX_TOOL_CALLS {
                return Err(Error::TooLarge {
                    limit: MAX_TOOL_CALLS,
                    unit: "tool calls",
                });
            }
            self.bytes += text_bytes(call);
        }
        Ok(())
    }

    pub(crate) fn finish(self) -> Result<Reply> {
        if !self.has_choice {
            return Err(Error::Malformed("it holds no message".into()));
        }
        let finish = match self.finish {
            Some(Finish::Stop) | None if !self.calls.all().is_empty() => Finish::ToolCalls,
            Some(finish) => finish,
            None => Finish::Other("unreported".into()),
        };
        let mut reply = Reply {
            finish,
            ..self.reply
        };
        for (number, call) in (1..).zip(self.calls.all()) {
            if call.name.is_empty() {
                return Err(Error::Malformed(format!("tool call {number} has no name")));
            }
            let id = call
                .id()
                .map_or_else(|| format!("call_{number}"), str::to_owned);
            let has_none = call.arguments.is_empty() && reply.finish != Finish::Length;
            let arguments = if has_none { "{}" } else { &call.arguments };
            let call = ToolCall::new(id, call.name(), arguments).with_extra_fields(&call.fields);
            reply.tool_calls.push(call);
        }
        Ok(reply)
    }
}

fn usage(json: &Value) -> Option<Usage> {
    let count = |value: &Value| usize::try_from(value.as_u64()?).ok();
    let cached = count(&json["prompt_tokens_details"]["cached_tokens"])
        .or(count(&json["prompt_cache_hit_tokens"]));
    Some(Usage {
        // No prompt is free: a server that says 0 has not counted.
        prompt: count(&json["prompt_tokens"]).filter(|&tokens| tokens > 0)?,
        cached: cached.unwrap_or(0),
        completion: count(&json["completion_tokens"]).unwrap_or(0),
    })
}

/// The size of the strings in `value`.
fn text_bytes(value: &Value) -> usize {
    match value {
        Value::Object(fields) => fields.values().map(text_bytes).sum(),
        Value::Array(items) => items.iter().map(text_bytes).sum(),
        other => other.as_str().map_or(0, str::len),
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
