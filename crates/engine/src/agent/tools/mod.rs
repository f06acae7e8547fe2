//! The tools that the model is offered, and running its calls.

mod forget;
mod lookup;
mod update_state;

use std::sync::LazyLock;

use ctxmem_context::{Counter, EXPAND_TOOL};
use ctxmem_message::{Dialect, ToolCall};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub(crate) use self::lookup::{Evidence, Reach};
use super::Session;
use crate::{Brief, Error};

const SEARCH_TOOL: &str = "ctxmem_search";
const STATE_TOOL: &str = "ctxmem_update_state";
const FORGET_TOOL: &str = "ctxmem_forget";
const DELEGATE_TOOL: &str = "ctxmem_delegate";

/// Definitions may take this part of the budget, and so may the results of one round.
const TOOL_PART: usize = 4;
/// A model with less room than this has no use for a second context.
const LEAST_BUDGET_TO_DELEGATE: usize = 4_000;
const MOST_RESULT_TOKENS: usize = 8_000;

/// From the most useful to the least.
static DEFINITIONS: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let functions: Vec<Value> =
        serde_json::from_str(include_str!("definitions.json")).unwrap_or_default();
    let wrapped = |function| json!({"type": "function", "function": function});
    functions.into_iter().map(wrapped).collect()
});

/// As many of the tools as the budget has room for.
pub(super) fn for_budget(budget: usize, counter: &Counter, has_memory: bool) -> Vec<Value> {
    let mut tools = DEFINITIONS.clone();
    tools.retain(|tool| has_memory || name(tool) != FORGET_TOOL);
    tools.retain(|tool| budget >= LEAST_BUDGET_TO_DELEGATE || name(tool) != DELEGATE_TOOL);
    while counter.tools(&tools) > budget / TOOL_PART && tools.pop().is_some() {}
    tools
}

/// The tools that only read.
pub(crate) fn for_looking_up() -> Vec<Value> {
    let reads = |tool: &&Value| is_lookup(name(tool));
    DEFINITIONS.iter().filter(reads).cloned().collect()
}

/// The same in the shape that an API takes.
pub(super) fn lookups_in(dialect: Dialect) -> impl Iterator<Item = Value> {
    for_looking_up().into_iter().map(move |tool| {
        let [name, description, schema] =
            ["name", "description", "parameters"].map(|key| &tool["function"][key]);
        match dialect {
            Dialect::OpenAiResponses => json!({
                "type": "function", "name": name, "description": description,
                "parameters": schema, "strict": false,
            }),
            Dialect::Anthropic => {
                json!({"name": name, "description": description, "input_schema": schema})
            }
            _ => tool,
        }
    })
}

pub(super) fn is_lookup(name: &str) -> bool {
    [SEARCH_TOOL, EXPAND_TOOL].contains(&name)
}

fn name(tool: &Value) -> &str {
    tool["function"]["name"].as_str().unwrap_or_default()
}

impl Session {
    /// The result of one of a round's `calls`. What the model did wrong is a result too, so that
    /// it can try again.
    pub(super) async fn run_tool(
        &mut self,
        call: &ToolCall,
        calls: usize,
        new_goal: &mut Option<String>,
    ) -> Result<String, Error> {
        let is_offered = self
            .fitter
            .tools()
            .iter()
            .any(|tool| name(tool) == call.name());
        let outcome = match call.name() {
            _ if !is_offered => Err(unknown(call)),
            STATE_TOOL => self.update_state(call, new_goal).await,
            FORGET_TOOL => self.forget_for_model(call).await,
            DELEGATE_TOOL => self.delegate_for_model(call).await,
            // Without long-term memory, nothing crosses from one conversation to another.
            _ if self.memory.is_none() => {
                return self.run_lookup(call, calls, Reach::Conversation(&[])).await;
            }
            _ => return self.run_lookup(call, calls, Reach::User).await,
        };
        outcome.or_else(as_result)
    }

    /// The same for the tools that only read.
    pub(crate) async fn run_lookup(
        &self,
        call: &ToolCall,
        calls: usize,
        reach: Reach<'_>,
    ) -> Result<String, Error> {
        let room = (self.fitter.budget() / TOOL_PART).min(MOST_RESULT_TOKENS) / calls.max(1);
        let outcome = match call.name() {
            SEARCH_TOOL => self.search_for_model(call, reach).await,
            EXPAND_TOOL => self.expand_for_model(call, reach).await,
            _ => Err(unknown(call)),
        };
        let text = outcome.or_else(as_result)?;
        Ok(within(&text, room, self.agent.settings.counter()))
    }

    async fn delegate_for_model(&mut self, call: &ToolCall) -> Result<String, Error> {
        let brief: Brief = call.arguments().parse()?;
        Ok(self.run_subtask(&brief).await?.to_string())
    }
}

fn unknown(call: &ToolCall) -> Error {
    Error::Input(format!("there is no tool named {}", call.name()))
}

fn arguments<T: DeserializeOwned>(call: &ToolCall) -> Result<T, Error> {
    serde_json::from_str(call.arguments())
        .map_err(|cause| Error::Input(format!("cannot read the arguments: {cause}")))
}

fn as_result(error: Error) -> Result<String, Error> {
    match error.is_callers_fault() {
        true => Ok(format!("error: {error}")),
        false => Err(error),
    }
}

/// The first lines of `text` that fit in `room`, and a note of the rest.
pub(crate) fn within(text: &str, room: usize, counter: &Counter) -> String {
    let head = counter.tokenizer().head(text, room);
    if head.len() == text.len() {
        return text.to_owned();
    }
    let Some((head, _)) = head.rsplit_once('\n') else {
        return format!("{head}\n[cut within a long line: search for a part of it]");
    };
    let (shown, all) = (head.lines().count(), text.lines().count());
    format!("{head}\n[cut after {shown} of {all} lines: ask for fewer lines, or search]")
}
