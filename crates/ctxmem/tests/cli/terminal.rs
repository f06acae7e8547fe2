//! `chat`, through a real terminal.

#![cfg(unix)]

use std::process::Command;
use std::time::Duration;

use ctxmem_llm::mock::{MockResponse, MockServer};
use rexpect::session::{PtySession, spawn_command};

use crate::Desk;

const PATIENCE_MS: u64 = 120_000;
/// A line editor turns bracketed paste on when it is ready for a line.
const READY: &str = "\u{1b}[?2004h";

struct Terminal(PtySession);

impl Terminal {
    fn open(desk: &Desk, server: Option<&MockServer>) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ctxmem"));
        command.args([
            "chat", "--db", "test.db", "--user", "ana", "--budget", "500",
        ]);
        command
            .current_dir(desk.0.path())
            .env_clear()
            .env("CTXMEM_MODELS", "models")
            .env("TERM", "xterm");
        if let Some(server) = server {
            command
                .env("OPENAI_BASE_URL", server.base_url())
                .env("OPENAI_MODEL", "tiny");
        }
        let mut terminal = Self(spawn_command(command, Some(PATIENCE_MS)).unwrap());
        terminal.0.exp_string(READY).unwrap();
        terminal
    }

    fn press(&mut self, keys: &str) {
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
    }

    /// Types a line, and gives all that is shown before the next can be typed.
    fn enter(&mut self, keys: &str) -> String {
        self.press(&format!("{keys}\r"));
        self.0.exp_string(READY).unwrap()
    }
}

#[test]
fn a_fact_and_a_rule_outlast_the_budget_and_the_conversation() {
    let desk = Desk::new();
    let mut first = Terminal::open(&desk, None);
    // Backspaces, and Ctrl-A to go to the start of the line.
    assert!(
        first
            .enter("live in Lisbon\x7f\x7f\x7f\x7f\x7f\x7fPorto.\x01I ")
            .contains("I live in Porto. (it is likely to matter later)")
    );
    first.enter("Always answer in French.");
    let mut shown = String::new();
    for n in 0..60 {
        shown = first.enter(&format!("What else is known about glaciers, part {n}?"));
    }
    let said: usize = shown
        .split("/500 tokens of ")
        .nth(1)
        .unwrap()
        .split(' ')
        .next()
        .unwrap()
        .parse()
        .unwrap();
    assert!(said > 5 * 500, "{shown}");
    first.press("/quit\r");
    first.0.exp_eof().unwrap();

    let mut second = Terminal::open(&desk, None);
    assert!(
        second
            .enter("Where do I live?")
            .contains("[offline] From the context:\r\n> I live in Porto.")
    );
    let context = second.enter("/cont\t");
    assert!(
        context.contains(": I live in Porto.") && context.contains(": Always answer in French."),
        "{context}"
    );
    // A typed backslash carries the line on, and a pasted one is text.
    second.enter("one\\\rtwo \x1b[200~cc \\\n-o a\x1b[201~");
    assert!(
        second
            .enter("/history 2")
            .contains("  one\r\n  two cc \\\r\n  -o a")
    );
    assert!(second.enter("/forget nothing").contains("error: "));
    second.press("\x04");
    second.0.exp_eof().unwrap();
}

#[test]
fn a_reply_shows_as_it_arrives_and_ctrl_c_stops_it_but_not_the_chat() {
    let piece = serde_json::json!({"choices": [{"index": 0, "delta": {"content": "Once upon"}}]});
    let endless = MockResponse::events()
        .event(piece)
        .pause(Duration::from_secs(600));
    let server = MockServer::start([endless, MockResponse::chat("The end.", "stop")]).unwrap();
    let desk = Desk::new();
    let mut terminal = Terminal::open(&desk, Some(&server));
    terminal.press("Tell a story.\r");
    terminal.0.exp_string("Once upon").unwrap();
    terminal.press("\x03");
    assert!(terminal.0.exp_string(READY).unwrap().contains("stopped"));
    // The up arrow brings the line back.
    assert!(terminal.enter("\x1b[A").contains("The end."));
    assert_eq!(
        server.requests()[1].json()["messages"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn json_on_a_terminal_escapes_the_controls_that_json_allows() {
    let desk = Desk::new();
    desk.write(
        "odd.json",
        "[{\"role\": \"user\", \"content\": \"a\u{9b}2J\u{7f}b\"}]",
    );
    for line in ["fit odd.json --budget 100", "expand odd.json m1 --json"] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ctxmem"));
        command.args(line.split(' ')).current_dir(desk.0.path());
        let mut session = spawn_command(command, Some(PATIENCE_MS)).unwrap();
        let shown = session.exp_eof().unwrap();
        assert!(shown.contains(r"a\u009b2J\u007fb"), "{shown}");
    }
}

#[test]
fn setup_asks_before_it_changes_anything() {
    let desk = Desk::new();
    for (answer, is_written) in [("", false), ("y", true)] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ctxmem"));
        command.args(["setup", "claude"]).env_clear();
        command.env("HOME", desk.0.path());
        command.env("CTXMEM_MODELS", desk.0.path().join("models"));
        let mut session = spawn_command(command, Some(PATIENCE_MS)).unwrap();
        let shown = session.exp_string("[y/N]").unwrap();
        assert!(shown.contains("add the MCP server"));
        session.send_line(answer).unwrap();
        if is_written {
            session.exp_string("Download it now? [y/N]").unwrap();
            session.send_line("").unwrap();
        }
        session.exp_eof().unwrap();
        assert_eq!(desk.0.path().join(".claude.json").exists(), is_written);
        assert!(!desk.0.path().join("models").exists());
    }
}
