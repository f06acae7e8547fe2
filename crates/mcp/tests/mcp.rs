//! The MCP tools and the Claude Code hook. With `CTXMEM_TEST_POSTGRES` set, it runs on that database.
#![allow(clippy::unwrap_used, reason = "helpers fail a test by panicking")]

use std::path::Path;

use ctxmem_context::Settings;
use ctxmem_engine::{Agent, Engine};
use ctxmem_llm::Client;
use ctxmem_mcp::{Hook, Workspace};
use ctxmem_store::Store;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};

const RULE: &str = "Never touch the migrations folder.";

async fn store() -> Store {
    match std::env::var("CTXMEM_TEST_POSTGRES") {
        Ok(server) => {
            Store::connect(&format!("{server}?schema=test_{:x}", fastrand::u64(..))).await
        }
        Err(_) => Store::in_memory().await,
    }
    .unwrap()
}

fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

/// A rule, a fact, and so many more exchanges. It ends with the user's message.
fn talk(exchanges: usize) -> Vec<Value> {
    let mut messages = vec![user(&format!(
        "{RULE} The spare key lies under the blue flowerpot."
    ))];
    for day in 0..exchanges {
        let weather =
            format!("Day {day} brings light wind and some cloud, and stays dry until the evening.");
        messages.push(json!({"role": "assistant", "content": weather}));
        messages.push(user(&format!("And how does the day after day {day} look?")));
    }
    messages
}

#[track_caller]
fn assert_has(text: String, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text}");
}

fn workspace(store: &Store, project: &str) -> Workspace {
    let engine = Engine::new(Client::offline());
    let agent = Agent::new(engine, store.clone(), Settings::new(1_500));
    Workspace::new(agent, "ana", project).unwrap()
}

struct Mcp(BufReader<DuplexStream>);

impl Mcp {
    async fn start(workspace: Workspace) -> Self {
        let (near, far) = tokio::io::duplex(1 << 20);
        let (input, output) = tokio::io::split(far);
        tokio::spawn(workspace.serve_mcp(input, output));
        let mut mcp = Self(BufReader::new(near));
        let client = json!({"name": "test", "version": "1"});
        mcp.ask(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
        )
        .await;
        mcp.write(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))
            .await;
        mcp
    }

    async fn write(&mut self, message: Value) {
        self.0
            .write_all(format!("{message}\n").as_bytes())
            .await
            .unwrap();
    }

    async fn ask(&mut self, method: &str, params: Value) -> Value {
        self.write(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
            .await;
        let mut line = String::new();
        self.0.read_line(&mut line).await.unwrap();
        serde_json::from_str::<Value>(&line).unwrap()["result"].take()
    }

    async fn call(&mut self, name: &str, arguments: Value) -> String {
        let result = self
            .ask("tools/call", json!({"name": name, "arguments": arguments}))
            .await;
        let mark = if result["isError"] == true {
            "error: "
        } else {
            ""
        };
        format!("{mark}{}", result["content"][0]["text"].as_str().unwrap())
    }
}

/// The context that the hook adds for an event.
async fn run(workspace: &Workspace, event: &str, transcript: &Path) -> Result<String, String> {
    let (name, source) = event.split_once(' ').unwrap_or((event, ""));
    let event = json!({"hook_event_name": name, "source": source, "session_id": "s1", "transcript_path": transcript});
    let output = Hook::parse(event.to_string().as_bytes())
        .unwrap()
        .run(workspace)
        .await;
    let output: Value = serde_json::from_str(
        &output
            .map_err(|error| error.to_string())?
            .unwrap_or("{}".into()),
    )
    .unwrap();
    Ok(output["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap_or_default()
        .to_owned())
}

fn claude_log(messages: &[Value]) -> String {
    let record = |(index, message): (usize, &Value)| {
        let parent = index.checked_sub(1).map(|before| format!("u{before}"));
        let time = "2026-03-01T09:00:00Z";
        let record = json!({"type": message["role"], "uuid": format!("u{index}"), "parentUuid": parent, "sessionId": "s1", "timestamp": time, "message": message});
        format!("{record}\n")
    };
    messages.iter().enumerate().map(record).collect()
}

#[tokio::test]
async fn memories_and_state_stay_with_their_project() {
    let store = store().await;
    let mut shop = Mcp::start(workspace(&store, "/code/shop")).await;
    shop.call("remember", json!({"text": "The tests run with pytest -x."}))
        .await;
    shop.call(
        "remember",
        json!({"text": "I prefer short answers.", "scope": "User"}),
    )
    .await;
    shop.call(
        "update_state",
        json!({"goal": "Fix the checkout", "todo": ["Add a test", "Ship"]}),
    )
    .await;
    assert_has(
        shop.call(
            "update_state",
            json!({"goal": "Lost", "remove": ["Unknown"]}),
        )
        .await,
        "error: the state has no entry",
    );
    let state = shop
        .call(
            "update_state",
            json!({"done": ["Add a test"], "remove": ["ship"]}),
        )
        .await;
    assert!(
        state.contains("Fix the checkout") && !state.contains("Ship"),
        "{state}"
    );

    let mut other = Mcp::start(workspace(&store, "/other/shop")).await;
    let recalled = other.call("recall", json!({})).await;
    assert!(
        recalled.contains("short answers") && !recalled.contains("pytest"),
        "{recalled}"
    );
    assert_eq!(
        other.call("get_state", json!({})).await,
        "The working state is empty."
    );

    assert_has(
        shop.call("recall", json!({"query": "how do the tests run?"}))
            .await,
        "pytest -x",
    );
    shop.call(
        "put_aside",
        json!({"name": "log", "content": "pytest took a minute"}),
    )
    .await;
    assert_has(shop.call("forget", json!({"id": 1})).await, "/a1.v1  ");
    assert_has(
        shop.call("recall", json!({"query": "pytest"})).await,
        "Nothing",
    );
    assert_has(
        shop.call("forget", json!({"id": 1})).await,
        "error: there is no memory 1",
    );
}

#[tokio::test]
async fn what_is_put_aside_is_found_and_read_in_parts() {
    let mut mcp = Mcp::start(workspace(&store().await, "shop")).await;
    let log: String = (1..=9_000)
        .map(|line| format!("step {line} passed\n"))
        .collect();
    assert_has(
        mcp.call(
            "put_aside",
            json!({"name": "build.log", "content": log + "E0502 in cart.rs"}),
        )
        .await,
        "[a1.v1]",
    );
    assert_has(
        mcp.call("search_history", json!({"query": "E0502"})).await,
        "[a1.v1] build.log, line 9001: E0502",
    );
    assert_has(
        mcp.call("expand", json!({"handle": "a1"})).await,
        "of 9001 lines",
    );
    assert_eq!(
        mcp.call(
            "expand",
            json!({"handle": "a1", "lines": "7", "search": ""})
        )
        .await,
        "7: step 7 passed\n"
    );
}

#[tokio::test]
async fn the_facts_of_a_session_come_back_after_a_compaction() {
    let (store, folder) = (store().await, tempfile::tempdir().unwrap());
    let (workspace, path) = (workspace(&store, "shop"), folder.path().join("s1.jsonl"));
    assert_eq!(
        run(&workspace, "SessionStart startup", &path)
            .await
            .unwrap(),
        ""
    );
    assert_has(
        run(&workspace, "PreCompact", &path).await.unwrap_err(),
        "no such file",
    );
    std::fs::write(
        &path,
        r#"{"type": "file-history-snapshot", "snapshot": {}}"#,
    )
    .unwrap();
    assert_eq!(run(&workspace, "SessionEnd", &path).await.unwrap(), "");
    for exchanges in [20, 40] {
        std::fs::write(&path, claude_log(&talk(exchanges)) + "{\"half\": ").unwrap();
        assert_eq!(run(&workspace, "PreCompact", &path).await.unwrap(), "");
    }
    assert_eq!(store.stats().await.unwrap().totals.messages, 81);
    let mut mcp = Mcp::start(workspace.clone()).await;
    mcp.call("update_state", json!({"next": "Run the linter"}))
        .await;

    std::fs::remove_file(&path).unwrap();
    let given = run(&workspace, "SessionStart compact", &path)
        .await
        .unwrap();
    assert!(
        given.contains(RULE) && given.contains("Run the linter"),
        "{given}"
    );
    let found = mcp
        .call("search_history", json!({"query": "flowerpot"}))
        .await;
    assert_has(
        mcp.call("expand", json!({"handle": found.split(' ').next()}))
            .await,
        RULE,
    );
}

#[tokio::test]
async fn the_hook_keeps_within_claude_codes_limit() {
    let (store, folder) = (store().await, tempfile::tempdir().unwrap());
    let (workspace, path) = (workspace(&store, "shop"), folder.path().join("s1.jsonl"));
    let exchange = |number: usize| {
        let rule = format!(
            "Never delete the internationalisation configuration directory services/{:x}.",
            number * 7_919
        );
        [
            user(&rule),
            json!({"role": "assistant", "content": "Understood."}),
        ]
    };
    std::fs::write(
        &path,
        claude_log(&Vec::from_iter((1..200).flat_map(exchange))),
    )
    .unwrap();
    let size = run(&workspace, "SessionStart compact", &path)
        .await
        .unwrap()
        .chars()
        .count();
    assert!((5_000..=10_000).contains(&size), "{size}");
}
