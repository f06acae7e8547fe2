//! The default model: fetching it, and searching with it unasked. A tiny one stands in for it.

use std::io::Write;
use std::path::PathBuf;

use ctxmem_embed::testing::write_tiny_embedder;
use ctxmem_embed::{Embedder, Hub, ModelSource};
use ctxmem_llm::mock::{MockResponse, MockServer};
use serde_json::{Value, json};

use crate::serving::Serving;
use crate::{Desk, Ran, chat};

/// It shares no word with anything. To a model with random weights, all texts are alike.
const QUERY: &str = "xylophone";

fn hub(desk: &Desk) -> MockServer {
    let folder = desk.0.path().join("on-hub");
    write_tiny_embedder(&folder, 1).unwrap();
    let serve = move |request: &ctxmem_llm::mock::MockRequest| {
        let after = request.path.split_once("/resolve/").unwrap().1;
        match std::fs::read(folder.join(after.split_once('/').unwrap().1)) {
            Ok(bytes) => MockResponse::new(200).chunk(bytes),
            Err(_) => MockResponse::new(404),
        }
    };
    MockServer::start_with(serve).unwrap()
}

fn run(desk: &Desk, hub: &MockServer, line: &str) -> Ran {
    let mut command = desk.command(line);
    command.env("HF_ENDPOINT", hub.base_url());
    command.env("HOME", desk.0.path());
    Ran::of(command.env("CTXMEM_DB", "test.db"), "")
}

/// With a memory and a conversation stored.
fn desk() -> (Desk, MockServer) {
    let desk = Desk::new();
    desk.stored(&["mem", "add", "The quince is old"], "").ok();
    desk.run_stored("conv import chat.json --name garden").ok();
    let hub = hub(&desk);
    (desk, hub)
}

fn finds(desk: &Desk, hub: &MockServer, flags: &str) -> [bool; 2] {
    ["mem", "conv"].map(|command| {
        let found = run(
            desk,
            hub,
            &format!("{command} search {QUERY} --json{flags}"),
        );
        found.json() != json!([])
    })
}

fn cached(desk: &Desk, file: &str) -> PathBuf {
    let model = ModelSource::default().to_string();
    desk.0.path().join("models").join(model).join(file)
}

fn doctor(desk: &Desk, hub: &MockServer) -> Value {
    let findings = run(desk, hub, "doctor --offline --json").out;
    let findings: Vec<Value> = serde_json::from_str(&findings).unwrap();
    let mut findings = findings.into_iter();
    findings.find(|each| each["check"] == "search").unwrap()
}

#[test]
fn nothing_is_downloaded_until_fetch_and_from_then_on_what_is_stored_is_found_by_meaning() {
    let (desk, hub) = desk();
    let fit = || {
        run(
            &desk,
            &hub,
            &format!("fit chat.json -b 400 --query {QUERY}?"),
        )
        .ok()
    };
    let by_keyword = fit();
    assert_eq!(finds(&desk, &hub, ""), [false; 2]);
    assert!(
        run(&desk, &hub, "setup claude --yes")
            .err
            .contains("ctxmem fetch")
    );
    let offer = doctor(&desk, &hub);
    assert!(offer["detail"].to_string().contains("ctxmem fetch") && offer["fix"].is_null());
    assert!(run(&desk, &hub, "embed").err.contains("ctxmem fetch"));
    assert!(hub.requests().is_empty());

    assert!(run(&desk, &hub, "fetch").ok().starts_with("Fetched"));
    let requests = hub.requests().len();
    assert_eq!(
        run(&desk, &hub, "embed").ok(),
        "embedded 244 messages and memories\n"
    );
    assert_eq!(finds(&desk, &hub, ""), [true; 2]);
    assert_eq!(finds(&desk, &hub, " --embedder none"), [false; 2]);
    assert_eq!(finds(&desk, &hub, " --search keyword"), [false; 2]);
    assert_eq!(fit(), by_keyword);
    assert!(
        !run(&desk, &hub, "setup claude")
            .err
            .contains("ctxmem fetch")
    );
    assert!(run(&desk, &hub, "fetch").ok().contains("already there"));
    assert_eq!(hub.requests().len(), requests);
}

#[test]
fn a_damaged_or_half_fetched_model_breaks_no_command_and_fetch_repairs_it() {
    let (desk, hub) = desk();
    run(&desk, &hub, "fetch").ok();
    let weights = cached(&desk, "model.safetensors");
    let size = weights.metadata().unwrap().len() as usize;
    for (bytes, is_a_fault) in [(vec![7; size], true), (vec![7; size / 2], false)] {
        std::fs::write(&weights, bytes).unwrap();
        let requests = hub.requests().len();
        assert_eq!(finds(&desk, &hub, ""), [false; 2]);
        assert!(
            run(&desk, &hub, "mem search quince")
                .ok()
                .contains("quince")
        );
        run(&desk, &hub, "chat -c garden -b 500 --learn off -m quince?").ok();
        assert_eq!(doctor(&desk, &hub)["fix"].is_string(), is_a_fault);
        assert_eq!(hub.requests().len(), requests);

        assert!(run(&desk, &hub, "fetch").ok().starts_with("Fetched"));
        assert_eq!(finds(&desk, &hub, ""), [true; 2]);
    }
}

#[test]
fn the_server_embeds_what_others_stored_and_its_fit_stays_by_keyword() {
    let (desk, hub) = desk();
    let request = json!({"transcript": chat(), "budget": 400, "query": format!("{QUERY}?")});
    let body = |answer: String| answer.split_once("\r\n\r\n").unwrap().1.to_owned();
    let by_keyword = body(Serving::start(&desk, "").post("/api/fit", &request));
    assert!(by_keyword.contains("receipt"), "{by_keyword}");
    run(&desk, &hub, "fetch").ok();
    let server = Serving::start(&desk, "");
    wait_until_embedded(&desk);
    assert_eq!(body(server.post("/api/fit", &request)), by_keyword);
}

#[test]
fn the_mcp_server_embeds_what_hooks_store() {
    let (desk, hub) = desk();
    run(&desk, &hub, "fetch").ok();
    let mut server = desk.command("mcp --db test.db").spawn().unwrap();
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let lines = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
    ];
    for line in lines {
        writeln!(server.stdin.as_ref().unwrap(), "{line}").unwrap();
    }
    wait_until_embedded(&desk);
    let event =
        json!({"hook_event_name": "Stop", "session_id": "s", "transcript_path": "chat.json"});
    desk.stored(&["hook"], &event.to_string()).ok();
    assert!(desk.run_stored("conv list").ok().contains("claude-s"));
    wait_until_embedded(&desk);
    assert!(server.wait().unwrap().success());
}

fn wait_until_embedded(desk: &Desk) {
    let wait = async {
        let hub = Hub::new(desk.0.path().join("models")).with_offline(true);
        let model = ModelSource::default();
        let embedder = Embedder::local(&model, &hub).await.unwrap();
        let store = ctxmem_store::Store::open(desk.0.path().join("test.db")).await;
        let store = store.unwrap();
        for _ in 0..3_000 {
            if store.unembedded(embedder.name()).await.unwrap().is_empty() {
                return;
            }
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
        }
        panic!("nobody embeds it");
    };
    tokio::runtime::Runtime::new().unwrap().block_on(wait);
}
