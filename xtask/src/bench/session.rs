//! A coding agent's session, and the request that Claude Code would send with it.

use std::path::Path;

use anyhow::{Context, Result};
use ctxmem_context::{Counter, Message};
use ctxmem_message::{Dialect, Rendered, ToolCall, Transcript};
use serde_json::{Value, json};

use super::texts;

const TOKENS: usize = 160_000;
/// The files that the agent reads and edits for one request of the user's.
const FILES_PER_REQUEST: usize = 4;
const LINES_PER_READ: usize = 90;
/// Claude Code's system prompt and tools are about this large.
const SYSTEM_BYTES: usize = 14_000;
const TOOLS: usize = 20;
const BYTES_PER_TOOL: usize = 2_400;

/// The first 160,000 tokens of the session in `file`, or else of a generated one.
pub(super) fn messages(root: &Path, file: Option<&Path>) -> Result<Vec<Message>> {
    let mut messages = match file {
        Some(file) => {
            let bytes =
                std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
            Transcript::parse(&bytes)?.messages().to_vec()
        }
        None => generated(&texts::files(&root.join("crates/context"), "rs")?),
    };
    messages.retain(|message| !message.role().is_instruction());
    let mut spent = 0;
    let fits = |message: &Message| {
        spent += Counter::default().message(message).total();
        spent <= TOKENS
    };
    Ok(messages.into_iter().take_while(fits).collect())
}

/// The agent reads `code` a piece at a time, edits each piece and runs the tests.
fn generated(code: &str) -> Vec<Message> {
    let lines = Vec::from_iter(code.lines());
    let mut messages = Vec::new();
    for (number, piece) in lines.chunks(LINES_PER_READ).enumerate() {
        let path = format!("/repo/src/part_{number}.rs");
        let comments = piece
            .iter()
            .filter_map(|line| line.trim().strip_prefix("/// "));
        let said = Vec::from_iter(comments.take(4)).join(" ");
        if number % FILES_PER_REQUEST == 0 {
            messages.push(Message::user(format!("Please look into {path}. {said}")));
        }
        let numbered = piece
            .iter()
            .zip(1..)
            .map(|(line, at)| format!("{at}\t{line}\n"));
        let old = piece[piece.len() / 2..].iter().take(4).copied();
        let old = Vec::from_iter(old).join("\n");
        let edit = json!({"file_path": path, "old_string": old, "new_string": old.replace("let ", "let mut ")});
        for (tool, arguments, result) in [
            ("Read", json!({"file_path": path}), numbered.collect()),
            ("Edit", edit, format!("The file {path} has been updated.")),
            (
                "Bash",
                json!({"command": "cargo test"}),
                format!("test result: ok. {number} passed; 0 failed"),
            ),
        ] {
            let id = format!("toolu_{:020}", messages.len());
            let call = ToolCall::new(&id, tool, arguments.to_string());
            messages.push(Message::assistant("").with_tool_calls(vec![call]));
            messages.push(Message::tool_result(id, result));
        }
        if (number + 1) % FILES_PER_REQUEST == 0 {
            messages.push(Message::assistant(format!(
                "Done, and the tests pass. {said}"
            )));
        }
    }
    messages
}

/// The system prompt and the tools' descriptions are taken from the manual.
pub(super) fn request(root: &Path, messages: &[Message]) -> Result<Value> {
    let manual = texts::files(&root.join("docs"), "md")?;
    let mut rest = manual.as_str();
    let mut words = |bytes: usize| {
        let taken;
        (taken, rest) = rest.split_at(rest.floor_char_boundary(bytes));
        taken
    };
    let system = json!([{"type": "text", "text": words(SYSTEM_BYTES), "cache_control": {"type": "ephemeral"}}]);
    let tool = |number: usize| {
        let names = ["path", "text", "limit", "mode"].into_iter();
        let property = |name: &str| {
            (
                name.into(),
                json!({"type": "string", "description": words(BYTES_PER_TOOL / 20)}),
            )
        };
        let properties = Value::Object(names.map(property).collect());
        json!({
            "name": format!("tool_{number}"),
            "description": words(BYTES_PER_TOOL * 4 / 5),
            "input_schema": {"type": "object", "properties": properties, "required": ["path"]},
        })
    };
    Ok(json!({
        "model": "claude-sonnet-4-5",
        "messages": Rendered::array(messages, Dialect::Anthropic),
        "system": system,
        "tools": Vec::from_iter((0..TOOLS).map(tool)),
        "max_tokens": 32_000,
        "stream": true,
    }))
}
