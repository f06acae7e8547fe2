//! The tools' names and definitions, and reading a call's arguments.
//!
//! The definitions are written out and not derived, since every request pays for each of their
//! tokens.

use std::sync::LazyLock;

use ctxmem_context::{Counter, EXPAND_TOOL};
use ctxmem_message::{Dialect, ToolCall};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Error;

pub(crate) const SEARCH_TOOL: &str = "ctxmem_search";
pub(crate) const STATE_TOOL: &str = "ctxmem_update_state";
pub(crate) const FORGET_TOOL: &str = "ctxmem_forget";
pub(crate) const DELEGATE_TOOL: &str = "ctxmem_delegate";

/// Definitions may take one part in this many of the budget, and so may the results of one round.
pub(super) const TOOL_PART: usize = 4;
/// A model with less room than this has no use for a second context.
const MIN_BUDGET_TO_DELEGATE: usize = 4_000;

/// From the most useful to the least.
static FUNCTIONS: LazyLock<Vec<Value>> =
    LazyLock::new(|| serde_json::from_str(include_str!("definitions.json")).unwrap_or_default());

/// As many of the agent's tools as the budget has room for.
pub(crate) fn for_budget(budget: usize, counter: &Counter, has_memory: bool) -> Vec<Value> {
    let mut tools = definitions(Dialect::OpenAiChat, |name| match name {
        FORGET_TOOL => has_memory,
        DELEGATE_TOOL => budget >= MIN_BUDGET_TO_DELEGATE,
        _ => true,
    });
    while counter.tools(&tools) > budget / TOOL_PART && tools.pop().is_some() {}
    tools
}

/// The tools that only read, search and expand, in the shape that an API takes.
pub fn lookup_definitions(dialect: Dialect) -> Vec<Value> {
    definitions(dialect, is_lookup)
}

/// Whether a tool of this name is one of the [`lookup_definitions`].
pub fn is_lookup(name: &str) -> bool {
    [SEARCH_TOOL, EXPAND_TOOL].contains(&name)
}

fn definitions(dialect: Dialect, is_wanted: impl Fn(&str) -> bool) -> Vec<Value> {
    let shaped = |function: &Value| {
        let [name, description, schema] =
            ["name", "description", "parameters"].map(|key| &function[key]);
        match dialect {
            Dialect::OpenAiResponses => json!({
                "type": "function", "name": name, "description": description,
                "parameters": schema, "strict": false,
            }),
            Dialect::Anthropic => {
                json!({"name": name, "description": description, "input_schema": schema})
            }
            _ => json!({"type": "function", "function": function}),
        }
    };
    let wanted = |function: &&Value| function["name"].as_str().is_some_and(&is_wanted);
    FUNCTIONS.iter().filter(wanted).map(shaped).collect()
}

pub(crate) fn arguments<T: DeserializeOwned>(call: &ToolCall) -> Result<T, Error> {
    serde_json::from_str(call.arguments())
        .map_err(|cause| Error::Input(format!("cannot read the arguments: {cause}")))
}

pub(crate) fn unknown(call: &ToolCall) -> Error {
    Error::Input(format!("there is no tool named {}", call.name()))
}

/// What the model did wrong is a result too, so that it can try again.
pub(crate) fn as_result(error: Error) -> Result<String, Error> {
    if error.is_callers_fault() {
        Ok(format!("error: {error}"))
    } else {
        Err(error)
    }
}
