//! Tests of the public interface, in one binary so that they link once.
#![allow(clippy::unwrap_used)]

mod built_in_tools;
mod edits;
mod limits;
mod logs;
mod model;
mod order;
mod properties;
mod providers;
mod resent;
mod saved_files;
mod wire_formats;

use ctxmem_message::{Message, Transcript};
use serde_json::Value;

const CHAT: &str = include_str!("fixtures/chat.json");
const RESPONSES: &str = include_str!("fixtures/responses.json");
const ANTHROPIC: &str = include_str!("fixtures/anthropic.json");
const CLAUDE_CODE: &str = include_str!("fixtures/claude-code.jsonl");
const CODEX: &str = include_str!("fixtures/codex.jsonl");
const CHATGPT: &str = include_str!("fixtures/chatgpt.json");

fn read(input: impl ToString) -> Transcript {
    Transcript::parse(input.to_string().as_bytes()).unwrap()
}

fn refusal(input: impl AsRef<[u8]>) -> String {
    Transcript::parse(input.as_ref()).unwrap_err().to_string()
}

fn written(transcript: &Transcript) -> Value {
    transcript.render(transcript.messages()).into_value()
}

/// A line for each message: its role, the call it answers, its text and its calls.
fn outline(messages: &[Message]) -> Vec<String> {
    let line = |message: &Message| {
        let answers = message
            .tool_call_id()
            .map_or(String::new(), |id| format!(" {id}"));
        let mut line = format!("{}{answers}: {}", message.role(), message.text());
        for call in message.tool_calls() {
            line += &format!("<{} {} {}>", call.id(), call.name(), call.arguments());
        }
        line
    };
    messages.iter().map(line).collect()
}
