//! The request log and the savings.

use std::time::Duration;

use ctxmem_llm::mock::{MockResponse, MockServer};
use ctxmem_server::Server;
use serde_json::{Value, json};

use crate::client::{assert_has, each, next_piece};
use crate::rig::{CHAT, Rig, agent, request, server, store, talk, user};

const PRICES: &str = "models.gpt-4o = { input = 10, output = 50, cache_read = 0.1 }
    models.claude = { input = 10, output = 50, cache_read = 0.1, cache_write = 1.25 }";

async fn priced(upstream: &MockServer) -> Server {
    let server = server().await.with_upstream(upstream.base_url());
    server.with_prices(PRICES.parse().unwrap())
}

fn billed(usage: Value) -> MockResponse {
    let choice = json!({"message": {"role": "assistant", "content": "Fine."}});
    MockResponse::json(200, &json!({"choices": [choice], "usage": usage}))
}

fn chat_usage(prompt: u64, cached: u64) -> Value {
    json!({"prompt_tokens": prompt, "completion_tokens": 10,
        "prompt_tokens_details": {"cached_tokens": cached}})
}

async fn rows(rig: &Rig) -> Value {
    rig.get("/api/requests").await["items"].clone()
}

/// The tokens that ctxmem took out of a request.
fn removed(row: &Value) -> u64 {
    row["original_tokens"].as_u64().unwrap() - row["tokens"].as_u64().unwrap()
}

#[track_caller]
fn assert_dollars(amount: &Value, millionths: f64) {
    let amount = amount.as_f64().unwrap();
    assert!((amount * 1e6 - millionths).abs() < 1e-3, "{amount}");
}

#[tokio::test]
async fn a_saving_is_against_the_uncut_request_and_the_cache_that_it_would_have_had() {
    let script = [chat_usage(1_500, 0), chat_usage(1_500, 0)].map(billed);
    let upstream = MockServer::start(script).unwrap();
    let rig = Rig::start(priced(&upstream).await).await;
    for exchanges in [150, 151] {
        let call = rig.call(CHAT).header("x-ctxmem-project", "shop");
        call.body(request(&talk(exchanges))).json().await;
    }
    let rows = rows(&rig).await;
    let (first, second) = (&rows[1], &rows[0]);
    assert_eq!(
        second["question"],
        "And how does the day after day 150 look?"
    );
    assert_eq!(first["usage"]["baseline"]["input"], 1_500 + removed(first));
    assert_eq!(first["savings"]["saved_tokens"], removed(first));
    assert_dollars(
        &first["savings"]["saved_dollars"],
        10.0 * removed(first) as f64,
    );

    // Only the newest exchange would have missed the cache, so the cut request costs more.
    let new =
        second["original_tokens"].as_u64().unwrap() - first["original_tokens"].as_u64().unwrap();
    let cached = 1_500 + removed(second) - new;
    let baseline = &second["usage"]["baseline"];
    assert_eq!(
        (&baseline["input"], &baseline["cache_read"]),
        (&json!(new), &json!(cached))
    );
    let loss = cached as f64 + 10.0 * new as f64 - 15_000.0;
    assert!(loss < 0.0);
    assert_dollars(&second["savings"]["saved_dollars"], loss);

    let report = rig.get("/api/savings").await;
    assert_eq!(each(&report["projects"], "project"), json!(["shop"]));
    assert_eq!(
        report["total"]["saved_tokens"],
        removed(first) + removed(second)
    );
    assert_dollars(&report["total"]["dollars"], 2.0 * 15_500.0);
}

#[tokio::test]
async fn a_streams_cache_writes_are_billed_and_a_failed_request_warms_no_cache() {
    let usage =
        json!({"input_tokens": 5, "cache_creation_input_tokens": 1_495, "output_tokens": 1});
    let stream = MockResponse::events()
        .event(json!({"type": "message_start", "message": {"usage": usage}}))
        .event(json!({"type": "message_delta", "usage": {"output_tokens": 20}}))
        .event(json!({"type": "message_stop"}));
    let upstream = MockServer::start([MockResponse::error(529, "Overloaded"), stream]).unwrap();
    let rig = Rig::start(priced(&upstream).await).await;
    let body = json!({"model": "claude-x", "max_tokens": 9, "stream": true,
        "cache_control": {"type": "ephemeral"}, "messages": talk(150)});
    for _ in 0..2 {
        rig.call("POST /v1/messages").body(&body).send().await;
    }
    let rows = rows(&rig).await;
    assert_eq!(each(&rows, "outcome"), json!(["answered", "failed"]));
    let (row, baseline) = (&rows[0], &rows[0]["usage"]["baseline"]);
    assert_eq!(baseline["cache_write"], 1_500 + removed(row));
    assert_eq!(
        (&baseline["cache_read"], &baseline["output"]),
        (&json!(0), &json!(20))
    );
    assert_dollars(&row["savings"]["dollars"], 50.0 + 1_495.0 * 12.5 + 1_000.0);
}

#[tokio::test]
async fn lookup_rounds_are_a_cost_and_the_proxys_tools_are_no_saving() {
    let search = json!({"name": "ctxmem_search", "arguments": r#"{"query":"spare key"}"#});
    let call = json!({"id": "c1", "type": "function", "function": search});
    let choice = json!({"message": {"role": "assistant", "tool_calls": [call]}, "finish_reason": "tool_calls"});
    let lookup = json!({"choices": [choice], "usage": chat_usage(1_500, 0)});
    let script = [
        MockResponse::json(200, &lookup),
        billed(chat_usage(1_600, 0)),
    ];
    let upstream = MockServer::start(script).unwrap();
    let rig = Rig::start(priced(&upstream).await.with_lookup_tools(true)).await;
    let body = request(&talk(150));
    rig.call(CHAT).body(&body).json().await;

    let row = &rows(&rig).await[0];
    assert_eq!(each(&row["usage"]["calls"], "input"), json!([1_500, 1_600]));
    assert_eq!(row["savings"]["tokens"], 3_120);
    assert_eq!(row["savings"]["baseline_tokens"], 1_510 + removed(row));
    let fitted = rig.call("POST /api/fit").body(json!({"transcript": body}));
    let uncut = &fitted.json().await["receipt"]["original_tokens"];
    assert_eq!(&row["original_tokens"], uncut);
}

#[tokio::test]
async fn each_run_has_its_own_line_which_counts_what_has_no_price_or_usage() {
    let script = [
        chat_usage(40, 0),
        chat_usage(60, 0),
        Value::Null,
        chat_usage(90, 0),
    ];
    let upstream = MockServer::start(script.map(billed)).unwrap();
    let rig = Rig::start(priced(&upstream).await).await;
    let hello = |model: &str| json!({"model": model, "messages": [user("Hello")]});
    let send =
        |run: &str, line: &str, body: Value| rig.call(line).header("x-ctxmem-run", run).body(body);
    send("one", CHAT, hello("gpt-4o")).json().await;
    send("two", CHAT, hello("llama")).json().await;
    send("two", CHAT, hello("gpt-4o")).json().await;
    let remote = json!({"model": "gpt-4o", "previous_response_id": "a", "input": "Hello"});
    send("one", "POST /v1/responses", remote).json().await;

    let line =
        async |run: &str| rig.get(&format!("/api/savings?run={run}")).await["summary"].clone();
    let baseline = "against the same requests uncut with their prompt cache";
    assert_eq!(
        line("one").await,
        format!("2 requests: saved 0 of 150 tokens (0%) and $0.00 of $0.0023, {baseline}")
    );
    assert_eq!(
        line("two").await,
        format!(
            "2 requests: saved 0 of 70 tokens (0%), {baseline}; 1 with no price; 1 with no usage reported"
        )
    );
    assert_eq!(line("three").await, "no requests");
    assert_eq!(upstream.requests()[0].header("x-ctxmem-run"), None);
    let refusal = send("a b", CHAT, hello("gpt-4o")).refusal().await;
    assert_has(refusal, "400 invalid_request: the header x-ctxmem-run");
}

#[tokio::test]
async fn every_way_to_fail_has_a_row_that_says_so_and_holds_no_key() {
    let key = "sk-0123456789abcdefghij";
    let text = json!({"choices": [{"delta": {"content": "The"}}]});
    let upstream = MockServer::start([
        MockResponse::error(500, &format!("no quota on {}…, sorry", &key[..14])),
        MockResponse::error(401, "the upstream's own key is wrong"),
        MockResponse::events().event(json!({"error": {"message": "Busy", "code": "overloaded"}})),
        MockResponse::events().event(&text),
        MockResponse::hang_up(),
    ])
    .unwrap();
    let rig = Rig::before(&upstream).await;
    let asking = |text: &str| request(&[user(text)]);
    let reminder = json!({"type": "text", "text": "<system-reminder>Hi</system-reminder>"});
    let parts = json!({"role": "user", "content": [{"type": "text", "text": "Two"}, reminder]});
    let long = asking(&format!("Six{}", " word".repeat(2_000)));
    let bodies = [
        asking("One"),
        request(&[parts]),
        asking("Three"),
        asking("Four"),
        asking("Five"),
    ];
    for body in bodies.into_iter().chain([long, json!([user("Seven")])]) {
        let call = rig
            .call(CHAT)
            .header("authorization", &format!("Bearer {key}"));
        call.body(body).send().await;
    }
    let rows = rows(&rig).await;
    let shown = |row: &Value| {
        let question = row["question"].as_str().unwrap_or("-").split(' ').next();
        format!("{} {} {}", question.unwrap(), row["outcome"], row["status"]).replace('"', "")
    };
    assert_eq!(
        Vec::from_iter(rows.as_array().unwrap().iter().rev().map(shown)),
        [
            "One failed 500",
            "Two failed 401",
            "Three failed 200",
            "Four failed 200",
            "Five failed 502",
            "Six refused 400",
            "- refused 400"
        ]
    );
    assert_eq!(rows[6]["error"], "no quota on [hidden] sorry");
    assert_eq!(rows[5]["error"], Value::Null);
    assert_eq!(
        (&rows[4]["code"], &rows[4]["error"]),
        (&json!("overloaded"), &json!("Busy"))
    );
    assert_has(&rows[3]["error"], "broke off");
    assert_eq!(rows[1]["code"], "budget_too_small");
    let refused = rig.get("/api/requests?outcome=refused&q=six").await;
    assert_eq!(each(&refused["items"], "id"), json!([rows[1]["id"]]));
    assert_eq!(
        rig.get("/api/savings").await["summary"],
        "7 requests; 7 failed"
    );
}

#[tokio::test]
async fn a_request_that_its_client_hangs_up_on_is_cancelled() {
    let text = json!({"choices": [{"delta": {"content": "The"}}]});
    let slow = MockResponse::events().event(text);
    let upstream =
        MockServer::start([slow.pause(Duration::from_secs(3_600)).event("[DONE]")]).unwrap();
    let store = store().await;
    let rig = Rig::start(Server::new(agent(&store, None)).with_upstream(upstream.base_url())).await;
    let mut response = rig.call(CHAT).body(request(&[user("Go")])).open().await;
    next_piece(&mut response).await;
    drop(response);
    upstream.client_left().await;
    rig.shut_down().await;
    let rig = Rig::start(Server::new(agent(&store, None))).await;
    assert_eq!(each(&rows(&rig).await, "outcome"), json!(["cancelled"]));
}

#[tokio::test]
async fn turns_of_the_chat_are_logged_for_their_user_and_erased_with_their_words() {
    let model = MockServer::start([
        MockResponse::error(500, "Down"),
        MockResponse::chat("Hi.", "stop"),
    ])
    .unwrap();
    let agent = agent(&store().await, Some(&model));
    let rig = Rig::start(Server::new(agent)).await;
    let say = || {
        rig.call("POST /api/chat")
            .body(json!({"conversation": "t", "message": "Hello Ottilie"}))
    };
    say().refusal().await;
    let receipt = say().json().await["receipt"].clone();
    let logged = rows(&rig).await;
    assert_eq!(each(&logged, "outcome"), json!(["answered", "failed"]));
    assert_eq!(
        (&logged[0]["id"], &logged[0]["savings"]),
        (&receipt, &Value::Null)
    );
    assert_eq!(logged[1]["question"], "Hello Ottilie");
    assert_eq!(rig.get("/api/requests?user=bo").await["items"], json!([]));
    assert_eq!(rig.get("/api/savings").await["summary"], "no requests");

    rig.call("POST /api/erase")
        .body(json!({"text": "Ottilie"}))
        .json()
        .await;
    assert_eq!(each(&rows(&rig).await, "question"), json!([null, null]));
}

#[tokio::test]
async fn what_would_not_have_fitted_the_models_window_is_no_saving() {
    let upstream = MockServer::start([billed(chat_usage(1_500, 0))]).unwrap();
    let rig = Rig::start(priced(&upstream).await).await;
    let mut messages = talk(150);
    messages[4]["content"] = json!("Rain again. ".repeat(50_000));
    rig.call(CHAT).body(request(&messages)).json().await;
    let row = &rows(&rig).await[0];
    assert!(row["original_tokens"].as_u64().unwrap() > 150_000);
    let sent = row["tokens"].as_u64().unwrap();
    assert_eq!(row["savings"]["saved_tokens"], 128_000 - sent);
}
