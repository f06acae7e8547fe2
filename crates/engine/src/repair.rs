//! Repairing a model's tool calls, since every later request holds them.

use std::collections::HashSet;

use ctxmem_llm::Reply;
use ctxmem_message::ToolCall;
use serde_json::{Value, json};

/// A call with its result takes at least this many tokens, at its shortest and with room to spare.
const TOKENS_PER_CALL: usize = 150;
const MIN_CALLS: usize = 2;

/// `reply` with ids that differ, arguments that are JSON, and no more calls than the budget holds.
pub(crate) fn repair_tool_calls(mut reply: Reply, budget: usize) -> Reply {
    reply
        .tool_calls
        .truncate(MIN_CALLS.max(budget / TOKENS_PER_CALL));
    let mut ids = HashSet::new();
    for call in &mut reply.tool_calls {
        let spare_ids = (1..).map(|number| format!("call_ctxmem_{number}"));
        let mut free = [call.id().to_owned()].into_iter().chain(spare_ids);
        let id = free.find(|id| !id.is_empty() && ids.insert(id.clone()));
        let arguments = match serde_json::from_str(call.arguments()) {
            Ok(Value::Object(_)) => call.arguments().to_owned(),
            _ if call.arguments().trim().is_empty() => "{}".to_owned(),
            _ => json!({"not_a_json_object": call.arguments()}).to_string(),
        };
        *call = ToolCall::new(id.unwrap_or_default(), call.name(), arguments)
            .with_extra_fields(call.extra_fields());
    }
    reply
}
