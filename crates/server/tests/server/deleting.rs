//! Deleting conversations, and listing, exporting and deleting users.

use std::io::Cursor;

use ctxmem_server::Server;
use ctxmem_store::Store;
use serde_json::{Value, json};

use crate::client::{assert_has, each};
use crate::rig::{CHAT, Rig, agent, agreeable, last_sent, request, server, store, user};

async fn proxy(rig: &Rig, conversation: &str, messages: &[Value]) {
    let call = rig
        .call(CHAT)
        .user("ana")
        .header("x-ctxmem-conversation", conversation);
    call.body(request(messages)).json().await;
}

async fn chat(rig: &Rig, name: &str, conversation: &str, message: &str) {
    let body = json!({"conversation": conversation, "message": message});
    rig.call("POST /api/chat")
        .user(name)
        .body(body)
        .json()
        .await;
}

#[tokio::test]
async fn what_a_deleted_chat_taught_reaches_no_later_prompt_unless_it_is_kept() {
    for (query, is_kept) in [("", false), ("?keep_memories=true", true)] {
        let upstream = agreeable();
        let rig = Rig::before(&upstream).await;
        let question = [user("What am I allergic to?")];
        chat(&rig, "ana", "doctor", "I am allergic to penicillin.").await;
        proxy(&rig, "before", &question).await;
        assert_has(last_sent(&upstream), "penicillin");

        let delete = rig.call(&format!("DELETE /api/history/doctor{query}"));
        assert_eq!(
            delete.user("ana").json().await["memories"],
            usize::from(!is_kept)
        );
        proxy(&rig, "after", &question).await;
        assert_eq!(
            last_sent(&upstream).to_string().contains("penicillin"),
            is_kept
        );
        let receipts = rig.get("/api/receipts?user=ana&conversation=before").await;
        assert_eq!(receipts["items"], json!([]), "they quote the chat");
    }
}

#[tokio::test]
async fn an_edited_chat_is_deleted_in_all_its_versions_even_while_it_is_learned_from() {
    let (upstream, store) = (agreeable(), store().await);
    let rig = Rig::start(Server::new(agent(&store, None)).with_upstream(upstream.base_url())).await;
    let reply = json!({"role": "assistant", "content": "Lovely."});
    for last in ["Any walks nearby?", "Any cafes nearby?"] {
        proxy(
            &rig,
            "move",
            &[user("I live in Tromsø."), reply.clone(), user(last)],
        )
        .await;
    }
    assert_has(
        rig.get("/api/search?user=ana&q=Troms%C3%B8").await,
        "I live in",
    );

    rig.call("DELETE /api/history/move")
        .user("ana")
        .json()
        .await;
    assert_eq!(
        rig.get("/api/search?user=ana&q=Troms%C3%B8").await["items"],
        json!([])
    );
    rig.shut_down().await;
    assert_eq!(store.stats().await.unwrap().totals, Default::default());
}

#[tokio::test]
async fn a_user_is_listed_exported_and_deleted() {
    let rig = Rig::new().await;
    chat(&rig, "a/李", "home", "I live in Porto.").await;
    chat(&rig, "bo", "home", "I live in Ghent.").await;
    let long = json!({"name": "long", "messages": [user(&"Porto. ".repeat(200_000))]});
    rig.call("POST /api/history")
        .user("a/李")
        .body(long)
        .json()
        .await;
    let first = rig.get("/api/users?limit=1").await;
    assert_eq!(
        (each(&first["items"], "name"), &first["next_offset"]),
        (json!(["a/李"]), &json!(1))
    );

    let path = "/api/users/a%2F%E6%9D%8E";
    let export = rig.call(&format!("GET {path}/export")).send().await.text;
    assert!(!export.contains("Ghent"));
    let copy = Store::in_memory().await.unwrap();
    copy.import(Cursor::new(export)).await.unwrap();
    assert_eq!(
        json!(copy.stats().await.unwrap().totals),
        first["items"][0]["stored"]
    );

    let deleted = rig.call(&format!("DELETE {path}")).json().await;
    assert_eq!(
        (&deleted["conversations"], &deleted["memories"]),
        (&json!(["home", "long"]), &json!(1))
    );
    assert_eq!(
        each(&rig.get("/api/users").await["items"], "name"),
        json!(["bo"])
    );
    for line in [format!("DELETE {path}"), format!("GET {path}/export")] {
        assert_has(rig.call(&line).refusal().await, "404 not_found");
    }
}

#[tokio::test]
async fn a_key_lists_exports_and_deletes_only_its_own_users() {
    const KEY: &str = "shop-0123456789abcdef";
    let store = store().await;
    for name in ["al", "alice"] {
        store.user(name).unwrap().create(None).await.unwrap();
    }
    let keys = format!("[shop]\nkey = '{KEY}'\nusers = ['al']")
        .parse()
        .unwrap();
    let rig = Rig::start(Server::new(agent(&store, None)).with_keys(keys)).await;
    let call = |line: &str| rig.call(line).header("x-ctxmem-key", KEY);

    assert_eq!(
        each(&call("GET /api/users").json().await["items"], "name"),
        json!(["al"])
    );
    for line in [
        "GET /api/users/alice/export",
        "DELETE /api/users/alice",
        "DELETE /api/users/nobody",
    ] {
        assert_has(call(line).user("al").refusal().await, "403 forbidden");
    }
    call("DELETE /api/users/al").json().await;
    assert_eq!(store.users().await.unwrap(), ["alice"]);
}

#[tokio::test]
async fn a_request_that_is_refused_halfway_changes_nothing() {
    let rig = Rig::start(server().await).await;
    let bad = json!({"messages": [user("Hello.")], "project": ""});
    assert_has(
        rig.call("POST /api/history").body(bad).refusal().await,
        "400",
    );
    assert_eq!(rig.get("/api/users").await["items"], json!([]));

    for note in [
        json!({"text": "I live in Porto."}),
        json!({"text": "I moved to Lisbon.", "replaces": [1]}),
    ] {
        rig.call("POST /api/memories").body(note).json().await;
    }
    let edit = json!({"text": "I live in Faro.", "pinned": true});
    assert_has(
        rig.call("PATCH /api/memories/1").body(edit).refusal().await,
        "superseded",
    );
    assert_eq!(
        rig.get("/api/memories/1").await["memory"]["text"],
        "I live in Porto."
    );
}
