//! A fitted request, written in the client's dialect.

use ctxmem_context::Message;
use ctxmem_engine::{render_messages, tools};
use ctxmem_message::{Dialect, Transcript};
use serde_json::{Value, json};

use super::fitting::Fitted;
use super::{request, rounds};

/// What to send.
#[non_exhaustive]
pub struct Outgoing {
    /// The body, unless the client's own is to be sent.
    pub body: Option<String>,
    /// The `anthropic-beta` header has to hold [`ctxmem_message::THINKING_BINDING_BETA`].
    pub needs_thinking_beta: bool,
}

impl Outgoing {
    /// With `must_answer`, the model may call no tool.
    pub(super) fn new(request: &Transcript, fitted: &Fitted, must_answer: bool) -> Self {
        let has_thinking = |messages: &[Message]| messages.iter().any(Message::has_signed_thinking);
        let is_risky = fitted.was_edited && has_thinking(request.messages());
        if fitted.is_unchanged && !is_risky {
            return Self {
                body: None,
                needs_thinking_beta: false,
            };
        }
        let mut messages = request.with_own_cache_marks(&fitted.context.messages);
        let stable = fitted.context.receipt.stable_messages;
        let stable = rounds::insert(&fitted.rounds, &mut messages, stable);
        let is_stale = has_thinking(&messages);
        let mut rendered = render_messages(request, &messages, stable);
        // The later requests of a thread pass through, and must have the settings of its first.
        if is_stale && request.field("thread").is_none() {
            rendered = rendered.drop_stale_thinking();
        }
        if is_stale && !rendered.drops_stale_thinking() {
            let plain = messages.iter().filter_map(Message::without_signed_thinking);
            rendered = request.render(&Vec::from_iter(plain));
        }
        let needs_thinking_beta = is_stale && rendered.drops_stale_thinking();
        let is_lost = |_: &Value| request::encrypted_summary(request, &messages).is_none();
        let summary = request::encrypted_summary(request, request.messages()).filter(is_lost);
        if summary.is_none() && !fitted.has_lookups {
            return Self {
                body: Some(rendered.to_line()),
                needs_thinking_beta,
            };
        }
        let mut body = rendered.into_value();
        if let (Some(summary), Some(Value::Array(items))) = (summary, body.get_mut("input")) {
            let first = items.iter().position(|item| item["role"] == "user");
            items.insert(first.unwrap_or(0), summary);
        }
        if fitted.has_lookups {
            add_lookups(&mut body, request.dialect(), must_answer);
        }
        Self {
            body: Some(body.to_string()),
            needs_thinking_beta,
        }
    }
}

fn add_lookups(body: &mut Value, dialect: Dialect, must_answer: bool) {
    let ours = tools::lookup_definitions(dialect);
    match own_tools(body) {
        Some(own) => own.extend(ours),
        None => body["tools"] = ours.into(),
    }
    if must_answer {
        body["tool_choice"] = match dialect {
            Dialect::Anthropic => json!({"type": "none"}),
            _ => json!("none"),
        };
    }
}

/// The list that holds the client's own functions. Codex has it in the first of its items.
fn own_tools(body: &mut Value) -> Option<&mut Vec<Value>> {
    if body["tools"].is_array() {
        return body["tools"].as_array_mut();
    }
    let items = body.get_mut("input")?.as_array_mut()?;
    let item = items
        .first_mut()
        .filter(|item| item["type"] == "additional_tools")?;
    let listed = item.get_mut("tools")?.as_array_mut()?;
    let is_default = |tool: &Value| tool["type"] == "namespace" && tool["name"] == "functions";
    match listed.iter().position(is_default) {
        Some(index) => listed[index].get_mut("tools")?.as_array_mut(),
        None => Some(listed),
    }
}
