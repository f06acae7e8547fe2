//! A coding agent's side: its MCP client, its log and its hook events.

use std::path::{Path, PathBuf};

use ctxmem_mcp::{Hook, Workspace};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::task::JoinHandle;

pub(crate) struct Mcp {
    stream: BufReader<DuplexStream>,
    server: JoinHandle<Result<(), ctxmem_mcp::Error>>,
    /// What the client sends as `_meta` with each call.
    pub meta: Value,
}

impl Mcp {
    pub(crate) async fn start(workspace: Workspace) -> Self {
        let (near, far) = tokio::io::duplex(1 << 20);
        let (input, output) = tokio::io::split(far);
        let mut mcp = Self {
            stream: BufReader::new(near),
            server: tokio::spawn(workspace.serve_mcp(input, output)),
            meta: json!({}),
        };
        let client = json!({"name": "test", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        mcp.ask("initialize", hello).await;
        mcp.write(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))
            .await;
        mcp
    }

    pub(crate) async fn end(self) {
        drop(self.stream);
        self.server.await.unwrap().unwrap();
    }

    async fn write(&mut self, message: Value) {
        let line = format!("{message}\n");
        self.stream.write_all(line.as_bytes()).await.unwrap();
    }

    async fn ask(&mut self, method: &str, params: Value) -> Value {
        self.write(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
            .await;
        let mut line = String::new();
        self.stream.read_line(&mut line).await.unwrap();
        serde_json::from_str::<Value>(&line).unwrap()["result"].take()
    }

    pub(crate) async fn call(&mut self, name: &str, arguments: Value) -> String {
        let mut params = json!({"name": name, "_meta": self.meta});
        if !arguments.is_null() {
            params["arguments"] = arguments;
        }
        let result = self.ask("tools/call", params).await;
        let mark = if result["isError"] == true {
            "error: "
        } else {
            ""
        };
        format!("{mark}{}", result["content"][0]["text"].as_str().unwrap())
    }
}

/// The context that the hook adds for an event, such as "SessionStart compact".
pub(crate) async fn hook(
    workspace: &Workspace,
    event: &str,
    session: &str,
    log: &Path,
) -> Result<String, String> {
    let (name, source) = event.split_once(' ').unwrap_or((event, ""));
    let event = json!({"hook_event_name": name, "source": source, "session_id": session, "transcript_path": log});
    let hook = Hook::parse(event.to_string().as_bytes()).unwrap();
    let output = hook
        .run(workspace)
        .await
        .map_err(|error| error.to_string())?;
    let output: Value = serde_json::from_str(output.as_deref().unwrap_or("{}")).unwrap();
    let context = output["hookSpecificOutput"]["additionalContext"].as_str();
    Ok(context.unwrap_or_default().to_owned())
}

pub(crate) async fn brief(workspace: &Workspace) -> String {
    let log = Path::new("new.jsonl");
    hook(workspace, "SessionStart startup", "new", log)
        .await
        .unwrap()
}

/// A session of Claude Code on one day of March 2026, named `sDAY`.
pub(crate) struct Session {
    day: u32,
    messages: Vec<Value>,
    folder: TempDir,
}

impl Session {
    pub(crate) fn on(day: u32) -> Self {
        Self {
            day,
            messages: Vec::new(),
            folder: tempfile::tempdir().unwrap(),
        }
    }

    pub(crate) fn user(mut self, text: &str) -> Self {
        self.messages.push(json!({"role": "user", "content": text}));
        self
    }

    pub(crate) fn agent(mut self, text: &str) -> Self {
        self.messages
            .push(json!({"role": "assistant", "content": text}));
        self
    }

    /// Its id is `call_DAY_NUMBER`, with the number of messages before it.
    pub(crate) fn call(mut self, tool: &str, input: Value, output: &str) -> Self {
        let id = format!("call_{}_{}", self.day, self.messages.len());
        let call = json!({"type": "tool_use", "id": id, "name": tool, "input": input});
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": output});
        self.messages
            .push(json!({"role": "assistant", "content": [call]}));
        self.messages
            .push(json!({"role": "user", "content": [result]}));
        self
    }

    pub(crate) fn bash(self, command: &str, output: &str) -> Self {
        self.call("Bash", json!({"command": command}), output)
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.folder.path().join("log.jsonl")
    }

    /// Writes its log, of which the last line is half written.
    pub(crate) fn write(&self) {
        let record = |(index, message): (usize, &Value)| {
            let parent = index.checked_sub(1).map(|before| format!("u{before}"));
            let time = format!("2026-03-{:02}T09:00:00Z", self.day);
            let record = json!({"type": message["role"], "uuid": format!("u{index}"), "parentUuid": parent, "sessionId": "s", "timestamp": time, "message": message});
            format!("{record}\n")
        };
        let log: String = self.messages.iter().enumerate().map(record).collect();
        std::fs::write(self.path(), log + "{\"half\": ").unwrap();
    }

    pub(crate) async fn send(&self, workspace: &Workspace, event: &str) -> Result<String, String> {
        hook(workspace, event, &format!("s{}", self.day), &self.path()).await
    }

    /// Ends a turn.
    pub(crate) async fn stop(self, workspace: &Workspace) -> Self {
        self.write();
        assert_eq!(self.send(workspace, "Stop").await.unwrap(), "");
        self
    }
}
