//! What the JSON of one message means in each dialect.
//!
//! Nothing here fails: readers refuse malformed messages before they get this far.

pub(crate) mod anthropic;
pub(crate) mod chat;
pub(crate) mod content;
pub(crate) mod hosted;
mod json;
pub(crate) mod outputs;
pub(crate) mod responses;
mod view;

use serde_json::Value;

pub(crate) use self::json::{
    arguments_object, compact, depth, list, remove, reparse, set, slot, string,
};
pub(crate) use self::view::View;
use crate::{Dialect, ToolCall};

pub(crate) fn view(dialect: Dialect, json: &Value) -> View {
    let mut view = match dialect {
        Dialect::OpenAiChat => chat::view(json),
        Dialect::OpenAiResponses => responses::view(json),
        Dialect::Anthropic => anthropic::view(json),
    };
    view.calls.shrink_to_fit();
    view
}

pub(crate) fn set_calls(dialect: Dialect, json: &mut Value, calls: &[ToolCall]) {
    match dialect {
        Dialect::OpenAiChat => chat::set_calls(json, calls),
        Dialect::OpenAiResponses => responses::set_calls(json, calls),
        Dialect::Anthropic => anthropic::set_calls(json, calls),
    }
}
