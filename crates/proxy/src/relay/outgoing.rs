//! A fitted request, written in the client's dialect.

use ctxmem_context::Message;
use ctxmem_engine::{render_messages, tools};
use ctxmem_message::{Dialect, Transcript};
use serde_json::json;

use super::fitting::Fitted;
use super::rounds;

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
        if fitted.has_lookups {
            rendered = rendered.with_more_tools(tools::lookup_definitions(request.dialect()));
        }
        if fitted.has_lookups && must_answer {
            let none = match request.dialect() {
                Dialect::Anthropic => json!({"type": "none"}),
                _ => json!("none"),
            };
            rendered = rendered.with_field("tool_choice", none);
        }
        Self {
            body: Some(rendered.to_line()),
            needs_thinking_beta,
        }
    }
}
