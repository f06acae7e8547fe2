//! The calls that Codex's newest models make from JavaScript, inside one `exec` call.
//!
//! A script may hide or rework what its calls return, but the rollout has an event for each, with
//! the real command and exit status. So no JavaScript is read.

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::dialogue::{Dialogue, ToolResult};
use crate::wire::{self, string};
use crate::{LocalTime, Part, ToolCall};

/// The script's own result has what the model saw, so only the two ends of an output are repeated.
const END_BYTES: usize = 1_000;

/// Adds a completed `item` as a call with its result, if a script made it.
pub(super) fn add_call(dialogue: &mut Dialogue, item: &Value, time: Option<LocalTime>) {
    // The event of a direct call has the id of that call, which the rollout holds already.
    let Some(id) = string(item, "id").strip_prefix("exec-") else {
        return;
    };
    let (tool, arguments, output) = match string(item, "type") {
        "CommandExecution" => command(item),
        "FileChange" => patch(item),
        _ => return,
    };
    let result = ToolResult {
        parts: vec![Part::Text(output)],
        failed: item["status"] != "completed",
        time,
    };
    dialogue.end_reply();
    dialogue.add_call(ToolCall::new(id, tool, wire::compact(&arguments)), time);
    dialogue.add_result(id, result);
    dialogue.end_reply();
}

fn command(item: &Value) -> (&'static str, Value, String) {
    let url = string(item, "cwd");
    let folder = percent_decode_str(url.strip_prefix("file://").unwrap_or(url)).decode_utf8_lossy();
    let mut output = ends(string(item, "aggregated_output"));
    if let Some(code) = item["exit_code"].as_i64() {
        output = format!("Exit code: {code}\nOutput:\n{output}");
    }
    let arguments = json!({"command": item["command"], "workdir": folder});
    ("exec_command", arguments, output)
}

fn patch(item: &Value) -> (&'static str, Value, String) {
    let header = |(path, change): (&String, &Value)| match string(change, "type") {
        "add" => format!("*** Add File: {path}\n"),
        "delete" => format!("*** Delete File: {path}\n"),
        _ => format!("*** Update File: {path}\n"),
    };
    let changes = item["changes"].as_object().into_iter().flatten();
    let headers: String = changes.map(header).collect();
    let output = [string(item, "stdout"), string(item, "stderr")].concat();
    ("apply_patch", json!({"input": headers}), ends(&output))
}

fn ends(text: &str) -> String {
    if text.len() <= 2 * END_BYTES {
        return text.to_owned();
    }
    let head = &text[..text.floor_char_boundary(END_BYTES)];
    let tail = &text[text.ceil_char_boundary(text.len() - END_BYTES)..];
    format!("{head}\n[…]\n{tail}")
}
