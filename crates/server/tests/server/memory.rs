//! Memory across conversations, through the proxy and for apps that call the model themselves.

use ctxmem_llm::mock::{MockResponse, MockServer};
use ctxmem_server::Server;
use serde_json::{Value, json};

use crate::client::{Answer, assert_has, each};
use crate::rig::{CHAT, Rig, agent, agreeable, last_sent, request, store, user};

async fn say(rig: &Rig, text: &str, headers: &[(&'static str, &str)]) -> Answer {
    let mut call = rig.call(CHAT).user("ana");
    for (name, value) in headers {
        call = call.header(name, value);
    }
    call.body(request(&[user(text)])).send().await
}

async fn post(rig: &Rig, path: &str, body: Value) -> Value {
    let call = rig.call(&format!("POST {path}")).user("ana");
    call.body(body).json().await
}

#[tokio::test]
async fn the_last_reply_is_recalled_until_its_conversation_is_deleted() {
    let reply = |_: &_| MockResponse::chat("The kettle's claim is K-204.", "stop");
    let upstream = MockServer::start_with(reply).unwrap();
    let rig = Rig::before(&upstream).await;
    say(&rig, "My kettle leaks.", &[("x-ctxmem-conversation", "a")]).await;
    let headers = [("x-ctxmem-conversation", "b"), ("x-ctxmem-learn", "false")];
    let asked = say(&rig, "Any news on my kettle?", &headers).await;
    assert_has(
        last_sent(&upstream),
        "assistant: The kettle's claim is K-204.",
    );
    let receipt = format!("GET /api/receipts/{}", asked.header("x-ctxmem-receipt"));
    let stored = rig.call(&receipt).user("ana").json().await;
    assert_eq!(stored["receipt"]["past_quotes"][0]["conversation"], "a");

    let unrecalled = [("x-ctxmem-recall", "false"), headers[1]];
    say(&rig, "Is my kettle mended?", &unrecalled).await;
    assert_eq!(
        last_sent(&upstream),
        request(&[user("Is my kettle mended?")])
    );

    rig.call("DELETE /api/history/a").user("ana").json().await;
    assert_eq!(rig.call(&receipt).user("ana").send().await.status, 404);
    say(&rig, "What of my kettle?", &[]).await;
    assert_eq!(last_sent(&upstream), request(&[user("What of my kettle?")]));
}

#[tokio::test]
async fn the_proxy_takes_a_project_and_a_time_zone_and_sends_no_timestamp() {
    let upstream = agreeable();
    let rig = Rig::before(&upstream).await;
    for project in ["shop", "blog"] {
        let mut said = user(&format!("We deploy to {project}-prod."));
        said["timestamp"] = "2026-03-10T19:30:00-08:00".into();
        let call = rig
            .call(CHAT)
            .user("ana")
            .header("x-ctxmem-project", project);
        call.body(request(&[said])).json().await;
        assert!(!last_sent(&upstream).to_string().contains("timestamp"));
    }
    let mut days = Vec::new();
    for zone in ["Pacific/Kiritimati", "-12:00"] {
        let headers = [("x-ctxmem-project", "shop"), ("x-ctxmem-timezone", zone)];
        say(&rig, "Where do we deploy to?", &headers).await;
        let sent = last_sent(&upstream).to_string();
        assert_has(&sent, "2026-03-10 Tue\\nuser: We deploy to shop-prod.");
        assert!(!sent.contains("blog-prod"), "{sent}");
        days.push(sent.split_once("Today is ").unwrap().1[..10].to_owned());
    }
    assert!(days[0] > days[1], "{days:?}");
    let refused = say(&rig, "Hi", &[("x-ctxmem-timezone", "Narnia")]).await;
    assert_eq!(refused.status, 400);
    assert_has(refused.text, "not a time zone");
}

#[tokio::test]
async fn a_request_to_forget_is_told_the_memories_that_it_may_mean() {
    let upstream = agreeable();
    let rig = Rig::before(&upstream).await;
    for text in ["I am allergic to figs.", "I live in Porto."] {
        post(&rig, "/api/memories", json!({"text": text})).await;
    }
    let answer = say(&rig, "Forget that I live in Porto.", &[]).await;
    assert_eq!(answer.header("x-ctxmem-may-forget"), "2");
    let turn = post(
        &rig,
        "/api/chat",
        json!({"message": "Forget that I am allergic."}),
    )
    .await;
    assert_eq!(each(&turn["learned"][0]["may_forget"], "id"), json!([1]));
}

#[tokio::test]
async fn an_app_adds_messages_and_gets_the_block_or_the_whole_context() {
    let rig = Rig::new().await;
    let said = json!([user("I am allergic to figs."), {"role": "assistant", "content": "Noted."}]);
    let body = json!({"messages": said, "conversation": "a", "metadata": {"app": "chef"}});
    let added = post(&rig, "/api/messages", body).await;
    assert_eq!(added["messages"], 2);
    assert_eq!(
        added["learned"][0]["memory"]["metadata"],
        json!({"app": "chef"})
    );

    let recall = async |body| post(&rig, "/api/recall", body).await;
    let block = recall(json!({"query": "Suggest a tart."})).await;
    assert_has(&block["text"], "user: I am allergic to figs.");
    let tight = recall(json!({"query": "Suggest a tart.", "budget": 20})).await;
    assert_eq!(
        (&tight["text"], &tight["memories_left_out"][0]["id"]),
        (&json!(""), &json!("1"))
    );
    for (app, count) in [("chef", 1), ("coach", 0)] {
        let block = recall(json!({"query": "Suggest a tart.", "metadata": {"app": app}})).await;
        assert_eq!(block["memories"].as_array().unwrap().len(), count);
        let list = format!("GET /api/memories?metadata=%7B%22app%22:%22{app}%22%7D");
        assert_eq!(rig.call(&list).user("ana").json().await["total"], count);
    }

    let body = json!({"messages": [user("I bake on Sundays.")], "conversation": "b"});
    post(&rig, "/api/messages", body).await;
    let body = json!({"conversation": "b", "query": "Suggest a tart.", "budget": 300});
    let context = post(&rig, "/api/context", body).await;
    assert_eq!(context["messages"][0], user("I bake on Sundays."));
    assert_has(&context["messages"][1]["content"], "figs");
    assert!(context["receipt"]["tokens"].as_u64() <= Some(300));
    assert_eq!(
        rig.call("GET /api/history/b").user("ana").json().await["conversation"]["messages"],
        1
    );
}

#[tokio::test]
async fn the_servers_own_model_learns_and_the_metrics_show_what_waits_and_what_it_costs() {
    let decisions = json!({"decisions": [{"verdict": "add", "quote": "I keep bees"}]});
    let replies = [
        MockResponse::error(503, "down"),
        MockResponse::chat(decisions.to_string(), "stop"),
    ];
    let (model, upstream) = (MockServer::start(replies).unwrap(), agreeable());
    let server = Server::new(agent(&store().await, Some(&model)));
    let rig = Rig::start(server.with_upstream(upstream.base_url())).await;
    let until = async |line: &str| {
        while !rig.call("GET /metrics").send().await.text.contains(line) {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    };
    let key = [("authorization", "Bearer the-clients-key")];
    say(&rig, "I keep bees.", &key).await;
    until("ctxmem_learning_calls_total 1").await;
    until("ctxmem_learning_waiting 1").await;
    say(&rig, "They swarmed in May.", &key).await;
    until("ctxmem_learning_waiting 0").await;

    let memories = rig.call("GET /api/memories").user("ana").json().await;
    assert_eq!(each(&memories["items"], "text"), json!(["I keep bees"]));
    assert_eq!(upstream.requests().len(), 2);
    assert!(!format!("{:?}", model.requests()).contains("the-clients-key"));
}
