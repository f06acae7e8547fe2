//! Memories, search and artifacts, over MCP.

use serde_json::json;

use crate::client::{Mcp, Session};
use crate::{assert_has, assert_lacks, store, workspace};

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
async fn recall_counts_quotes_towards_its_limit() {
    let workspace = workspace(&store().await, "shop");
    for (day, part) in (1..).zip(["rounding", "layout", "currency", "footer"]) {
        let request = format!("Why is the invoice {part} wrong?");
        Session::on(day)
            .user(&request)
            .agent("Fixed.")
            .stop(&workspace)
            .await;
    }
    let mut mcp = Mcp::start(workspace).await;
    for text in ["An invoice is a PDF.", "Invoice numbers have no gaps."] {
        mcp.call("remember", json!({"text": text})).await;
    }
    for limit in 1..=4 {
        let recalled = mcp
            .call("recall", json!({"query": "invoice", "limit": limit}))
            .await;
        assert_eq!(recalled.lines().count(), limit, "{recalled}");
        assert_eq!(
            recalled.matches("[claude-").count(),
            limit.saturating_sub(2)
        );
    }
}

#[tokio::test]
async fn recall_lists_no_passing_remarks_unasked() {
    let workspace = workspace(&store().await, "shop");
    let said = "I live in Porto. Never push to main without asking me.";
    Session::on(1)
        .user(said)
        .agent("Noted.")
        .stop(&workspace)
        .await;
    let mut mcp = Mcp::start(workspace).await;
    let listed = mcp.call("recall", json!({})).await;
    assert_has(&listed, "(learned, 2026-03-01) Never push to main");
    assert_lacks(&listed, "Porto");
    let asked = mcp.call("recall", json!({"query": "Porto"})).await;
    assert_has(asked, "(learned, 2026-03-01) I live in Porto.");
}
