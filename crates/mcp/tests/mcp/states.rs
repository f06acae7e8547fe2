//! One working state for each task.

use serde_json::{Value, json};

use crate::client::{Mcp, Session, brief};
use crate::{assert_has, assert_lacks, store, workspace};

/// The caller's own state, without the list of the others.
pub(crate) async fn own_state(mcp: &mut Mcp) -> String {
    let text = mcp.call("get_state", Value::Null).await;
    text.split("## Other tasks").next().unwrap().to_owned()
}

#[tokio::test]
async fn two_tasks_at_once_share_no_state_and_a_later_session_carries_one_on() {
    let workspace = workspace(&store().await, "shop");
    let mut cart = Mcp::start(workspace.clone()).await;
    let mut tax = Mcp::start(workspace.clone()).await;
    let mut idle = Mcp::start(workspace.clone()).await;
    cart.call(
        "update_state",
        json!({"goal": "Fix the cart", "todo": "Add a test"}),
    )
    .await;
    let state = tax
        .call("update_state", json!({"goal": "Round the tax"}))
        .await;
    assert_lacks(state, "Add a test");
    assert_lacks(own_state(&mut cart).await, "tax");
    let listed = tax.call("get_state", json!({})).await;
    assert_has(&listed, "held by a running session) goal: \"Fix the cart\"");
    let (_, name) = listed.rsplit_once("\n- ").unwrap();
    let carts = json!({"task": name.split(' ').next()});
    assert_has(
        tax.call("get_state", carts.clone()).await,
        "yours stays as it was",
    );
    assert_has(own_state(&mut tax).await, "Round the tax");
    cart.end().await;
    tax.end().await;

    // It ran beside those two, so neither is its task.
    assert_has(own_state(&mut idle).await, "is empty");
    let brief = brief(&workspace).await;
    assert_has(&brief, "\nRound the tax");
    assert_has(&brief, "goal: \"Fix the cart\" open: \"Add a test\"");
    let mut next = Mcp::start(workspace.clone()).await;
    assert_has(own_state(&mut next).await, "Round the tax");
    next.call("get_state", carts).await;
    let state = next
        .call("update_state", json!({"done": "Add a test"}))
        .await;
    assert_has(state, "Fix the cart");
    let unknown = next.call("get_state", json!({"task": "nothing"})).await;
    assert_has(unknown, "error: there is no task");
}

#[tokio::test]
async fn a_session_gets_its_own_state_back() {
    let workspace = workspace(&store().await, "shop");
    let claude =
        Session::on(1)
            .user("Fix the cart.")
            .call("mcp__ctxmem__update_state", json!({}), "");
    let claude = claude.stop(&workspace).await;
    let codex = Session::on(2).user("Round the tax.").stop(&workspace).await;
    let mut servers = Vec::new();
    for (meta, next) in [
        (
            json!({"claudecode/toolUseId": "call_1_1"}),
            "Empty the basket",
        ),
        (json!({"sessionId": "s2"}), "Ask the accountant"),
        (json!({"sessionId": "s3"}), "Water the plants"),
    ] {
        let mut mcp = Mcp::start(workspace.clone()).await;
        mcp.meta = meta;
        mcp.call("update_state", json!({"next": next})).await;
        servers.push(mcp);
    }
    for (session, own) in [
        (&claude, "Empty the basket"),
        (&codex, "Ask the accountant"),
    ] {
        let given = session
            .send(&workspace, "SessionStart compact")
            .await
            .unwrap();
        let (_, state) = given.split_once("## The working state").unwrap();
        assert_has(state.split("\n## ").next().unwrap(), own);
    }
    for mcp in servers {
        mcp.end().await;
    }

    let mut resumed = Mcp::start(workspace.clone()).await;
    resumed.meta = json!({"sessionId": "s2"});
    assert_has(own_state(&mut resumed).await, "Ask the accountant");
    let told = claude
        .send(&workspace, "SessionStart resume")
        .await
        .unwrap();
    let (_, task) = told.split_once("with the task ").unwrap();
    let mut resumed = Mcp::start(workspace).await;
    resumed
        .call("get_state", json!({"task": task.split('.').next()}))
        .await;
    assert_has(own_state(&mut resumed).await, "Empty the basket");
}

#[tokio::test]
async fn a_state_that_is_deleted_starts_afresh() {
    let store = store().await;
    let (mut mcp, user) = (
        Mcp::start(workspace(&store, "shop")).await,
        store.user("ana").unwrap(),
    );
    mcp.call("update_state", json!({"goal": "Fix the cart"}))
        .await;
    let name = user.conversations(0, 1).await.unwrap().remove(0).name;
    user.open(&name).await.unwrap().delete().await.unwrap();
    assert_lacks(
        mcp.call("update_state", json!({"next": "Ship"})).await,
        "cart",
    );
    assert_has(own_state(&mut mcp).await, "Ship");
}
