//! Making a call's arguments smaller while they keep their JSON shape.

use ctxmem_budget::Tokenizer;
use ctxmem_message::ToolCall;
use serde_json::{Value, json};

use super::marker::{MARK, is_handle};
use crate::types::handle::Handle;

/// Arguments and values up to this size cost little more than their marker would.
pub(super) const SMALL_BYTES: usize = 160;
/// What the keys and short values of an ordinary call may add to the least that it costs.
const SHAPE_TOKENS: usize = 24;
/// Enough for a shell, its options and a script.
const MIN_ITEMS: usize = 4;
/// Fields of built-in calls whose values come from a list that the provider fixes.
const ENUMERATED: [&str; 3] = ["type", "button", "keys"];

/// Shortens the calls of one message.
pub(super) struct Clipper<'a> {
    tokenizer: &'a Tokenizer,
    mark: String,
    /// Stands for the whole of an ordinary call's arguments.
    placeholder: String,
    placeholder_tokens: usize,
}

impl<'a> Clipper<'a> {
    pub(super) fn new(tokenizer: &'a Tokenizer, handle: Option<Handle>) -> Self {
        let mark = handle.map_or(MARK.into(), |handle| format!("{MARK} handle {handle}"));
        let placeholder = json!({"arguments": mark}).to_string();
        let placeholder_tokens = tokenizer.count(&placeholder);
        Self {
            tokenizer,
            mark,
            placeholder,
            placeholder_tokens,
        }
    }

    /// Arguments with no trace of their content.
    pub(super) fn blank(&self, call: &ToolCall) -> String {
        if !call.has_fixed_shape() {
            return self.placeholder.clone();
        }
        match structure(call) {
            Some(mut value) => {
                self.blank_strings(&mut value);
                value.to_string()
            }
            None => self.mark.clone(),
        }
    }

    fn blank_strings(&self, value: &mut Value) {
        match value {
            Value::String(text) if !text.strip_prefix(MARK).is_some_and(names_handle) => {
                text.clone_from(&self.mark);
            }
            Value::Array(items) => {
                if items.iter().all(Value::is_string) {
                    items.truncate(1);
                }
                items.iter_mut().for_each(|item| self.blank_strings(item));
            }
            Value::Object(fields) => fields
                .iter_mut()
                .filter(|(key, _)| !ENUMERATED.contains(&key.as_str()))
                .for_each(|(_, field)| self.blank_strings(field)),
            _ => {}
        }
    }

    /// Arguments that cost about `spare` tokens more than the least they can; `None` if they are
    /// that small already. Short values, such as a path, stay, and long ones keep their start.
    pub(super) fn shorter(&self, call: &ToolCall, spare: usize) -> Option<String> {
        let (arguments, is_fixed) = (call.arguments(), call.has_fixed_shape());
        let head = self.tokenizer.head(arguments, spare);
        if head.len() == arguments.len() {
            return None;
        }
        let Some(value) = structure(call) else {
            let is_broken_json = arguments.starts_with(['{', '[']);
            if !is_fixed && (head.is_empty() || is_broken_json) {
                return Some(self.placeholder.clone());
            }
            return Some(self.clip_text(arguments, spare));
        };
        let shape = self.clip(&value, 0, is_fixed).to_string();
        let shape_tokens = self.tokenizer.count(&shape);
        let keeps_shape = is_fixed || shape_tokens <= self.placeholder_tokens + SHAPE_TOKENS;
        let least = if keeps_shape {
            shape_tokens
        } else {
            self.placeholder_tokens
        };
        let allowed = least + spare;
        if shape_tokens > allowed {
            return Some(self.placeholder.clone());
        }
        let mut each = allowed - shape_tokens;
        while each > 0 {
            let text = self.clip(&value, each, is_fixed).to_string();
            match self.tokenizer.count(&text) {
                tokens if tokens <= allowed => return Some(text),
                tokens if tokens <= allowed + allowed / 4 => each = each * 7 / 8,
                _ => each /= 2,
            }
        }
        Some(shape)
    }

    /// `value` with at most `each` tokens of a long string and `each` items of a long list.
    fn clip(&self, value: &Value, each: usize, is_fixed: bool) -> Value {
        let clip = |inner| self.clip(inner, each, is_fixed);
        match value {
            Value::String(text) if text.len() > SMALL_BYTES => self.clip_text(text, each).into(),
            Value::Object(fields) => fields
                .iter()
                .map(|(key, field)| (key.clone(), clip(field)))
                .collect(),
            Value::Array(items) => {
                let (first, rest) = items.split_at(each.max(MIN_ITEMS).min(items.len()));
                // The mark is a string, which a provider refuses among items of another type.
                let takes_mark = !is_fixed || items.iter().all(Value::is_string);
                if !takes_mark || is_small(rest) {
                    return items.iter().map(clip).collect();
                }
                let last = rest.last().and_then(Value::as_str).unwrap_or_default();
                let mark = format!("… {}", self.split_mark(last).1);
                first.iter().map(clip).chain([mark.into()]).collect()
            }
            _ => value.clone(),
        }
    }

    fn clip_text(&self, text: &str, max_tokens: usize) -> String {
        let (body, mark) = self.split_mark(text);
        match self.tokenizer.head(body, max_tokens) {
            head if head.len() == body.len() => text.to_owned(),
            "" => mark.to_owned(),
            head => format!("{head}… {mark}"),
        }
    }

    /// The text and its mark. One from an earlier fit stays, since it names the true original.
    fn split_mark<'t>(&'t self, text: &'t str) -> (&'t str, &'t str) {
        match text.rsplit_once(MARK) {
            Some((body, end)) if names_handle(end) => {
                (body.strip_suffix("… ").unwrap_or(body), &text[body.len()..])
            }
            _ => (text, &self.mark),
        }
    }
}

fn names_handle(after_mark: &str) -> bool {
    after_mark.strip_prefix(" handle ").is_some_and(is_handle)
}

fn structure(call: &ToolCall) -> Option<Value> {
    let value: Value = serde_json::from_str(call.arguments()).ok()?;
    (value.is_object() || value.is_array()).then_some(value)
}

fn is_small(items: &[Value]) -> bool {
    let take = |left: usize, item: &Value| left.checked_sub(item.to_string().len() + 1);
    items.iter().try_fold(SMALL_BYTES, take).is_some()
}
