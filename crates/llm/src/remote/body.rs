//! The JSON of a request, in the fields that this server takes.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ctxmem_message::{Dialect, Rendered};
use serde_json::{Value, json};

use crate::{Error, Request, Result};

const REFUSALS: [&str; 7] = [
    "unsupported",
    "not supported",
    "unrecognized",
    "unknown",
    "extra",
    "not permitted",
    "not allowed",
];

/// The fields of an assistant message and of its calls that every server takes.
const STANDARD: [&str; 10] = [
    "role",
    "content",
    "name",
    "refusal",
    "function_call",
    "tool_calls",
    "id",
    "type",
    "function",
    "custom",
];

/// A choice of the fields that servers disagree on.
#[derive(Clone, Copy)]
pub(super) struct Fields {
    max_completion_tokens: bool,
    stream_options: bool,
    /// Whether earlier replies go back with the fields that their provider added.
    extra_fields: bool,
}

impl Fields {
    fn limit(self) -> &'static str {
        if self.max_completion_tokens {
            "max_completion_tokens"
        } else {
            "max_tokens"
        }
    }
}

/// The fields that a server is believed to take, corrected when it refuses one.
pub(super) struct Quirks {
    max_completion_tokens: AtomicBool,
    stream_options: AtomicBool,
    extra_fields: AtomicBool,
}

impl Quirks {
    /// How many corrections one call can need.
    pub(super) const COUNT: usize = 3;

    /// `max_tokens` is the safer guess elsewhere: a server that dislikes it says so, whereas
    /// Ollama ignores `max_completion_tokens` in silence.
    pub(super) fn guess(host: &str, model: &str) -> Self {
        let is_openai = host.ends_with(".openai.com") || host.ends_with(".openai.azure.com");
        let is_o_series = matches!(model.as_bytes(), [b'o', b'1'..=b'9', ..]);
        let reasons = is_o_series || model.starts_with("gpt-5") || model.starts_with("gpt-6");
        Self {
            max_completion_tokens: AtomicBool::new(is_openai || reasons),
            stream_options: AtomicBool::new(true),
            extra_fields: AtomicBool::new(true),
        }
    }

    pub(super) fn fields(&self) -> Fields {
        Fields {
            max_completion_tokens: self.max_completion_tokens.load(Relaxed),
            stream_options: self.stream_options.load(Relaxed),
            extra_fields: self.extra_fields.load(Relaxed),
        }
    }

    /// Whether `error` refuses one of the fields `sent`, which later requests then avoid.
    pub(super) fn learn(&self, request: &Request, sent: Fields, error: &Error) -> bool {
        let Error::Api {
            status: Some(400 | 422),
            message,
            ..
        } = error
        else {
            return false;
        };
        let message = message.to_lowercase();
        if !REFUSALS.iter().any(|words| message.contains(words)) {
            false
        } else if sent.stream_options && message.contains("stream_options") {
            self.stream_options.store(false, Relaxed);
            true
        } else if message.contains(sent.limit()) {
            self.max_completion_tokens
                .store(!sent.max_completion_tokens, Relaxed);
            true
        } else if sent.extra_fields
            && remove_extra_fields(&mut messages(request))
                .iter()
                .any(|name| message.contains(name))
        {
            // A conversation that another provider began.
            self.extra_fields.store(false, Relaxed);
            true
        } else {
            false
        }
    }
}

fn messages(request: &Request) -> Value {
    Rendered::array(&request.messages, Dialect::OpenAiChat).into_value()
}

/// Takes what providers added out of the replies among `messages`, and gives its names in lower case.
fn remove_extra_fields(messages: &mut Value) -> Vec<String> {
    let mut names = Vec::new();
    let mut strip = |holder: &mut Value| {
        if let Some(fields) = holder.as_object_mut() {
            let is_standard = |key: &String| STANDARD.contains(&key.as_str());
            let extra = fields.keys().filter(|key| !is_standard(key));
            names.extend(extra.map(|key| key.to_lowercase()));
            fields.retain(|key, _| is_standard(key));
        }
    };
    let messages = messages.as_array_mut().into_iter().flatten();
    for reply in messages.filter(|message| message["role"] == "assistant") {
        strip(reply);
        let calls = reply.get_mut("tool_calls").and_then(Value::as_array_mut);
        calls.into_iter().flatten().for_each(&mut strip);
    }
    names
}

pub(super) fn write(
    request: &Request,
    model: &str,
    streams: bool,
    fields: Fields,
) -> Result<String> {
    let mut body = json!({"model": model});
    body["messages"] = messages(request);
    if !fields.extra_fields {
        remove_extra_fields(&mut body["messages"]);
    }
    if !request.tools.is_empty() {
        body["tools"] = request.tools.clone().into();
        if request.must_answer {
            body["tool_choice"] = "none".into();
        }
    }
    if let Some(tokens) = request.max_tokens {
        body[fields.limit()] = tokens.into();
    }
    if let Some(temperature) = request.temperature {
        if !temperature.is_finite() {
            return Err(Error::InvalidRequest(
                "the temperature is not a finite number".into(),
            ));
        }
        body["temperature"] = temperature.into();
    }
    if let Some(seed) = request.seed {
        body["seed"] = seed.into();
    }
    if streams {
        body["stream"] = true.into();
        if fields.stream_options {
            body["stream_options"] = json!({"include_usage": true});
        }
    }
    Ok(body.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_field_follows_host_and_model() {
        for (host, model, field) in [
            ("api.openai.com", "gpt-4o", "max_completion_tokens"),
            ("team.openai.azure.com", "prod", "max_completion_tokens"),
            ("localhost", "o3-mini", "max_completion_tokens"),
            ("localhost", "gpt-5.1", "max_completion_tokens"),
            ("localhost", "gpt-6.2-sol", "max_completion_tokens"),
            ("localhost", "gpt-oss:20b", "max_tokens"),
            ("localhost", "olmo2", "max_tokens"),
        ] {
            assert_eq!(
                Quirks::guess(host, model).fields().limit(),
                field,
                "{host} {model}"
            );
        }
    }
}
