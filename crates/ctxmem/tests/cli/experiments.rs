//! `ctxmem experiment`.

use std::sync::atomic::{AtomicUsize, Ordering};

use ctxmem_llm::mock::{MockResponse, MockServer};
use serde_json::{Value, json};

use super::{Desk, Ran};

const SMALL: &str = "experiment --sessions 1 --facts 2 --turns 10 --budget 120";

fn with_model(desk: &Desk, server: &MockServer, flags: &str) -> Ran {
    let mut command = desk.command(&format!("{SMALL} {flags}"));
    let command = command.env("OPENAI_BASE_URL", server.base_url());
    Ran::of(
        command
            .env("OPENAI_MODEL", "from-env")
            .env("CTXMEM_MAX_RETRIES", "0"),
        "",
    )
}

fn arms(record: &Value) -> Vec<&str> {
    let rows = record["rows"].as_array().unwrap().iter();
    rows.map(|row| row["arm"].as_str().unwrap()).collect()
}

#[test]
fn the_small_offline_run_prints_its_tables_and_keeps_every_record() {
    let desk = Desk::new();
    let out = desk.run(&format!("{SMALL} --offline")).ok();
    for expected in [
        "No model was involved",
        "summary/terse",
        "managed",
        "Cache share",
    ] {
        assert!(out.contains(expected), "{out}");
    }
    desk.run(&format!("{SMALL} --offline")).ok();
    assert_eq!(desk.0.path().join("runs").read_dir().unwrap().count(), 4);
}

#[test]
fn a_model_is_called_only_when_it_is_asked_for_and_only_once() {
    let (desk, server) = (
        Desk::new(),
        MockServer::start_with(|_| MockResponse::chat("No idea.", "stop")),
    );
    let server = server.unwrap();
    assert!(with_model(&desk, &server, "--json").json()["model"].is_null());
    assert!(
        with_model(&desk, &server, "--model --estimate")
            .ok()
            .contains("tokens to send")
    );
    assert_eq!(server.requests().len(), 0);

    let ran = with_model(&desk, &server, "--model tiny --name first");
    assert!(ran.err.contains("tokens to send") && ran.ok().contains("Answered by tiny."));
    assert!(
        desk.read("runs/first.md")
            .contains("model: tiny at http://127.0.0.1")
    );
    let sent = server.requests().len();
    let again = with_model(&desk, &server, "--model tiny --json").json();
    assert_eq!(
        (server.requests().len(), &again["model"]["answered"]),
        (sent, &json!(0))
    );
}

#[test]
fn a_void_or_incomplete_run_is_recorded_and_fails() {
    let calls = AtomicUsize::new(0);
    let balanced = MockServer::start_with(move |_| {
        let model = ["a", "b"][calls.fetch_add(1, Ordering::Relaxed) % 2];
        let choices = json!([{"message": {"content": "Yes."}, "finish_reason": "stop"}]);
        MockResponse::json(200, &json!({"model": model, "choices": choices}))
    });
    let broken = MockServer::start_with(|_| MockResponse::error(500, "down"));
    for (server, cause) in [(balanced, "the run is void"), (broken, "ended in an error")] {
        let desk = Desk::new();
        let ran = with_model(&desk, &server.unwrap(), "--model --name bad");
        assert!(!ran.ok && ran.err.contains(cause), "{}", ran.err);
        assert!(desk.read("runs/bad.json").contains("\"is_error\":true"));
    }
}

#[test]
fn strategies_cross_with_prompts() {
    let desk = Desk::new();
    desk.write("mine.md", "List every number.");
    let flags = "--strategies truncate,tiered --prompts extractive,terse,mine.md --json";
    let record = desk.run(&format!("{SMALL} {flags}")).json();
    assert_eq!(
        arms(&record),
        ["truncate", "tiered", "tiered/terse", "tiered/mine"]
    );
}

#[test]
fn a_printed_definition_runs_on_a_file_of_probes() {
    let desk = Desk::new();
    desk.write(
        "own.toml",
        desk.run("experiment cuts --definition")
            .ok()
            .replace('\n', "\r\n"),
    );
    let probes = json!([{"kind": "place", "query": "Where is the quince?", "answer": "north", "evidence": [2]}]);
    desk.write(
        "garden.jsonl",
        json!({"id": "g", "messages": super::chat(), "probes": probes}).to_string(),
    );
    let line = "experiment own.toml --data garden.jsonl --budget 500 --arms masking,managed --json";
    let record = desk.run(line).json();
    let evidence = |row: usize| &record["rows"][row]["figures"]["evidence"]["mean"];
    assert_eq!([evidence(0), evidence(1)], [0.0, 1.0]);
    assert_eq!(
        [&record["experiment"], &record["data"]["name"]],
        ["own", "garden"]
    );
}

#[test]
fn bad_flags_name_the_cause_and_leave_no_record() {
    let desk = Desk::new();
    for (flags, cause) in [
        ("cutz", "unknown experiment `cutz`"),
        ("--arms manged", "no arm `manged`"),
        ("--sessions 0", "0"),
        ("--repeats 0", "repeats is 0"),
        ("--temperature 9", "from 0 to 2"),
        ("--model", "OPENAI_MODEL"),
        ("--model gpt-4o", "OPENAI_API_KEY"),
        ("--price mine", "no price for `mine`"),
        ("--data chat.json", "chat.json"),
        ("--name ../up", "--out"),
        ("--strategies truncate --prompts terse", "--prompts is for"),
        ("--out chat.json/runs", "cannot write"),
    ] {
        let ran = desk.run(&format!("experiment {flags}"));
        assert!(!ran.ok && ran.err.contains(cause), "{flags}: {}", ran.err);
    }
    assert!(!desk.0.path().join("runs").exists());
}
