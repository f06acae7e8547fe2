//! Turns in stored conversations.

use std::time::Duration;

use ctxmem_llm::mock::{MockResponse, MockServer};
use ctxmem_server::Server;
use serde_json::{Value, json};

use crate::client::{Call, assert_has, each, next_piece};
use crate::rig::{Rig, agent, store};

async fn with_model(model: &MockServer) -> Rig {
    Rig::start(Server::new(agent(&store().await, Some(model)))).await
}

fn say(rig: &Rig, body: Value) -> Call {
    rig.call("POST /api/chat").body(body)
}

async fn log(rig: &Rig) -> Value {
    each(&rig.get("/api/history/t").await["items"], "text")
}

#[tokio::test]
async fn what_is_said_in_one_conversation_answers_in_the_next() {
    let rig = Rig::new().await;
    let first = say(&rig, json!({"message": "I live in Porto."}))
        .json()
        .await;
    assert_eq!(first["learned"][0]["verdict"], "add");
    let second = say(&rig, json!({"message": "Where do I live?"}))
        .json()
        .await;
    assert_ne!(second["conversation"], first["conversation"]);
    assert_has(&second["reply"], "Porto");
    let record = rig
        .get(&format!(
            "/api/receipts/{}",
            second["receipt"].as_str().unwrap()
        ))
        .await;
    assert_eq!(record["receipt"]["memories"][0]["text"], "I live in Porto.");
}

#[tokio::test]
async fn a_stream_has_its_events_in_order_and_ends_with_any_error() {
    let broken = MockResponse::events()
        .event(json!({"choices": [{"delta": {"content": "Half"}}]}))
        .close_early();
    let model =
        MockServer::start([MockResponse::chat("One\n\nevent: done", "stop"), broken]).unwrap();
    let rig = with_model(&model).await;
    let names = |text: &str| {
        let mut names =
            Vec::from_iter(text.lines().filter_map(|line| line.strip_prefix("event: ")));
        names.dedup();
        names.join(" ")
    };
    let whole = say(&rig, json!({"message": "Hi.", "stream": true}))
        .send()
        .await;
    assert_eq!(names(&whole.text), "start text done");
    assert_eq!(
        whole.events().last().unwrap()["reply"],
        "One\n\nevent: done"
    );
    let cut = say(&rig, json!({"message": "Hi.", "stream": true}))
        .send()
        .await;
    assert_eq!(names(&cut.text), "start text error");
}

#[tokio::test]
async fn a_retry_finishes_a_turn_or_repeats_it() {
    let fine = |text| MockResponse::chat(text, "stop");
    let model = MockServer::start([
        MockResponse::error(500, "down"),
        fine("First."),
        fine("Second."),
    ])
    .unwrap();
    let rig = with_model(&model).await;
    let send = |id| {
        say(
            &rig,
            json!({"conversation": "t", "message": "Go.", "id": id}),
        )
    };
    assert_has(send("a").refusal().await, "502 upstream_failed");
    for (id, reply, repeated) in [
        ("a", "First.", false),
        ("b", "Second.", false),
        ("a", "First.", true),
    ] {
        let turn = send(id).json().await;
        assert_eq!(
            json!([turn["reply"], turn["repeated"]]),
            json!([reply, repeated])
        );
    }
    assert_eq!(log(&rig).await, json!(["Go.", "First.", "Go.", "Second."]));
}

#[tokio::test]
async fn a_retry_after_another_turn_is_neither_doubled_nor_called_answered() {
    let model = MockServer::start([
        MockResponse::error(500, "down"),
        MockResponse::chat("Done.", "stop"),
    ])
    .unwrap();
    let rig = with_model(&model).await;
    let send = |text| {
        say(
            &rig,
            json!({"conversation": "t", "message": text, "id": text}),
        )
    };
    send("One.").refusal().await;
    send("Two.").json().await;
    assert_has(
        send("One.").refusal().await,
        "409 conflict: the message is stored",
    );
    assert_eq!(log(&rig).await.to_string().matches("One.").count(), 1);
}

#[tokio::test]
async fn turns_on_two_servers_do_not_interleave() {
    let model = MockServer::start_with(|request| {
        let asked = request.json()["messages"]
            .as_array()
            .unwrap()
            .last()
            .unwrap()["content"]
            .clone();
        MockResponse::chat(asked.as_str().unwrap(), "stop").delay(Duration::from_millis(10))
    })
    .unwrap();
    let store = store().await;
    let server = || Rig::start(Server::new(agent(&store, Some(&model))));
    let (rigs, mut turns) = (
        [server().await, server().await],
        tokio::task::JoinSet::new(),
    );
    for number in 0..8 {
        turns.spawn(
            say(
                &rigs[number % 2],
                json!({"conversation": "t", "message": number.to_string()}),
            )
            .json(),
        );
    }
    turns.join_all().await;
    let log = log(&rigs[0]).await;
    let texts = log.as_array().unwrap();
    assert!(
        texts.len() == 16 && texts.chunks(2).all(|turn| turn[0] == turn[1]),
        "{log}"
    );
}

#[tokio::test]
async fn hanging_up_cancels_the_reply_and_keeps_the_message() {
    let stalled =
        MockResponse::events().event(json!({"choices": [{"delta": {"content": "Well"}}]}));
    let model = MockServer::start([
        stalled.pause(Duration::from_secs(3_600)),
        MockResponse::chat("Now.", "stop"),
    ])
    .unwrap();
    let rig = with_model(&model).await;
    let mut response = say(
        &rig,
        json!({"conversation": "t", "message": "Go.", "stream": true}),
    )
    .open()
    .await;
    while !next_piece(&mut response).await.contains("Well") {}
    drop(response);
    model.client_left().await;
    assert_eq!(log(&rig).await, json!(["Go."]));
    say(&rig, json!({"conversation": "t", "message": "Go."}))
        .json()
        .await;
    assert_eq!(log(&rig).await, json!(["Go.", "Now."]));
}

#[tokio::test]
async fn a_message_that_cannot_fit_leaves_nothing_behind() {
    let rig = Rig::new().await;
    assert_has(
        say(&rig, json!({"message": "word ".repeat(3_000)}))
            .refusal()
            .await,
        "400 budget_too_small",
    );
    assert_eq!(rig.get("/api/history").await["items"], json!([]));
}

#[tokio::test]
async fn shutdown_finishes_a_turn() {
    let model =
        MockServer::start([MockResponse::chat("Late.", "stop").delay(Duration::from_millis(200))])
            .unwrap();
    let store = store().await;
    let rig = Rig::start(Server::new(agent(&store, Some(&model)))).await;
    let _response = say(&rig, json!({"message": "Go.", "stream": true}))
        .open()
        .await;
    rig.shut_down().await;
    assert_eq!(store.stats().await.unwrap().totals.messages, 2);
}
