//! What is one project, and what stays inside it.

use std::fs;
use std::path::{Path, PathBuf};

use ctxmem_mcp::project_of;
use ctxmem_store::{Kind, Memory, Source};
use serde_json::json;
use tempfile::TempDir;

use crate::client::{Mcp, Session, brief};
use crate::states::own_state;
use crate::{assert_has, assert_lacks, in_folder, store, workspace};

/// The repository `shop` with a sub-folder and a submodule, and its worktree `fix`, as git lays
/// them out.
fn checkout() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let top = folder.path().canonicalize().unwrap();
    for folder in [
        "shop/.git/worktrees/fix",
        "shop/.git/modules/lib",
        "shop/web",
        "shop/lib",
        "fix/web",
    ] {
        fs::create_dir_all(top.join(folder)).unwrap();
    }
    let link = format!(
        "gitdir: {}\r\n",
        top.join("shop/.git/worktrees/fix").display()
    );
    fs::write(top.join("fix/.git"), link).unwrap();
    fs::write(top.join("shop/.git/worktrees/fix/commondir"), "../..\n").unwrap();
    fs::write(top.join("shop/lib/.git"), "gitdir: ../.git/modules/lib\n").unwrap();
    (folder, top)
}

fn name(folder: &Path) -> String {
    folder.display().to_string()
}

#[test]
fn worktrees_and_sub_folders_are_one_project() {
    let (_folder, top) = checkout();
    for folder in [
        "shop",
        "shop/web",
        "shop/web/..",
        "shop/gone",
        "fix",
        "fix/web",
    ] {
        assert_eq!(
            project_of(&top.join(folder)),
            name(&top.join("shop")),
            "{folder}"
        );
    }
    assert_eq!(
        project_of(&top.join("shop/lib")),
        name(&top.join("shop/lib"))
    );
}

#[tokio::test]
async fn worktrees_share_sessions_and_memories_but_no_state() {
    let (store, (_folder, top)) = (store().await, checkout());
    let (web, fix) = (
        in_folder(&store, &top.join("shop/web")),
        in_folder(&store, &top.join("fix")),
    );
    let session = Session::on(1).user("Sort the cart.").bash("npm test", "ok");
    session
        .bash("cd .. && make lint", "")
        .agent("Sorted.")
        .stop(&web)
        .await;
    let mut mcp = Mcp::start(web).await;
    mcp.call("remember", json!({"text": "Prices are in cents."}))
        .await;
    mcp.call("update_state", json!({"goal": "Fix the cart"}))
        .await;
    mcp.end().await;

    let brief = brief(&fix).await;
    for part in [
        "Sort the cart.",
        "in cents",
        "`npm test` in web (",
        "`make lint` (",
        "of another worktree",
    ] {
        assert_has(&brief, part);
    }
    assert_has(own_state(&mut Mcp::start(fix).await).await, "is empty");
    let mut at_top = Mcp::start(in_folder(&store, &top.join("shop"))).await;
    assert_has(own_state(&mut at_top).await, "Fix the cart");
}

#[tokio::test]
async fn what_was_stored_under_a_folders_own_name_is_still_found() {
    let (store, (_folder, top)) = (store().await, checkout());
    for (day, folder) in (1..).zip(["shop/web", "fix"]) {
        let old = workspace(&store, &name(&top.join(folder)));
        let request = format!("Why is the basket in {folder} slow?");
        Session::on(day)
            .user(&request)
            .agent("A lock.")
            .stop(&old)
            .await;
        let mut mcp = Mcp::start(old).await;
        mcp.call("remember", json!({"text": format!("A note of {folder}.")}))
            .await;
        mcp.call(
            "update_state",
            json!({"goal": format!("The goal of {folder}")}),
        )
        .await;
        mcp.call(
            "put_aside",
            json!({"name": "log", "content": format!("trace of {folder}")}),
        )
        .await;
        mcp.end().await;
    }
    for folder in ["shop/web", "fix"] {
        let mut mcp = Mcp::start(in_folder(&store, &top.join(folder))).await;
        assert_has(own_state(&mut mcp).await, &format!("The goal of {folder}"));
        let opened = mcp.call("expand", json!({"handle": "a1.v1"})).await;
        assert_eq!(opened, format!("trace of {folder}"));
    }
    let shop = in_folder(&store, &top.join("shop"));
    let (brief, mut mcp) = (brief(&shop).await, Mcp::start(shop).await);
    for folder in ["shop/web", "fix"] {
        let (note, request) = (
            format!("A note of {folder}."),
            format!("basket in {folder}"),
        );
        assert_has(&brief, &note);
        assert_has(&brief, &request);
        assert_has(mcp.call("recall", json!({"query": "note"})).await, &note);
        assert_has(
            mcp.call("search_history", json!({"query": "basket"})).await,
            &request,
        );
    }
    let found = mcp.call("search_history", json!({"query": "trace"})).await;
    let opened = mcp
        .call("expand", json!({"handle": found.split(' ').next()}))
        .await;
    assert_eq!(opened, "trace of fix");
}

#[tokio::test]
async fn nothing_said_about_one_project_shows_in_another_unless_asked() {
    let store = store().await;
    let (bank, shop) = (
        workspace(&store, "/code/bank"),
        workspace(&store, "/code/shop"),
    );
    let (rule, fact) = (
        "Never touch the ledger without asking me.",
        "My ledger is called Hazel.",
    );
    let session = Session::on(1).user(rule).agent("Noted.").user(fact);
    session
        .bash("make test", "ok")
        .agent("Noted.")
        .stop(&bank)
        .await;
    // Version 0.1 gave user scope to some of what its hook learned.
    let mut learned = Memory::new(fact, Kind::Fact, "2026-03-01T09:00:00Z".parse().unwrap());
    learned
        .sources
        .push(Source::new("claude-s1", 2, 0..fact.len()));
    let memories = store.user("ana").unwrap().memories();
    let id = memories.insert(learned, &[]).await.unwrap().id;
    let at_home = Mcp::start(bank).await.call("recall", json!({})).await;
    assert_has(at_home, &format!("{id} (learned, 2026-03-01) {fact}"));

    assert_eq!(brief(&shop).await, "");
    let mut mcp = Mcp::start(shop).await;
    for (tool, arguments) in [
        ("recall", json!({})),
        ("recall", json!({"query": "ledger"})),
        ("search_history", json!({"query": "ledger"})),
    ] {
        assert_has(mcp.call(tool, arguments).await, "Nothing");
    }
    assert_has(
        mcp.call("forget", json!({"id": 1})).await,
        "error: there is no memory 1",
    );
    let replacing = json!({"text": "Touch it.", "replaces": 1});
    assert_has(
        mcp.call("remember", replacing).await,
        "error: there is no memory 1",
    );
    let added = mcp
        .call("remember", json!({"text": "Our ledger syncs nightly."}))
        .await;
    let id: u64 = added.split([' ', ':']).nth(1).unwrap().parse().unwrap();
    let forgotten = mcp.call("forget", json!({"id": id})).await;
    assert_has(&forgotten, "not shown here");
    assert_lacks(&forgotten, "ledger");

    let asked = json!({"query": "Hazel", "all_projects": true});
    assert_has(mcp.call("search_history", asked).await, "[claude-s1/m3.");
}
