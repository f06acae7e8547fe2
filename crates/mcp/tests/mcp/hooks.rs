//! Saving sessions, and starting again after a compaction.

use ctxmem_mcp::Hook;
use serde_json::{Value, json};

use crate::client::{Mcp, Session, brief, hook};
use crate::{assert_has, assert_lacks, store, workspace};

const RULE: &str = "Never touch the migrations folder.";

fn with_weather(mut session: Session, days: std::ops::Range<usize>) -> Session {
    for day in days {
        let weather =
            format!("Day {day} brings light wind and some cloud, and stays dry until the evening.");
        let question = format!("And how does the day after day {day} look?");
        session = session.agent(&weather).user(&question);
    }
    session
}

#[tokio::test]
async fn the_facts_of_a_session_come_back_after_a_compaction() {
    let store = store().await;
    let (workspace, mut session) = (workspace(&store, "shop"), Session::on(1));
    assert_eq!(brief(&workspace).await, "");
    let missing = session.send(&workspace, "PreCompact").await;
    assert_has(missing.unwrap_err(), "no such file");
    let nothing_said = r#"{"type": "file-history-snapshot", "snapshot": {}}"#;
    std::fs::write(session.path(), nothing_said).unwrap();
    assert_eq!(session.send(&workspace, "SessionEnd").await.unwrap(), "");
    assert_eq!(store.stats().await.unwrap().totals.conversations, 0);
    session = session.user(&format!(
        "{RULE} The spare key lies under the blue flowerpot."
    ));
    for days in [0..20, 20..40] {
        session = with_weather(session, days);
        session.write();
        assert_eq!(session.send(&workspace, "PreCompact").await.unwrap(), "");
    }
    assert_eq!(store.stats().await.unwrap().totals.messages, 81);
    let mut mcp = Mcp::start(workspace.clone()).await;
    mcp.call("update_state", json!({"next": "Run the linter"}))
        .await;

    std::fs::remove_file(session.path()).unwrap();
    let given = session
        .send(&workspace, "SessionStart compact")
        .await
        .unwrap();
    assert_has(&given, RULE);
    assert_has(&given, "Next step\nRun the linter");
    let found = mcp
        .call("search_history", json!({"query": "flowerpot"}))
        .await;
    let handle = found.split(' ').next().unwrap();
    assert_has(mcp.call("expand", json!({"handle": handle})).await, RULE);

    // The kept facts show their handles without the session's name.
    Session::on(2)
        .user("Hello.")
        .agent("Hi.")
        .stop(&workspace)
        .await;
    let (_, bare) = handle.split_once('/').unwrap();
    assert_has(mcp.call("expand", json!({"handle": bare})).await, RULE);
    assert_has(mcp.call("expand", json!({"handle": "m1"})).await, "error: ");
}

#[tokio::test]
async fn the_hook_keeps_within_the_clients_limit() {
    let (workspace, mut session) = (workspace(&store().await, "shop"), Session::on(1));
    for number in 1..200 {
        let rule = format!(
            "Never delete the internationalisation configuration directory services/{:x}.",
            number * 7_919
        );
        session = session.user(&rule).agent("Understood.");
    }
    session.write();
    let size = session
        .send(&workspace, "SessionStart compact")
        .await
        .unwrap()
        .len();
    assert!((5_000..=10_000).contains(&size), "{size}");
}

#[tokio::test]
async fn a_session_killed_in_its_first_turn_is_in_the_next_brief() {
    let (workspace, session) = (workspace(&store().await, "shop"), Session::on(1));
    assert_eq!(
        session.send(&workspace, "UserPromptSubmit").await.unwrap(),
        ""
    );
    let session = session
        .user("Move the cart to Redis.")
        .bash("ls", "cart.rs");
    session.write();
    // Another session's broken log costs nothing but that session.
    let broken = Session::on(2);
    broken.send(&workspace, "UserPromptSubmit").await.unwrap();
    std::fs::write(broken.path(), b"\xff\xff").unwrap();

    let brief = brief(&workspace).await;
    assert_has(&brief, "- user: \"Move the cart to Redis.\" [claude-s1/m1.");
    assert_has(&brief, "- no closing answer");
}

#[tokio::test]
async fn a_session_that_left_no_log_leaves_no_conversation() {
    let store = store().await;
    let (workspace, session) = (workspace(&store, "shop"), Session::on(1));
    for (event, conversations) in [("UserPromptSubmit", 1), ("SessionEnd", 0)] {
        session.send(&workspace, event).await.unwrap();
        assert_eq!(
            store.stats().await.unwrap().totals.conversations,
            conversations
        );
    }
}

#[tokio::test]
async fn a_log_that_has_not_changed_is_not_read_again() {
    let workspace = workspace(&store().await, "shop");
    let session = Session::on(1)
        .user("Hello.")
        .agent("Hi.")
        .stop(&workspace)
        .await;
    let before = session.path().metadata().unwrap();
    std::fs::write(session.path(), vec![0xff; before.len() as usize]).unwrap();
    let file = std::fs::File::options()
        .write(true)
        .open(session.path())
        .unwrap();
    file.set_modified(before.modified().unwrap()).unwrap();
    assert_eq!(session.send(&workspace, "SessionEnd").await.unwrap(), "");

    file.set_len(before.len() + 1).unwrap();
    assert_has(
        session.send(&workspace, "Stop").await.unwrap_err(),
        "cannot read",
    );
}

#[tokio::test]
async fn what_a_sub_agent_is_asked_is_not_the_users() {
    let workspace = workspace(&store().await, "shop");
    let session = Session::on(1).user(RULE).agent("Understood.");
    session.write();
    let event = json!({"hook_event_name": "Stop", "session_id": "s1", "agent_id": "a7", "transcript_path": session.path()});
    let hook = Hook::parse(event.to_string().as_bytes()).unwrap();
    hook.run(&workspace).await.unwrap();
    assert_eq!(brief(&workspace).await, "");
}

#[tokio::test]
async fn codex_is_briefed_on_the_calls_that_its_scripts_made() {
    let line = |kind: &str, payload: Value| {
        let record = json!({"timestamp": "2026-03-01T09:00:00Z", "type": kind, "payload": payload});
        format!("{record}\n")
    };
    let said = |role: &str, text: &str| {
        let content = json!([{"type": "input_text", "text": text}]);
        line(
            "response_item",
            json!({"type": "message", "role": role, "content": content}),
        )
    };
    let done = |item: Value| line("event_msg", json!({"type": "item_completed", "item": item}));
    let ran = |id: &str, command: &str, code: i32| {
        let status = if code == 0 { "completed" } else { "failed" };
        done(
            json!({"type": "CommandExecution", "id": id, "command": ["/bin/bash", "-lc", command],
            "cwd": "file:///my%20shop/web", "status": status, "aggregated_output": "", "exit_code": code}),
        )
    };
    let log = [
        line("session_meta", json!({"id": "c1"})),
        said("developer", "<ctxmem brief>\nAn older brief.\n</ctxmem>"),
        said(
            "user",
            "# AGENTS.md instructions for /my shop\n\nAlways use tabs.",
        ),
        said("user", "Add a wish list."),
        line(
            "response_item",
            json!({"type": "custom_tool_call", "call_id": "call_1", "name": "exec", "input": "await work()"}),
        ),
        done(
            json!({"type": "FileChange", "id": "exec-1", "status": "completed", "stdout": "Success.",
            "changes": {"/my shop/web/wish.ts": {"type": "add"}}}),
        ),
        ran("exec-2", "npm test", 0),
        ran("exec-3", "npm run lint", 2),
        ran("call_9", "make build", 0),
        line(
            "response_item",
            json!({"type": "custom_tool_call_output", "call_id": "call_1", "output": "Script completed"}),
        ),
        said("assistant", "The wish list is in."),
    ];
    let (workspace, folder) = (
        workspace(&store().await, "/my shop"),
        tempfile::tempdir().unwrap(),
    );
    let path = folder.path().join("rollout-2026-03-01-c1.jsonl");
    std::fs::write(&path, log.concat()).unwrap();
    hook(&workspace, "Stop", "c1", &path).await.unwrap();

    let brief = brief(&workspace).await;
    assert_has(&brief, "- user: \"Add a wish list.\" [codex-c1/m1.");
    assert_has(&brief, "- agent, last: \"The wish list is in.\"");
    assert_has(
        &brief,
        "changed web/wish.ts; `npm run lint` failed when last run\n",
    );
    assert_has(
        &brief,
        "- `npm test` in web (1 session; passed on 2026-03-01)",
    );
    for other in ["tabs", "older brief", "make build"] {
        assert_lacks(&brief, other);
    }
}
