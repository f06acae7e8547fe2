//! `chat`, through pipes.

use std::io::{BufRead, BufReader, Write};

use ctxmem_llm::mock::{MockResponse, MockServer};
use serde_json::Value;

use crate::{Desk, Ran};

#[test]
fn slash_commands_are_not_said_and_a_path_is() {
    let desk = Desk::new();
    let typed = "\u{feff}Zinc yaks jog.\r\n/pin\n\n/state to do water the beans\n/pins\r/usr/bin is full\n//new\n// a comment\n/QUIT\nUnsaid.\n";
    let out = desk.stored(&["chat", "-c", "talk"], typed).ok();
    assert!(
        out.contains("# To do\n- water the beans") && out.contains(", pinned\n  Zinc yaks jog."),
        "{out}"
    );
    let log = desk.run_stored("conv export talk").json();
    let said: Vec<&Value> = log
        .as_array()
        .unwrap()
        .iter()
        .step_by(2)
        .map(|m| &m["content"])
        .collect();
    assert_eq!(
        said,
        ["Zinc yaks jog.", "/usr/bin is full", "/new", "// a comment"]
    );

    let ran = desk.stored(&["chat"], "/nonsense\nUnsaid.\n");
    assert!(!ran.ok && ran.err.contains("no command /nonsense") && ran.out.is_empty());
}

#[test]
fn every_listed_command_exists() {
    let desk = Desk::new();
    let help = desk.stored(&["chat"], "/help\n").ok();
    for name in help.lines().map(|line| line.split(' ').next().unwrap()) {
        let ran = desk.stored(&["chat"], &format!("Hello.\n{name}\n"));
        assert!(
            ran.ok || ran.err.contains(&format!("usage: {name} ")),
            "{name}: {}",
            ran.err
        );
    }
}

#[test]
fn the_state_file_and_the_state_follow_each_other() {
    let desk = Desk::new();
    desk.write("STATE.md", "# Goal\r\nShip paging\r\n");
    let mut child = desk
        .command("chat --db test.db --json --state STATE.md")
        .spawn()
        .unwrap();
    let (mut input, mut output) = (
        child.stdin.take().unwrap(),
        BufReader::new(child.stdout.take().unwrap()).lines(),
    );
    let mut ask = |line: &str| {
        writeln!(input, "{line}").unwrap();
        serde_json::from_str::<Value>(&output.next().unwrap().unwrap()).unwrap()
    };
    assert!(
        ask("What do we ship?")["reply"]
            .as_str()
            .unwrap()
            .contains("Ship paging")
    );
    desk.write("STATE.md", "# Goal\nShip paging and sorting\n");
    assert!(
        ask("What do we ship?")["reply"]
            .as_str()
            .unwrap()
            .contains("and sorting")
    );
    ask("/state todo add the index");
    drop(input);
    assert!(child.wait().unwrap().success());
    assert_eq!(
        desk.read("STATE.md"),
        "# Goal\nShip paging and sorting\n\n# To do\n- add the index\n"
    );
}

#[test]
fn every_answer_that_was_printed_survives_a_kill() {
    let desk = Desk::new();
    let mut acknowledged = 0;
    for answers in [1, 9, 40] {
        let mut child = desk
            .command("chat --db test.db --json -c talk -b 400")
            .spawn()
            .unwrap();
        let lines: String = (0..200)
            .map(|n| format!("What of owl {answers}-{n}?\n"))
            .collect();
        child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(lines.as_bytes())
            .unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
        acknowledged += output.by_ref().take(answers).count();
        child.kill().unwrap();
        child.wait().unwrap();

        let log = desk.run_stored("conv export talk").ok();
        assert!((0..answers).all(|n| log.contains(&format!("\"What of owl {answers}-{n}?\""))));
        assert!(log.matches("\"[offline]").count() >= acknowledged);
    }
    assert_eq!(acknowledged, 50);
}

#[test]
fn a_model_streams_its_answer_but_cannot_drive_the_terminal() {
    let server =
        MockServer::start([MockResponse::chat("Hello \u{1b}[2Jthere.", "length")]).unwrap();
    let desk = Desk::new();
    let mut command = desk.command("chat --db test.db --max-reply 50 -m Hello");
    command
        .env("OPENAI_BASE_URL", server.base_url())
        .env("OPENAI_MODEL", "tiny")
        .env("OPENAI_API_KEY", "sk-secret-key");
    let ran = Ran::of(&mut command, "");
    assert!(
        ran.err.contains("cut off")
            && !ran.err.contains("offline")
            && !ran.err.contains("sk-secret"),
        "{}",
        ran.err
    );
    assert_eq!(ran.ok(), "Hello  [2Jthere.\n");
    assert_eq!(server.requests()[0].json()["stream"], true);
}

#[test]
fn an_untouched_state_file_does_not_undo_what_happened_in_the_store() {
    let desk = Desk::new();
    desk.write("STATE.md", "# Goal\nShip paging\n");
    let chat = || {
        desk.run_stored("chat -c work --state STATE.md -m Hello")
            .ok()
    };
    chat();
    desk.run_stored("conv settle work Cursors").ok();
    chat();
    assert!(desk.read("STATE.md").contains("- Cursors"));

    desk.write("STATE.md", "# Goal\nShip paging soon\n");
    chat();
    assert_eq!(
        desk.run_stored("conv state work").ok(),
        "# Goal\nShip paging soon\n"
    );
}

#[test]
fn going_back_names_the_memories_that_stay() {
    let typed = "I live in Porto.\n/checkpoint mark\nI moved to Lisbon.\n/back mark\n";
    let said = Desk::new()
        .stored(&["chat", "-b", "18446744073709551615"], typed)
        .err;
    assert!(
        said.contains("memory 2 was learned after the checkpoint")
            && !said.contains("memory 1 was"),
        "{said}"
    );
}
