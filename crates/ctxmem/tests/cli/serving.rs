//! `serve`, `mcp`, `hook`, `export` and `import`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Child;

use ctxmem_llm::mock::{MockResponse, MockServer};
use serde_json::{Value, json};

use crate::{Desk, Ran, chat};

const KEY: &str = "0123456789abcdef0123";

pub(crate) struct Serving {
    child: Child,
    address: String,
}

impl Serving {
    pub(crate) fn start(desk: &Desk, flags: &str) -> Self {
        let mut child = desk
            .command(format!("serve --port 0 --db test.db {flags}").trim())
            .spawn()
            .unwrap();
        let line = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        let address = line
            .strip_prefix("ctxmem is listening on http://")
            .unwrap()
            .into();
        Self { child, address }
    }

    /// Sends a request with the key, and leaves its answer unread.
    fn send(&self, path: &str, body: &Value) -> TcpStream {
        let (mut socket, body) = (TcpStream::connect(&self.address).unwrap(), body.to_string());
        let head = format!("POST {path} HTTP/1.0\r\nhost: localhost\r\nx-ctxmem-key: {KEY}");
        write!(
            socket,
            "{head}\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        socket
    }

    pub(crate) fn post(&self, path: &str, body: &Value) -> String {
        std::io::read_to_string(self.send(path, body)).unwrap()
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn agreeable() -> MockServer {
    MockServer::start_with(|_| MockResponse::chat("Fine.", "stop")).unwrap()
}

#[test]
fn the_server_fits_to_its_flags_and_shares_the_commands_database() {
    let (desk, upstream) = (Desk::new(), agreeable());
    desk.write(
        "keys.toml",
        format!("\u{feff}[app]\r\nkey = \"{KEY}\"\r\nusers = [\"ana\"]\r\n"),
    );
    let serving = Serving::start(
        &desk,
        &format!(
            "--budget 600 --keys keys.toml --upstream {}",
            upstream.base_url()
        ),
    );
    assert!(
        serving
            .post("/v1/chat/completions", &json!({"messages": chat()}))
            .contains("Fine.")
    );
    let sent = String::from_utf8(upstream.requests().remove(0).body).unwrap();
    assert!(
        sent.len() < 4_000 && sent.contains("Never suggest pesticides."),
        "{sent}"
    );
    serving.post("/api/chat", &json!({"message": "I live in Porto."}));
    assert!(
        desk.run_stored("mem list --user ana")
            .ok()
            .contains("Porto")
    );
}

#[test]
fn the_servers_key_is_for_its_own_chat_alone() {
    let (desk, upstream) = (Desk::new(), agreeable());
    desk.write(
        ".env",
        format!(
            "OPENAI_BASE_URL={}\nOPENAI_API_KEY=sk-own\nOPENAI_MODEL=m",
            upstream.base_url()
        ),
    );
    let serving = Serving::start(&desk, "");
    serving.post("/api/chat", &json!({"message": "Hello."}));
    serving.post("/v1/chat/completions", &json!({"messages": chat()}));
    let requests = upstream.requests();
    let keys = Vec::from_iter(
        requests
            .iter()
            .map(|request| request.header("authorization")),
    );
    assert_eq!(keys, [Some("Bearer sk-own"), None]);
}

#[test]
fn an_unsafe_or_circular_start_is_refused() {
    let desk = Desk::new();
    desk.write(".env", "OPENAI_BASE_URL=http://localhost:8411/v1");
    desk.write("keys.toml", format!("[app]\nkey = {KEY}x"));
    let refusals = [
        ("serve", "is this server itself"),
        ("serve --host 0.0.0.0 --port 0", "needs API keys"),
        ("serve --keys keys.toml", "keys.toml: line 2"),
        ("serve --upstream api.example", "does not start with http"),
        (
            &format!("serve --db mysql://ana:{KEY}@localhost/db"),
            "a path or a postgres:// URL",
        ),
    ];
    for (line, cause) in refusals {
        let ran = desk.run_stored(line);
        assert!(
            !ran.ok && ran.err.contains(cause) && !ran.err.contains(KEY),
            "{}",
            ran.err
        );
    }
}

#[cfg(unix)]
#[test]
fn a_signal_lets_the_turn_in_flight_finish() {
    let slow = MockResponse::events()
        .event("{}")
        .pause(std::time::Duration::from_millis(500));
    let (desk, upstream) = (
        Desk::new(),
        MockServer::start([slow.event("[DONE]")]).unwrap(),
    );
    let mut serving = Serving::start(&desk, &format!("--upstream {}", upstream.base_url()));
    let mut answer = serving.send("/v1/chat/completions", &json!({"messages": chat()}));
    answer.read_exact(&mut [0]).unwrap();
    let kill = format!("kill {}", serving.child.id());
    std::process::Command::new("sh")
        .args(["-c", &kill])
        .status()
        .unwrap();
    assert!(std::io::read_to_string(answer).unwrap().contains("[DONE]"));
    assert!(serving.child.wait().unwrap().success());
}

#[test]
fn the_hook_and_the_mcp_server_share_a_project() {
    let desk = Desk::new();
    let event = |name: &str| {
        json!({"hook_event_name": name, "source": "compact", "session_id": "s", "transcript_path": "chat.json", "cwd": "."}).to_string()
    };
    assert_eq!(desk.stored(&["hook"], &event("PreCompact")).ok(), "");
    let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "update_state", "arguments": {"next": "Order the seeds"}}}),
    ];
    let said = desk
        .stored(
            &["mcp", "-vv"],
            &messages.map(|message| format!("{message}\n")).concat(),
        )
        .ok();
    assert!(
        said.lines()
            .all(|line| serde_json::from_str::<Value>(line).is_ok()),
        "{said}"
    );
    let given =
        desk.stored(&["hook"], &event("SessionStart")).json()["hookSpecificOutput"].to_string();
    assert!(
        given.contains("Never suggest pesticides.") && given.contains("Order the seeds"),
        "{given}"
    );

    // An exit code of 2 would block the agent.
    for line in ["hook --db test.db", "hook --bd test.db"] {
        assert_eq!(
            desk.command(line).spawn().unwrap().wait().unwrap().code(),
            Some(1)
        );
    }
}

#[test]
fn an_export_moves_every_user_to_another_database() {
    let desk = Desk::new();
    assert!(
        desk.run_stored("export")
            .err
            .contains("there is no database")
    );
    desk.run_stored("conv import chat.json --user ana").ok();
    desk.run_stored("mem add Vegetarian --user bo").ok();
    let export = Ran::of(
        desk.command("export --db test.db")
            .env("CTXMEM_USER", "ana"),
        "",
    )
    .ok();
    assert_eq!(
        desk.stored(&["import", "-", "--db", "copy.db"], &export)
            .ok(),
        "imported 2 users\n"
    );
    for line in ["conv export chat --user ana", "mem list --user bo"] {
        assert_eq!(
            desk.run(&format!("{line} --db copy.db")).ok(),
            desk.run_stored(line).ok()
        );
    }
    assert!(
        desk.run_stored("import chat.json")
            .err
            .contains("chat.json: line 1: this is not the export")
    );
}
