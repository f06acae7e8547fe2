//! The output items of OpenAI Responses, whose shape depends on the tool.

use serde_json::{Value, json};

use crate::ToolCall;
use crate::tool_call::CallKind;

/// One white pixel, since the computer tool can answer with nothing but a picture.
const BLANK_SCREENSHOT: &str = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg==";

/// The item that answers `call`, which never ran, with `text` if it has a place for text.
pub(crate) fn made_up(call: &ToolCall, text: &str) -> Value {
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
