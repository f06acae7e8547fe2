//! Writing a message in a dialect that is not its own.
//!
//! Text, images, calls and results carry over. Thinking does not, since only its maker accepts
//! it, and other blocks leave a marker such as `[document]`.

use serde_json::{Value, json};

use crate::tool_call::CallKind;
use crate::wire::{self, content};
use crate::{Dialect, Image, Message, Part, Role, ToolCall};

/// Whether a `tool` message answers a `function_call`, which only the role `function` may.
pub(super) fn needs_legacy_form(message: &Message, answered: Option<&ToolCall>) -> bool {
    answered.is_some_and(|call| call.kind == CallKind::Legacy)
        && message.to_json()["role"] != "function"
}

/// `answered` is the call that a tool message answers, if it is known.
pub(crate) fn message(message: &Message, dialect: Dialect, answered: Option<&ToolCall>) -> Value {
    let content = content_json(message.parts(), message.role(), dialect);
    if message.role() == Role::Tool {
        return result(message, content, dialect, answered.map(|call| call.kind));
    }
    let role = match (message.role(), dialect) {
        (Role::Developer, Dialect::Anthropic) => Role::System,
        (role, _) => role,
    };
    let mut json = json!({"role": role});
    wire::set(&mut json, "content", content);
    if let (Some(name), Dialect::OpenAiChat) = (message.name(), dialect) {
        wire::set(&mut json, "name", name.into());
    }
    if !message.tool_calls().is_empty() {
        wire::set_calls(dialect, &mut json, message.tool_calls());
    }
    json
}

fn result(message: &Message, content: Value, dialect: Dialect, kind: Option<CallKind>) -> Value {
    let id = message.tool_call_id().unwrap_or("");
    match (dialect, kind) {
        (Dialect::OpenAiChat, Some(CallKind::Legacy)) => {
            json!({"role": "function", "name": id, "content": content})
        }
        (Dialect::OpenAiChat, _) => json!({"role": "tool", "tool_call_id": id, "content": content}),
        (Dialect::OpenAiResponses, Some(CallKind::Custom)) => {
            json!({"type": "custom_tool_call_output", "call_id": id, "output": content})
        }
        (Dialect::OpenAiResponses, _) => {
            json!({"type": "function_call_output", "call_id": id, "output": content})
        }
        (Dialect::Anthropic, _) => {
            let mut block = json!({"type": "tool_result", "tool_use_id": id, "content": content});
            if message.is_error() {
                wire::set(&mut block, "is_error", true.into());
            }
            json!({"role": "user", "content": [block]})
        }
    }
}

/// A string, or a list of blocks if there are images and this role may send them.
pub(crate) fn content_json(parts: &[Part], role: Role, dialect: Dialect) -> Value {
    let takes_images = role == Role::User || (role == Role::Tool && dialect != Dialect::OpenAiChat);
    if !takes_images || !parts.iter().any(|part| matches!(part, Part::Image(_))) {
        let texts: Vec<_> = parts.iter().filter_map(Part::text_or_marker).collect();
        let text = texts.join("\n");
        let is_refused = dialect == Dialect::Anthropic && text.trim().is_empty();
        return if is_refused { "".into() } else { text.into() };
    }
    let text_type = if dialect == Dialect::OpenAiResponses {
        "input_text"
    } else {
        "text"
    };
    let block = |part: &Part| match part {
        Part::Image(image) if !image.is_file_id => Some(image_block(image, dialect)),
        _ => {
            let text = part
                .text_or_marker()
                .filter(|text| !text.trim().is_empty())?;
            Some(content::text_block(text_type, &text))
        }
    };
    parts.iter().filter_map(block).collect()
}

fn image_block(image: &Image, dialect: Dialect) -> Value {
    let url = image.url();
    match (dialect, image.detail(), image.base64()) {
        (Dialect::OpenAiChat, None, _) => json!({"type": "image_url", "image_url": {"url": url}}),
        (Dialect::OpenAiChat, detail, _) => {
            json!({"type": "image_url", "image_url": {"url": url, "detail": detail}})
        }
        (Dialect::OpenAiResponses, detail, _) => {
            json!({"type": "input_image", "image_url": url, "detail": detail.unwrap_or("auto")})
        }
        (Dialect::Anthropic, _, None) => {
            json!({"type": "image", "source": {"type": "url", "url": url}})
        }
        (Dialect::Anthropic, _, Some(data)) => {
            let source = json!({"type": "base64", "media_type": image.media_type(), "data": data});
            json!({"type": "image", "source": source})
        }
    }
}
