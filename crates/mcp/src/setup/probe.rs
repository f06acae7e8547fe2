//! Starting the registered hook and MCP server as a client would, to see that they work.

use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};

const TIMEOUT: Duration = Duration::from_secs(30);

/// Sends the hook an event that it has nothing to do for, but opens its database on.
pub(super) async fn hook(words: &[String]) -> Result<(), String> {
    in_time(async {
        let child = start(
            words,
            &[json!({"hook_event_name": "Probe", "session_id": "doctor"})],
        )
        .await?;
        finish(child).await
    })
    .await
}

/// Returns how many tools the server offers.
pub(super) async fn server(words: &[String]) -> Result<usize, String> {
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "ctxmem doctor", "version": "1"}});
    let requests = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}),
    ];
    in_time(async {
        let mut child = start(words, &requests).await?;
        let mut lines = BufReader::new(child.stdout.take().ok_or("it has no output")?).lines();
        while let Ok(Some(line)) = lines.next_line().await {
            let reply: Value = serde_json::from_str(&line).unwrap_or_default();
            if let Some(tools) = reply["result"]["tools"].as_array() {
                return Ok(tools.len());
            }
        }
        finish(child).await?;
        Err("it ended without listing its tools".into())
    })
    .await
}

async fn start(words: &[String], input: &[Value]) -> Result<Child, String> {
    let (program, arguments) = words.split_first().ok_or("it has no command")?;
    let mut command = Command::new(program);
    command.args(arguments).kill_on_drop(true);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command
        .spawn()
        .map_err(|cause| format!("cannot start {program}: {cause}"))?;
    if let Some(stdin) = &mut child.stdin {
        let lines: String = input.iter().map(|line| format!("{line}\n")).collect();
        // A program that has failed already closes the pipe, and its own error says more.
        _ = stdin.write_all(lines.as_bytes()).await;
    }
    Ok(child)
}

async fn finish(child: Child) -> Result<(), String> {
    let output = child
        .wait_with_output()
        .await
        .map_err(|cause| cause.to_string())?;
    if output.status.success() {
        return Ok(());
    }
    let errors = String::from_utf8_lossy(&output.stderr);
    Err(errors
        .lines()
        .next()
        .map_or_else(|| output.status.to_string(), String::from))
}

async fn in_time<T>(work: impl Future<Output = Result<T, String>>) -> Result<T, String> {
    let outcome = tokio::time::timeout(TIMEOUT, work).await;
    outcome.unwrap_or_else(|_| Err(format!("no answer in {} seconds", TIMEOUT.as_secs())))
}
