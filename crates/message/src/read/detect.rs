//! Tells the format from the content. Plain text reads the same in all three dialects, and counts
//! as OpenAI Chat.

use serde_json::{Map, Value};

use super::source::Piece;
use crate::wire::{list, string};
use crate::{Dialect, Format};

/// A log may open with a few records of bookkeeping that say nothing of its format.
const MAX_OPENING_RECORDS: usize = 64;

pub(super) fn is_body(fields: &[(String, Piece<'_>)], format: Option<Format>) -> bool {
    let has = |name: &str| fields.iter().any(|(key, _)| key.eq_ignore_ascii_case(name));
    let is_log = format.is_some_and(|format| format != format.dialect().into());
    let is_record = has("role") || has("call_id") || has("mapping");
    let marks = [
        "messages",
        "input",
        "model",
        "previous_response_id",
        "prompt",
    ];
    !is_log && !is_record && marks.into_iter().any(has)
}

pub(super) fn format_of_records(records: &[Piece<'_>]) -> Format {
    let opening = records
        .iter()
        .take(MAX_OPENING_RECORDS)
        .map_while(|record| record.fields().ok());
    let log = opening
        .take_while(|fields| {
            !fields
                .iter()
                .any(|(key, _)| key.eq_ignore_ascii_case("role"))
        })
        .find_map(|fields| log_format(&fields));
    if let Some(format) = log {
        return format;
    }
    let evidence = Evidence::of(records);
    match evidence.certain {
        Some(dialect) => dialect.into(),
        None if evidence.has_cache_mark && !evidence.opens_with_prompt => Format::Anthropic,
        None => Format::OpenAiChat,
    }
}

fn log_format(fields: &[(String, Piece<'_>)]) -> Option<Format> {
    let has = |name: &str| fields.iter().any(|(key, _)| key == name);
    if has("mapping") {
        Some(Format::ChatGpt)
    } else if has("parentUuid")
        || (has("type") && ["sessionId", "leafUuid", "snapshot"].into_iter().any(has))
    {
        Some(Format::ClaudeCode)
    } else if (has("type") && has("payload")) || has("record_type") {
        Some(Format::Codex)
    } else {
        None
    }
}

/// `fields` are those of a body that has `messages`.
pub(super) fn dialect_of_body(fields: &Map<String, Value>, messages: &[Piece<'_>]) -> Dialect {
    let field = |name: &str| fields.get(name).unwrap_or(&Value::Null);
    let has = |name: &str| !field(name).is_null();
    let tools_have = |key: &str| {
        list(field("tools"))
            .iter()
            .any(|tool| tool.get(key).is_some())
    };
    if has("system") || has("anthropic_version") || tools_have("input_schema") {
        return Dialect::Anthropic;
    }
    if tools_have("function") || has("functions") {
        return Dialect::OpenAiChat;
    }
    let evidence = Evidence::of(messages);
    // Gateways serve Claude through OpenAI Chat as well, so these are only hints.
    let is_claude = field("model")
        .as_str()
        .is_some_and(|model| model.starts_with("claude"));
    let is_hinted = (is_claude && has("max_tokens")) || has("stop_sequences");
    match evidence.certain {
        Some(dialect) => dialect,
        None if is_hinted && !evidence.opens_with_prompt => Dialect::Anthropic,
        None => Dialect::OpenAiChat,
    }
}

#[derive(Default)]
struct Evidence {
    certain: Option<Dialect>,
    has_cache_mark: bool,
    /// Anthropic never takes a system message first.
    opens_with_prompt: bool,
}

impl Evidence {
    fn of(messages: &[Piece<'_>]) -> Self {
        let mut evidence = Self::default();
        if let Some(Ok(first)) = messages.first().map(|first| first.value()) {
            evidence.opens_with_prompt = matches!(string(&first, "role"), "system" | "developer");
        }
        // Most of a plain chat has none of these signs, and is not parsed here.
        let typed = messages.iter().filter(|message| {
            let signs = ["\"type\"", "\"clear_at\"", "\"output_config\""];
            signs.iter().any(|sign| message.text.contains(sign))
                || !message.text.contains("\"role\"")
        });
        for message in typed.map_while(|message| message.value().ok()) {
            let blocks = list(&message["content"]);
            evidence.has_cache_mark |= blocks
                .iter()
                .any(|block| block.get("cache_control").is_some());
            evidence.certain = dialect_of_message(&message);
            if evidence.certain.is_some() {
                break;
            }
        }
        evidence
    }
}

fn dialect_of_message(message: &Value) -> Option<Dialect> {
    if !list(&message["tool_calls"]).is_empty() || message["tool_call_id"].is_string() {
        return Some(Dialect::OpenAiChat);
    }
    let is_item = !string(message, "type").is_empty()
        && !message
            .as_object()?
            .keys()
            .any(|key| key.eq_ignore_ascii_case("role") || key == "data")
        && (message.get("content").is_none() || message["type"] == "reasoning");
    let is_bare_reference = message["id"].is_string() && message.as_object()?.len() == 1;
    if is_item || is_bare_reference || message["type"] == "additional_tools" {
        return Some(Dialect::OpenAiResponses);
    }
    let has = |key: &str| message.get(key).is_some();
    if message["role"] == "system" && (has("clear_at") || has("output_config")) {
        return Some(Dialect::Anthropic);
    }
    list(&message["content"])
        .iter()
        .find_map(|block| match string(block, "type") {
            "image_url" | "input_audio" | "file" => Some(Dialect::OpenAiChat),
            "input_text" | "output_text" | "input_image" | "input_file" => {
                Some(Dialect::OpenAiResponses)
            }
            "thinking" if block.get("signature").is_some() => Some(Dialect::Anthropic),
            "redacted_thinking" | "document" | "search_result" | "compaction" | "tool_addition"
            | "tool_removal" => Some(Dialect::Anthropic),
            "image" if block.get("source").is_some() => Some(Dialect::Anthropic),
            name if name.ends_with("tool_use") || name.ends_with("tool_result") => {
                Some(Dialect::Anthropic)
            }
            _ => None,
        })
}
