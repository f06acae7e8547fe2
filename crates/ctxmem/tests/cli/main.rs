//! The command, run as a user would run it.

#![cfg(test)]

mod chat;
mod conversations;
mod deleting;
mod experiments;
mod fit;
mod meaning;
mod memory;
mod models;
mod other_commands;
mod postgres;
mod proxied;
mod searching;
mod serving;
mod setup;
mod terminal;

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

/// A folder to run in, with no models or model settings from outside.
struct Desk(tempfile::TempDir);

struct Ran {
    ok: bool,
    out: String,
    err: String,
}

impl Desk {
    /// With a long conversation in `chat.json`.
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write("chat.json", chat().to_string());
        desk
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ctxmem"));
        command
            .args(line.split(' '))
            .current_dir(self.0.path())
            .env_clear()
            .env("CTXMEM_MODELS", self.0.path().join("models"));
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line), "")
    }

    /// Runs with the folder's own database.
    fn stored(&self, arguments: &[&str], input: &str) -> Ran {
        let mut command = self.command(arguments[0]);
        Ran::of(
            command.args(&arguments[1..]).env("CTXMEM_DB", "test.db"),
            input,
        )
    }

    fn run_stored(&self, line: &str) -> Ran {
        self.stored(&line.split(' ').collect::<Vec<_>>(), "")
    }
}

impl Ran {
    fn of(command: &mut Command, input: &str) -> Self {
        let mut child = command.spawn().unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(input.as_bytes())
            .unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            ok: output.status.success(),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }

    fn ok(self) -> String {
        assert!(self.ok, "{}", self.err);
        self.out
    }

    fn json(&self) -> Value {
        assert!(self.ok, "{}", self.err);
        serde_json::from_str(&self.out).unwrap()
    }
}

fn chat() -> Value {
    let mut messages = vec![
        json!({"role": "system", "content": "You are a gardener."}),
        json!({"role": "user", "content": "Plan my garden with me. Never suggest pesticides."}),
        json!({"role": "assistant", "content": "The quince stands by the north wall.\r\n  It is old. "}),
    ];
    for bed in 0..120 {
        messages.push(json!({"role": "user", "content": format!("What could grow in bed {bed}?"), "timestamp": "2025-04-02T10:00:00Z"}));
        messages.push(json!({"role": "assistant", "content": "Beans would do well there, with marigolds along the edge."}));
    }
    json!(messages)
}
