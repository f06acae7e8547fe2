//! Normalises one entry of a list of messages, or says what is wrong with it.

use serde_json::Value;

use crate::message::Envelope;
use crate::wire::{self, responses::Item};
use crate::{Dialect, LocalTime, Role, timestamp};

const KNOWN_KEYS: [&str; 8] = [
    "role",
    "content",
    "name",
    "tool_calls",
    "tool_call_id",
    "function_call",
    "timestamp",
    "pinned",
];

/// Normalises `json` in place, and takes ctxmem's own fields out of it.
pub(super) fn entry(json: &mut Value, dialect: Dialect) -> Result<Envelope, String> {
    let Value::Object(fields) = json else {
        return Err(format!(
            "expected an object with `role` and `content`, found {}",
            kind_of(json)
        ));
    };
    let known_key = |key: &str| {
        KNOWN_KEYS
            .into_iter()
            .find(|known| *known != key && known.eq_ignore_ascii_case(key))
    };
    if fields.keys().any(|key| known_key(key).is_some()) {
        for (key, value) in std::mem::take(fields) {
            let key = known_key(&key).map_or(key, String::from);
            if fields.contains_key(&key) {
                return Err(format!("`{key}` is given twice, in different case"));
            }
            fields.insert(key, value);
        }
    }
    let is_other_item = dialect == Dialect::OpenAiResponses
        && Item::of(json) != Item::Message
        && (json["type"].is_string() || json["id"].is_string());
    if !is_other_item {
        normalise_role(json, dialect)?;
        check_content(json)?;
        check_calls(json, dialect)?;
    }
    Ok(Envelope {
        timestamp: time(&wire::remove(json, "timestamp").unwrap_or_default())?,
        pinned: match wire::remove(json, "pinned").unwrap_or_default() {
            Value::Null => false,
            Value::Bool(pinned) => pinned,
            other => {
                return Err(format!(
                    "`pinned` must be true or false, not {}",
                    kind_of(&other)
                ));
            }
        },
        ..Envelope::new(dialect)
    })
}

pub(super) fn time(json: &Value) -> Result<Option<LocalTime>, String> {
    match json {
        Value::Null => Ok(None),
        Value::String(text) if text.trim().is_empty() => Ok(None),
        Value::String(text) => text
            .parse()
            .map(Some)
            .map_err(|error| format!("timestamp {error}")),
        Value::Number(number) => match number.as_f64().and_then(timestamp::from_unix) {
            Some(time) => Ok(Some(time.into())),
            None => Err(format!("timestamp {number} is out of range for Unix time")),
        },
        other => Err(format!(
            "`timestamp` must be text or a number, not {}",
            kind_of(other)
        )),
    }
}

fn normalise_role(json: &mut Value, dialect: Dialect) -> Result<(), String> {
    let written = match &json["role"] {
        Value::String(role) => role,
        Value::Null if json.get("messages").is_some() => {
            return Err("this is a whole conversation, not a message; give one at a time".into());
        }
        Value::Null => return Err("`role` is missing".into()),
        other => return Err(format!("`role` must be text, not {}", kind_of(other))),
    };
    let Ok(role) = written.trim().parse::<Role>() else {
        let shown: String = written.chars().take(40).collect();
        return Err(format!(
            "unknown role {shown:?}: use system, developer, user, assistant or tool"
        ));
    };
    // Only the legacy role may answer a `function_call`, so it keeps its name.
    let is_legacy = written.trim().eq_ignore_ascii_case("function");
    let name = if is_legacy { "function" } else { role.as_str() };
    if role == Role::Tool && dialect != Dialect::OpenAiChat {
        return Err(format!(
            "the role `{name}` belongs to OpenAI Chat, but the input is {dialect}"
        ));
    }
    if name != written {
        wire::set(json, "role", name.into());
    }
    Ok(())
}

fn check_content(json: &Value) -> Result<(), String> {
    let stand_ins = [
        "tool_calls",
        "function_call",
        "refusal",
        "audio",
        "reasoning_content",
        "reasoning",
        "output_config",
        "configuration_update",
    ];
    match json.get("content") {
        // Otherwise text under another key would pass through uncounted.
        None if !stand_ins.iter().any(|key| json.get(key).is_some()) => {
            Err("`content` is missing".into())
        }
        Some(other @ (Value::Bool(_) | Value::Number(_))) => Err(format!(
            "`content` must be text, a list of parts or null, not {}",
            kind_of(other)
        )),
        _ => Ok(()),
    }
}

fn check_calls(json: &Value, dialect: Dialect) -> Result<(), String> {
    let calls = match &json["tool_calls"] {
        Value::Null => return Ok(()),
        Value::Array(calls) if calls.is_empty() => return Ok(()),
        Value::Array(calls) => calls,
        other => {
            return Err(format!(
                "`tool_calls` must be an array, not {}",
                kind_of(other)
            ));
        }
    };
    if dialect != Dialect::OpenAiChat {
        return Err(format!(
            "`tool_calls` belongs to OpenAI Chat, but the input is {dialect}"
        ));
    }
    if json["role"] != "assistant" {
        return Err("only an assistant message can have `tool_calls`".into());
    }
    let is_named =
        |call: &Value| call["function"]["name"].is_string() || call["custom"]["name"].is_string();
    match calls.iter().position(|call| !is_named(call)) {
        Some(index) => Err(format!("tool call {} has no `function.name`", index + 1)),
        None => Ok(()),
    }
}

fn kind_of(json: &Value) -> &'static str {
    match json {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "text",
        Value::Array(_) => "an array",
        Value::Object(_) => "an object",
    }
}
