//! The output items of OpenAI Responses, whose shape depends on the tool.

use serde_json::{Value, json};

use super::content;
use super::json::{list, slot};
use super::view::View;
use crate::ToolCall;
use crate::tool_call::CallKind;

/// One white pixel, since the computer tool can answer with nothing but a picture.
const BLANK_SCREENSHOT: &str = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg==";

const STREAMS: [&str; 2] = ["stdout", "stderr"];

/// Whether the output is a list of commands that ran, each with its streams and its outcome.
fn holds_runs(item: &Value) -> bool {
    let are_runs = |runs: &Vec<Value>| runs.iter().all(|run| run["stdout"].is_string());
    item["type"] == "shell_call_output" && item["output"].as_array().is_some_and(are_runs)
}

pub(super) fn read(item: &Value, view: &mut View) {
    view.is_error = item["status"] == "failed";
    if !holds_runs(item) {
        return view.push_content(item.get("output").unwrap_or(item));
    }
    for run in list(&item["output"]) {
        for stream in STREAMS {
            view.push_content(&run[stream]);
        }
        let outcome = &run["outcome"];
        if outcome.is_object() && outcome["exit_code"] != 0 {
            view.is_error = true;
            view.parts.push(content::other(outcome));
        }
    }
}

/// The values that hold an output's text. A screenshot and a list of tools have none.
pub(super) fn contents_mut(item: &mut Value) -> Vec<&mut Value> {
    if item["type"] == "computer_call_output" || item["type"] == "tool_search_output" {
        return Vec::new();
    }
    if !holds_runs(item) {
        return Vec::from_iter(slot(item, "output"));
    }
    let runs = item["output"].as_array_mut().into_iter().flatten();
    let mut streams = Vec::new();
    for run in runs.filter_map(Value::as_object_mut) {
        let mut own: Vec<_> = run
            .iter_mut()
            .filter(|(key, _)| STREAMS.contains(&key.as_str()))
            .collect();
        // In the order in which they are read, whatever the order of the keys.
        own.sort_by_key(|(key, _)| *key != "stdout");
        streams.extend(own.into_iter().map(|(_, stream)| stream));
    }
    streams
}

/// The item that answers `call`, which never ran, with `text` if it has a place for text.
pub(crate) fn placeholder(call: &ToolCall, text: &str) -> Value {
    let id = call.id();
    let call_type = call.built_in.as_deref().unwrap_or(match call.kind {
        CallKind::Custom => "custom_tool_call",
        _ => "function_call",
    });
    let output_type = format!("{call_type}_output");
    match call_type {
        "shell_call" => {
            let outcome = json!({"type": "exit", "exit_code": 1});
            let run = json!({"stdout": "", "stderr": text, "outcome": outcome});
            json!({"type": output_type, "call_id": id, "output": [run]})
        }
        "apply_patch_call" => {
            json!({"type": output_type, "call_id": id, "status": "failed", "output": text})
        }
        "computer_call" => {
            json!({"type": output_type, "call_id": id, "output": blank_screenshot()})
        }
        "tool_search_call" => {
            json!({"type": "tool_search_output", "call_id": id, "execution": "client", "tools": []})
        }
        _ => json!({"type": output_type, "call_id": id, "output": text}),
    }
}

fn blank_screenshot() -> Value {
    json!({"type": "computer_screenshot", "image_url": BLANK_SCREENSHOT})
}
