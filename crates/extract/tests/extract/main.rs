//! The log, the picks and the state of the work, from messages as real clients write them.

#![allow(clippy::unwrap_used, missing_docs)]

mod log;
mod shorten;
mod work;

use ctxmem_extract::{Digest, Place, Tools};
use ctxmem_message::{Message, ToolCall};
use serde_json::{Value, json};

/// A conversation, taken in as it is written.
struct Session {
    digest: Digest,
    tools: Tools,
    messages: usize,
}

impl Session {
    fn new() -> Self {
        Self {
            digest: Digest::new(10_000),
            tools: Tools::default(),
            messages: 0,
        }
    }

    fn next(&mut self) -> Place {
        self.messages += 1;
        Place::at(self.messages - 1)
    }

    fn user(&mut self, text: &str) {
        let place = self.next();
        self.digest.user(place, None, text);
    }

    fn assistant(&mut self, text: &str, has_calls: bool) {
        let place = self.next();
        self.digest.assistant(place, None, text, has_calls);
    }

    fn answered(&mut self, tool: &str, arguments: &Value, result: &Message) {
        let (place, call) = (self.next(), ToolCall::new("1", tool, arguments.to_string()));
        self.digest
            .call(&self.tools, place, &call, result, result.text());
    }

    fn call(&mut self, tool: &str, arguments: Value, result: &str) {
        self.answered(tool, &arguments, &Message::tool_result("1", result));
    }

    fn bash(&mut self, command: &str, output: &str) {
        self.call("Bash", json!({"command": command}), output);
    }

    fn edit(&mut self, path: &str) {
        self.call(
            "Edit",
            json!({"file_path": path}),
            "The file has been updated.",
        );
    }

    fn changed(&self) -> Vec<&str> {
        let files = self.digest.work.files.changed().into_iter();
        files.map(|file| file.path.as_str()).collect()
    }
}
