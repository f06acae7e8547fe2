//! The parsed form of a message, which each dialect fills in.

use serde_json::Value;

use super::content::{part, text_of};
use super::json::{compact, list, string};
use crate::tool_call::CallKind;
use crate::{Part, Role, ToolCall};

/// A message's content in the one shape that all dialects share.
pub(crate) struct View {
    pub(crate) role: Role,
    pub(crate) name: Option<Box<str>>,
    pub(crate) parts: Vec<Part>,
    pub(crate) calls: Vec<ToolCall>,
    pub(crate) call_id: Option<Box<str>>,
    pub(crate) is_error: bool,
    pub(crate) has_blank_block: bool,
    pub(crate) is_turn_scoped: bool,
}

impl View {
    pub(super) fn new(role: Role) -> Self {
        Self {
            role,
            name: None,
            // Most messages have one part, and a growing vector starts with room for four.
            parts: Vec::with_capacity(1),
            calls: Vec::new(),
            call_id: None,
            is_error: false,
            has_blank_block: false,
            is_turn_scoped: false,
        }
    }

    /// Starts from the `role` and `name` of a message object.
    pub(super) fn of_speaker(json: &Value) -> Self {
        Self {
            name: json["name"].as_str().map(Box::from),
            ..Self::new(string(json, "role").parse().unwrap_or(Role::User))
        }
    }

    pub(super) fn push_content(&mut self, content: &Value) {
        list(content)
            .iter()
            .for_each(|block| self.push_block(block));
    }

    pub(super) fn push_block(&mut self, block: &Value) {
        self.has_blank_block |=
            block.is_object() && text_of(block).is_some_and(|text| text.trim().is_empty());
        self.parts.extend(part(block));
    }
}

pub(super) fn tool_call(id: &str, name: &str, arguments: &Value, kind: CallKind) -> ToolCall {
    let (arguments, kind) = match arguments {
        Value::String(text) if kind != CallKind::Structured => (text.clone(), kind),
        Value::Null => ("{}".to_owned(), kind),
        value if kind == CallKind::Function => (compact(value), CallKind::Structured),
        value => (compact(value), kind),
    };
    ToolCall {
        kind,
        ..ToolCall::new(id, name, arguments)
    }
}
