//! What the web page needs of the API in order to tell the truth.

use ctxmem_llm::mock::{MockResponse, MockServer};
use ctxmem_server::Server;
use serde_json::{Value, json};

use crate::client::{assert_has, each};
use crate::rig::{CHAT, Rig, agent, agreeable, request, store, talk, user};

#[tokio::test]
async fn a_receipts_handles_open_what_its_request_had_whatever_the_client_does_next() {
    let upstream = agreeable();
    let rig = Rig::before(&upstream).await;
    let system = |text: &str| json!({"role": "system", "content": text});
    let first = [vec![system("Be brief.")], talk(150)].concat();
    let mut edited = first.clone();
    (edited[0], edited[21]) = (system("Be kind."), user("Something else."));
    let without_some = [&edited[..40], &edited[44..80], &edited[82..], &talk(1)[1..]].concat();
    let cut_off = [&edited[..31], &[user("Start again.")]].concat();

    let mut sent = Vec::new();
    for messages in [first, edited, without_some, cut_off] {
        let call = rig.call(CHAT).header("x-ctxmem-conversation", "t");
        let answer = call.body(request(&messages)).send().await;
        sent.push((answer.header("x-ctxmem-receipt").to_owned(), messages));
    }
    for (id, messages) in &sent {
        let receipt = rig.get(&format!("/api/receipts/{id}")).await;
        let handles = each(&receipt["receipt"]["messages"], "handle");
        let mut opened = String::new();
        for handle in handles.as_array().unwrap() {
            let path = format!(
                "/api/expand?receipt={id}&handle={}",
                handle.as_str().unwrap()
            );
            opened += rig.get(&path).await["text"].as_str().unwrap();
            opened += "\n";
        }
        let is_text = |line: &&str| !line.is_empty() && !line.starts_with("--- m");
        let texts = Vec::from_iter(opened.lines().filter(is_text));
        assert_eq!(json!(texts), each(&json!(messages), "content"));
    }
    let line = |handle: &str| format!("GET /api/expand?receipt={}&handle={handle}", sent[3].0);
    assert_has(rig.call(&line("m33")).refusal().await, "no message 33");
    assert_has(
        rig.call(&line("m2.aaa")).refusal().await,
        "another conversation",
    );
}

#[tokio::test]
async fn a_proxied_conversation_takes_no_message_but_its_copy_does() {
    let upstream = agreeable();
    let rig = Rig::before(&upstream).await;
    let hello = request(&[user("Hello")]);
    let call = rig
        .call(CHAT)
        .user("default")
        .header("x-ctxmem-conversation", "t");
    call.body(&hello).json().await;
    let messages = json!([user("Mine")]);
    for (line, body) in [
        (
            "POST /api/chat",
            json!({"conversation": "t", "message": "Mine"}),
        ),
        ("POST /api/history/t", json!({"messages": messages})),
        (
            "POST /api/messages",
            json!({"conversation": "t", "messages": messages}),
        ),
    ] {
        let refusal = rig.call(line).body(body).refusal().await;
        assert_has(&refusal, "409 conflict: another client writes");
        assert_has(refusal, "/fork");
    }
    assert_eq!(
        rig.get("/api/history/t").await["conversation"]["messages"],
        1
    );

    let unnamed = rig.call(CHAT).body(&hello).send().await;
    for source in ["t", unnamed.header("x-ctxmem-conversation")] {
        let fork = rig.call(&format!("POST /api/history/{source}/fork"));
        let copy = fork.body("{}").json().await;
        assert_eq!(copy["proxied"], false);
        let turn = json!({"conversation": copy["name"], "message": "Mine"});
        let reply = rig.call("POST /api/chat").body(turn).json().await;
        let stored = rig
            .get(&format!("/api/history/{}", copy["name"].as_str().unwrap()))
            .await;
        assert_eq!(
            each(&stored["items"], "text"),
            json!(["Hello", "Fine.", "Mine", reply["reply"]])
        );
    }
}

#[tokio::test]
async fn a_turn_that_broke_off_after_a_tool_call_is_taken_up() {
    let expand = json!({"name": "ctxmem_expand", "arguments": r#"{"handle":"m1"}"#});
    let delta = json!({"tool_calls": [{"index": 0, "id": "c1", "function": expand}]});
    let call = json!({"choices": [{"delta": delta, "finish_reason": "tool_calls"}]});
    let model = MockServer::start([
        MockResponse::events().event(call).event("[DONE]"),
        MockResponse::error(500, "Down"),
        MockResponse::chat("Up again.", "stop"),
    ])
    .unwrap();
    let rig = Rig::start(Server::new(agent(&store().await, Some(&model)))).await;
    let turn = json!({"conversation": "t", "id": "1", "message": "What did I say?"});
    let say = || rig.call("POST /api/chat").body(&turn);
    assert_has(say().refusal().await, "502 upstream_failed");
    assert_eq!(say().json().await["reply"], "Up again.");
    assert_eq!(say().json().await["repeated"], true);
    let stored = rig.get("/api/history/t").await;
    assert_eq!(
        each(&stored["items"], "role"),
        json!(["user", "assistant", "tool", "assistant"])
    );
}

#[tokio::test]
async fn every_route_that_reads_an_export_offers_its_chats_and_takes_a_choice() {
    let chat = |title: &str| {
        let content = json!({"content_type": "text", "parts": [format!("All about {title}.")]});
        let node = json!({"id": "a", "message": {"author": {"role": "user"}, "content": content}});
        json!({"id": title, "title": title, "current_node": "a", "mapping": {"a": node}})
    };
    let (rig, export) = (Rig::new().await, json!([chat("Garden"), chat("Taxes")]));
    for (path, mut body, choice) in [
        ("fit", json!({"transcript": export}), json!(2)),
        (
            "compare",
            json!({"transcript": export.to_string()}),
            json!("tax"),
        ),
        (
            "expand",
            json!({"transcript": export, "handle": "m1"}),
            json!("2"),
        ),
        (
            "history",
            json!({"messages": export, "name": "t"}),
            json!(2),
        ),
        ("history/t", json!({"messages": export}), json!(2)),
        (
            "messages",
            json!({"messages": export, "conversation": "t"}),
            json!(2),
        ),
    ] {
        let call = |body: &Value| rig.call(&format!("POST /api/{path}")).body(body);
        let refusal = call(&body).send().await;
        let error = &refusal.json()["error"];
        assert_eq!(
            (refusal.status, each(&error["chats"], "title")),
            (400, json!(["Garden", "Taxes"]))
        );
        assert_has(&error["message"], "give `chat`");
        body["chat"] = choice;
        let answer = call(&body).json().await;
        if !path.starts_with(['h', 'm']) {
            assert_has(answer, "All about Taxes.");
        }
    }
    let stored = rig.get("/api/history/t").await;
    assert_eq!(
        each(&stored["items"], "text"),
        json!(vec!["All about Taxes."; 3])
    );
}
