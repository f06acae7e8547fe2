//! Building a reply from the chunks of a stream. A whole completion is a single such chunk.

use ctxmem_message::ToolCall;
use serde_json::Value;

use super::retry::Failure;
use super::server_error;
use crate::{Error, Finish, Reply, Result, Usage};

pub(super) const MAX_REPLY_BYTES: usize = 16 * 1024 * 1024;
const MAX_TOOL_CALLS: usize = 1024;

#[derive(Default)]
pub(super) struct Assembly {
    reply: Reply,
    calls: Vec<Call>,
    finish: Option<Finish>,
    has_choice: bool,
    bytes: usize,
}

#[derive(Default)]
struct Call {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
}

impl Assembly {
    /// Takes in one chunk, and returns the text that it added.
    pub(super) fn add(&mut self, chunk: &Value) -> Result<&str, Failure> {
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
                .or_else(|| filled(&chunk[key]).map(str::to_owned));
        }
        self.finish = filled(&choice["finish_reason"])
            .map(Finish::from_wire)
            .or(self.finish.take());

        let known = self.reply.text.len();
        if choice["delta"].is_object() {
            self.add_delta(&choice["delta"], true)?;
        } else if choice["message"].is_object() {
            self.add_delta(&choice["message"], false)?;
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
        for text in parts.chain([&delta["content"]]).filter_map(filled) {
            self.bytes += text.len();
            self.reply.text.push_str(text);
        }
        let reasoning = filled(&delta["reasoning_content"]).or(filled(&delta["reasoning"]));
        let refusal = filled(&delta["refusal"]);
        for (field, text) in [
            (&mut self.reply.reasoning, reasoning),
            (&mut self.reply.refusal, refusal),
        ] {
            if let Some(text) = text {
                self.bytes += text.len();
                field.get_or_insert_default().push_str(text);
            }
        }
        list(&delta["tool_calls"])
            .iter()
            .try_for_each(|call| self.add_call(call, is_partial))
    }

    fn add_call(&mut self, delta: &Value, is_partial: bool) -> Result<()> {
        let (index, id) = (delta["index"].as_u64(), filled(&delta["id"]));
        let name = filled(&delta["function"]["name"]);
        let continued = self.continued_call(index, id, name).filter(|_| is_partial);
        let at = continued.unwrap_or(self.calls.len());
        if at == MAX_TOOL_CALLS {
            return Err(Error::TooLarge {
                limit: MAX_TOOL_CALLS,
                unit: "tool calls",
            });
        }
        if continued.is_none() {
            self.calls.push(Call {
                index,
                ..Call::default()
            });
        }
        let arguments = match &delta["function"]["arguments"] {
            Value::Null => String::new(),
            Value::String(piece) => piece.clone(),
            parsed => parsed.to_string(),
        };
        let call = &mut self.calls[at];
        let id = id.filter(|_| call.id.is_empty()).unwrap_or_default();
        // Some servers repeat the name with each piece.
        let name = name.filter(|name| *name != call.name).unwrap_or_default();
        self.bytes += id.len() + name.len() + arguments.len();
        call.id.push_str(id);
        call.name.push_str(name);
        call.arguments.push_str(&arguments);
        Ok(())
    }

    /// The call that a delta adds to. Servers leave out the index, the id or both, or give every
    /// call the index 0.
    fn continued_call(
        &self,
        index: Option<u64>,
        id: Option<&str>,
        name: Option<&str>,
    ) -> Option<usize> {
        let at_index = |call: &Call| index.is_none() || call.index == index;
        let by_id = self
            .calls
            .iter()
            .rposition(|call| at_index(call) && id == Some(&call.id));
        by_id.or_else(|| {
            let at = self.calls.iter().rposition(at_index)?;
            let is_named_again = name.is_some() && !self.calls[at].name.is_empty();
            let starts_another = is_named_again && (id.is_some() || index.is_none());
            (!starts_another).then_some(at)
        })
    }

    pub(super) fn finish(self) -> Result<Reply> {
        if !self.has_choice {
            return Err(Error::Malformed("it holds no message".into()));
        }
        let finish = match self.finish {
            Some(Finish::Stop) | None if !self.calls.is_empty() => Finish::ToolCalls,
            Some(finish) => finish,
            None => Finish::Other("unreported".into()),
        };
        let mut reply = Reply {
            finish,
            ..self.reply
        };
        for (
            number,
            Call {
                id,
                name,
                arguments,
                ..
            },
        ) in (1..).zip(self.calls)
        {
            if name.is_empty() {
                return Err(Error::Malformed(format!("tool call {number} has no name")));
            }
            let id = if id.is_empty() {
                format!("call_{number}")
            } else {
                id
            };
            let has_none = arguments.is_empty() && reply.finish != Finish::Length;
            reply.tool_calls.push(ToolCall::new(
                id,
                name,
                if has_none { "{}".into() } else { arguments },
            ));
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

fn filled(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
