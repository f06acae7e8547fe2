//! Tools that the provider runs itself. Each use has the model read the prompt again, with the
//! tool's result, so the reported usage is no measure of what was sent.

use serde_json::Value;

/// The calls in Responses that a client answers.
const CLIENTS_CALLS: [&str; 7] = [
    "function_call",
    "custom_tool_call",
    "computer_call",
    "local_shell_call",
    "shell_call",
    "apply_patch_call",
    "mcp_approval_request",
];
const OTHER_OWN_OUTPUT: [&str; 6] = [
    "message",
    "reasoning",
    "text",
    "thinking",
    "redacted_thinking",
    "tool_use",
];

pub(crate) fn is_clients_call(item: &Value) -> bool {
    item["execution"] == "client" || CLIENTS_CALLS.iter().any(|kind| item["type"] == *kind)
}

/// Whether a block or an item of a reply is such a tool's work. New kinds keep coming, so any that
/// is not known to be the model's own is taken for one.
pub(crate) fn is_hosted(output: &Value) -> bool {
    let kind = output["type"].as_str();
    output["execution"] == "server"
        || kind.is_some_and(|kind| !OTHER_OWN_OUTPUT.contains(&kind)) && !is_clients_call(output)
}
