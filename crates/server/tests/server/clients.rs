//! Clients that do more than append: windows, rewrites and edits.

use ctxmem_llm::mock::MockServer;
use ctxmem_server::Server;
use ctxmem_store::Store;
use serde_json::{Value, json};

use crate::client::{Answer, assert_has, each};
use crate::rig::{CHAT, Rig, agent, agreeable, last_sent, request, user};

fn history(texts: &[impl AsRef<str>]) -> Vec<Value> {
    let roles = ["user", "assistant"].into_iter().cycle();
    let said = roles.zip(texts);
    said.map(|(role, text)| json!({"role": role, "content": text.as_ref()}))
        .collect()
}

async fn send(rig: &Rig, conversation: &str, texts: &[impl AsRef<str>]) -> Answer {
    let call = rig.call(CHAT).user("ana");
    let call = call.header("x-ctxmem-conversation", conversation);
    let answer = call.body(request(&history(texts))).send().await;
    assert_eq!(answer.status, 200, "{}", answer.text);
    answer
}

async fn memories(rig: &Rig) -> Value {
    let page = rig.call("GET /api/memories").user("ana").json().await;
    each(&page["items"], "text")
}

/// Learning may go on after the response.
async fn until_remembered(rig: &Rig, text: &str) {
    let remembered = async { while !memories(rig).await.to_string().contains(text) {} };
    let waited = tokio::time::timeout(std::time::Duration::from_secs(60), remembered).await;
    assert!(waited.is_ok(), "{text} was never learned");
}

async fn rig() -> (Rig, MockServer) {
    let upstream = agreeable();
    (Rig::before(&upstream).await, upstream)
}

#[tokio::test]
async fn a_window_is_sent_as_it_is_until_something_that_slid_out_is_recalled() {
    let ((rig, upstream), mut said) = (rig().await, Vec::new());
    let first = ["The spare key lies under the blue flowerpot.".to_owned()];
    let days = (0..12).map(|day| format!("And the weather on day {day}?"));
    let last = ["What is 17 times 23?", "Where is the spare key?"].map(String::from);
    for text in first.into_iter().chain(days).chain(last) {
        said.push(text);
        let body = request(&history(&said[said.len().saturating_sub(5)..]));
        let call = rig.call(CHAT).header("x-ctxmem-conversation", "w");
        call.body(&body).json().await;
        if said.last().unwrap().contains("17 times") {
            assert_eq!(last_sent(&upstream), body);
        }
        said.push("Fine.".into());
    }
    assert_has(last_sent(&upstream), "blue flowerpot");
    assert_has(last_sent(&upstream), "17 times 23");
    let stored = rig.get("/api/history").await;
    assert_eq!(each(&stored["items"], "messages"), json!([29]));
}

#[tokio::test]
async fn an_old_statement_that_a_window_still_holds_is_not_said_again() {
    let (rig, _upstream) = rig().await;
    send(&rig, "a", &["Good day", "Fine.", "I live in Ghent."]).await;
    until_remembered(&rig, "Ghent").await;
    send(&rig, "b", &["I moved to Bruges."]).await;
    until_remembered(&rig, "Bruges").await;
    send(&rig, "a", &["I live in Ghent.", "Fine.", "I keep bees."]).await;
    send(&rig, "c", &["I am vegetarian."]).await;
    until_remembered(&rig, "vegetarian").await;
    let ghent = rig.call("GET /api/memories/1").user("ana").json().await;
    assert_eq!(
        each(&ghent["passages"], "text"),
        json!(["I live in Ghent."])
    );
}

#[tokio::test]
async fn what_was_edited_away_is_not_remembered_and_its_handle_still_leads_to_it() {
    let (rig, upstream) = rig().await;
    send(&rig, "a", &["Hello", "Hi!", "I am allergic to walnuts."]).await;
    until_remembered(&rig, "walnuts").await;
    let found = rig
        .call("GET /api/search?q=walnuts")
        .user("ana")
        .json()
        .await;
    send(&rig, "a", &["Hello", "Hi!", "Which nuts go in a brownie?"]).await;
    send(&rig, "b", &["What am I allergic to?"]).await;
    assert!(!last_sent(&upstream).to_string().contains("walnuts"));
    let handle = found["items"][0]["handle"].as_str().unwrap();
    let expand = rig.call(&format!("GET /api/expand?conversation=a&handle={handle}"));
    assert_has(expand.user("ana").json().await, "allergic to walnuts");
}

#[tokio::test]
async fn what_was_learned_outlives_the_documents_that_came_with_it() {
    let (rig, _upstream) = rig().await;
    send(&rig, "a", &["Leaflet on bread.\n\nI am vegetarian."]).await;
    until_remembered(&rig, "vegetarian").await;
    send(
        &rig,
        "a",
        &["I am vegetarian.", "Fine.", "I live in Ghent."],
    )
    .await;
    until_remembered(&rig, "Ghent").await;
    let memory = rig.call("GET /api/memories/1").user("ana").json().await;
    assert_eq!(
        each(&memory["passages"], "text"),
        json!(["I am vegetarian."])
    );
}

#[tokio::test]
async fn a_message_sent_against_learning_is_not_learned_when_it_comes_again() {
    let (rig, _upstream) = rig().await;
    let call = rig.call(CHAT).user("ana").header("x-ctxmem-learn", "false");
    call.body(request(&[user("I live in Ghent.")])).json().await;
    send(
        &rig,
        "a",
        &["I live in Ghent.", "Fine.", "I am vegetarian."],
    )
    .await;
    until_remembered(&rig, "vegetarian").await;
    assert_eq!(memories(&rig).await, json!(["I am vegetarian."]));
}

/// Made-up words, so that no two messages are alike.
fn prose(random: &mut fastrand::Rng, words: usize) -> String {
    let word = |_| format!("w{} ", random.usize(..40) * random.usize(..40));
    (0..words).map(word).collect()
}

#[tokio::test]
async fn a_first_message_that_changes_with_every_turn_takes_linear_room() {
    let (upstream, store) = (agreeable(), Store::in_memory().await.unwrap());
    let server = Server::new(agent(&store, None)).with_upstream(upstream.base_url());
    let (rig, mut random) = (Rig::start(server).await, fastrand::Rng::with_seed(1));
    let (mut said, empty) = (vec![String::new()], store.stats().await.unwrap().bytes);
    for turn in 0..80 {
        said[0] = format!("It is turn {turn}.");
        said.extend([prose(&mut random, 150), prose(&mut random, 50)]);
        rig.call(CHAT).body(request(&history(&said))).json().await;
    }
    let (text, stored) = (said.concat().len() as u64, store.stats().await.unwrap());
    assert_eq!(
        rig.get("/api/history").await["items"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert!(
        stored.bytes - empty < 10 * text,
        "{} for {text}",
        stored.bytes - empty
    );
}
