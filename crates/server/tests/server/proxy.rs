//! What crosses the proxy, and what does not.

use std::time::Duration;

use ctxmem_llm::mock::{MockResponse, MockServer};
use ctxmem_server::Server;
use http_body_util::BodyExt;
use serde_json::json;

use crate::client::{assert_has, next_piece};
use crate::rig::{BUDGET, CHAT, RULE, Rig, agreeable, last_sent, request, server, talk, user};

const FOR_EVER: Duration = Duration::from_secs(3_600);

#[tokio::test]
async fn a_request_that_fits_goes_byte_for_byte_and_so_does_its_answer() {
    let said = "{ \"choices\":[], \"x\": 1.50 }";
    let upstream = MockServer::start_with(move |_| {
        MockResponse::new(201)
            .header("x-request-id", "7")
            .chunk(said)
    })
    .unwrap();
    let rig = Rig::before(&upstream).await;
    let bodies = [
        (
            "chat/completions",
            r#"{ "novel":1e0,"messages":[{"content":"caf\u00e9","role":"user"}] }"#,
        ),
        (
            "messages",
            r#"{"max_tokens":5, "system":"Hi","messages":[{"role":"user","content":"Yes"}]}"#,
        ),
        ("responses", "{\"input\":\"你好\"}\n"),
    ];
    for (route, body) in bodies {
        let call = rig
            .call(&format!("POST /v1/{route}?beta=true"))
            .user("ana")
            .body(body);
        let answer = call
            .header("authorization", "Bearer sk-1")
            .header("cookie", "a=b")
            .send()
            .await;
        assert_eq!(
            (answer.status, answer.header("x-request-id"), &*answer.text),
            (201, "7", said)
        );
        assert_eq!(
            answer.header("x-ctxmem-tokens-before"),
            answer.header("x-ctxmem-tokens-after")
        );
        let sent = upstream.requests().pop().unwrap();
        assert_eq!(
            (&*sent.path, &*sent.body),
            (&*format!("/v1/{route}?beta=true"), body.as_bytes())
        );
        assert_eq!(sent.header("authorization"), Some("Bearer sk-1"));
        assert_eq!(
            (sent.header("cookie"), sent.header("x-ctxmem-user")),
            (None, None)
        );
    }
}

#[tokio::test]
async fn a_long_request_is_fitted_and_accounted_for() {
    let upstream = agreeable();
    let (rig, mut body) = (Rig::before(&upstream).await, request(&talk(150)));
    body["novel"] = json!({"kept": true});
    let answer = rig
        .call(CHAT)
        .header("x-ctxmem-conversation", "天气")
        .body(&body)
        .send()
        .await;
    let sent = last_sent(&upstream);
    assert_has(&sent, RULE);
    assert_eq!(sent["novel"], body["novel"]);
    let after = answer.number("x-ctxmem-tokens-after");
    assert!(after <= BUDGET && answer.number("x-ctxmem-tokens-before") > 3 * BUDGET);
    assert_eq!(
        answer.header("x-ctxmem-conversation"),
        "UTF-8''%E5%A4%A9%E6%B0%94"
    );

    let record = rig
        .get(&format!(
            "/api/receipts/{}",
            answer.header("x-ctxmem-receipt")
        ))
        .await;
    assert_eq!(
        json!([
            record["conversation"],
            record["reply"],
            record["receipt"]["tokens"]
        ]),
        json!(["天气", "Fine.", after])
    );
    let handle = record["receipt"]["facts"][0]["handle"].as_str().unwrap();
    assert_has(
        rig.get(&format!(
            "/api/expand?conversation=%E5%A4%A9%E6%B0%94&handle={handle}"
        ))
        .await,
        "flowerpot",
    );
    assert_has(
        rig.call("GET /metrics").send().await.text,
        &format!("ctxmem_tokens_after_total{{source=\"proxy\"}} {after}\n"),
    );
}

#[tokio::test]
async fn headers_choose_the_budget_and_the_strategy() {
    let upstream = agreeable();
    let rig = Rig::before(&upstream).await;
    let with = |name, value| rig.call(CHAT).header(name, value).body(request(&talk(150)));
    with("x-ctxmem-strategy", "truncate").json().await;
    assert!(!last_sent(&upstream).to_string().contains(RULE));
    with("x-ctxmem-budget", "32k").json().await;
    assert_eq!(last_sent(&upstream), request(&talk(150)));

    assert_has(
        with("x-ctxmem-budget", "9").refusal().await,
        "400 budget_too_small: budget 9",
    );
    assert_has(
        with("x-ctxmem-budget", "lots").refusal().await,
        "400 invalid_request: x-ctxmem-budget",
    );
    assert_has(
        with("x-ctxmem-strategy", "magic").refusal().await,
        "managed",
    );
    assert_has(with("x-ctxmem-user", "").refusal().await, "is empty");
    assert_has(with("content-encoding", "zstd").refusal().await, "415");
    assert_has(
        rig.call(CHAT).body("{\"messages\": [").refusal().await,
        "400 invalid_request",
    );
    assert_eq!(upstream.requests().len(), 2);
}

#[tokio::test]
async fn other_routes_and_remote_histories_pass_through_unstored() {
    let upstream =
        MockServer::start_with(|_| MockResponse::new(307).header("location", "/v1/moved")).unwrap();
    let rig = Rig::before(&upstream).await;
    let remote =
        json!({"previous_response_id": "resp_1", "input": "word ".repeat(9_000)}).to_string();
    let ending_with = |last| [talk(150), vec![last]].concat();
    let referring =
        json!({"input": ending_with(json!({"type": "item_reference", "id": "fc_1"}))}).to_string();
    for (line, body) in [
        ("POST /v1/responses", &*referring),
        (
            CHAT,
            r#"{"messages": [{"role": "ipython", "content": "4"}]}"#,
        ),
        ("GET /v1/models?limit=2", ""),
        ("POST /v1/messages/count_tokens", "not JSON"),
        ("POST /v1/responses", &remote),
    ] {
        let answer = rig.call(line).body(body).send().await;
        assert_eq!(
            (answer.status, answer.header("location")),
            (307, "/v1/moved")
        );
        let sent = upstream.requests().pop().unwrap();
        assert_eq!(
            (format!("{} {}", sent.method, sent.path), &*sent.body),
            (line.into(), body.as_bytes())
        );
    }
    assert_eq!(upstream.requests().len(), 5);
    assert_eq!(
        rig.get("/api/stats").await["database"]["totals"]["messages"],
        0
    );
}

#[tokio::test]
async fn a_providers_error_is_passed_on_and_not_retried() {
    let upstream =
        MockServer::start([MockResponse::error(429, "slow down").header("retry-after", "3")])
            .unwrap();
    let rig = Rig::before(&upstream).await;
    let answer = rig.call(CHAT).body(request(&talk(1))).send().await;
    assert_eq!((answer.status, answer.header("retry-after")), (429, "3"));
    assert_eq!(
        (
            &answer.json()["error"]["message"],
            upstream.requests().len()
        ),
        (&json!("slow down"), 1)
    );

    let silent = MockServer::start([MockResponse::hang_up()]).unwrap();
    assert_has(
        Rig::before(&silent)
            .await
            .call(CHAT)
            .body(request(&talk(1)))
            .refusal()
            .await,
        "502 upstream_failed",
    );
    assert_has(
        Rig::new().await.call("GET /v1/models").refusal().await,
        "--upstream",
    );
}

#[tokio::test]
async fn a_context_that_is_still_too_long_is_fitted_once_more() {
    let too_long =
        || MockResponse::error(400, "This model's maximum context length is 700 tokens.");
    let fine = || MockResponse::chat("Fine.", "stop");
    let upstream = MockServer::start([too_long(), fine(), fine(), too_long(), too_long()]).unwrap();
    let rig = Rig::before(&upstream).await;
    for (exchanges, calls) in [(35, 2), (36, 3)] {
        let answer = rig.call(CHAT).body(request(&talk(exchanges))).send().await;
        assert!(answer.status == 200 && answer.number("x-ctxmem-tokens-after") <= 700);
        assert_eq!(upstream.requests().len(), calls);
    }
    let answer = rig.call(CHAT).body(request(&talk(37))).send().await;
    assert_eq!((answer.status, upstream.requests().len()), (400, 5));
    assert_has(answer.text, "maximum context length");
}

#[tokio::test]
async fn one_long_reply_does_not_shrink_the_requests_after_it() {
    let too_long = MockResponse::error(400, "This model's maximum context length is 8000 tokens.");
    let fine = || MockResponse::chat("Fine.", "stop");
    let upstream = MockServer::start([too_long, fine(), fine()]).unwrap();
    let (rig, mut budgets) = (Rig::before(&upstream).await, Vec::new());
    for (exchanges, max_tokens) in [(35, 7_400), (36, 100)] {
        let answer = rig
            .call(CHAT)
            .body(json!({"messages": talk(exchanges), "max_tokens": max_tokens}))
            .send()
            .await;
        budgets.push(
            rig.get(&format!(
                "/api/receipts/{}",
                answer.header("x-ctxmem-receipt")
            ))
            .await["budget"]
                .as_u64(),
        );
    }
    assert!(
        budgets[0] <= Some(600) && budgets[1] == Some(BUDGET as u64),
        "{budgets:?}"
    );
}

#[tokio::test]
async fn deferred_tools_cost_nothing() {
    let upstream = agreeable();
    let tool = |number| json!({"name": format!("tool_{number}"), "input_schema": {"type": "object"}, "defer_loading": true});
    let body = json!({"messages": talk(0), "tools": Vec::from_iter((0..300).map(tool))});
    Rig::before(&upstream)
        .await
        .call("POST /v1/messages")
        .body(&body)
        .json()
        .await;
    assert_eq!(last_sent(&upstream), body);
}

#[tokio::test]
async fn a_stream_arrives_as_it_is_sent_and_hanging_up_cancels_it() {
    let first = ": hello\r\n\r\ndata:{\"choices\":[{\"delta\":{\"content\":\"早\"}}]}\r\n\r\n";
    let upstream =
        MockServer::start([MockResponse::events().chunk(first).pause(FOR_EVER)]).unwrap();
    let rig = Rig::before(&upstream).await;
    let mut response = rig.call(CHAT).body(request(&talk(1))).open().await;
    assert_eq!(next_piece(&mut response).await, first);
    drop(response);
    upstream.client_left().await;
}

#[tokio::test]
async fn hanging_up_before_the_answer_cancels_the_call() {
    let (arrived, mut has_arrived) = tokio::sync::mpsc::unbounded_channel();
    let upstream = MockServer::start_with(move |_| {
        arrived.send(()).unwrap();
        MockResponse::chat("Late.", "stop").delay(FOR_EVER)
    })
    .unwrap();
    let rig = Rig::before(&upstream).await;
    let waiting = tokio::spawn(rig.call(CHAT).body(request(&talk(1))).send());
    has_arrived.recv().await;
    waiting.abort();
    upstream.client_left().await;
}

#[tokio::test]
async fn a_stream_that_breaks_is_no_success() {
    let piece = json!({"choices": [{"delta": {"content": "Half"}}]});
    let upstream = MockServer::start([MockResponse::events().event(piece).close_early()]).unwrap();
    let rig = Rig::before(&upstream).await;
    let mut response = rig.call(CHAT).body(request(&talk(1))).open().await;
    assert_has(next_piece(&mut response).await, "Half");
    assert!(response.collect().await.is_err());
}

#[tokio::test]
async fn shutdown_lets_a_stream_finish() {
    let slow = MockResponse::events()
        .event("{}")
        .pause(Duration::from_millis(200))
        .event("[DONE]");
    let upstream = MockServer::start([slow]).unwrap();
    let rig = Rig::before(&upstream).await;
    let (address, response) = (
        rig.address,
        rig.call(CHAT).body(request(&[user("Hi.")])).open().await,
    );
    rig.shut_down().await;
    assert!(
        response
            .collect()
            .await
            .unwrap()
            .to_bytes()
            .ends_with(b"[DONE]\n\n")
    );
    assert!(tokio::net::TcpStream::connect(address).await.is_err());
}

#[tokio::test]
async fn a_proxy_that_is_pointed_at_itself_says_so() {
    let own = server().await.with_upstream("http://localhost:8411/v1/");
    assert_has(
        own.listen(([127, 0, 0, 1], 8411).into())
            .await
            .err()
            .unwrap(),
        "is this server itself",
    );
    assert!(!Server::is_at(
        "http://localhost:8412",
        ([127, 0, 0, 1], 8411).into()
    ));

    // Through a port that forwards to it, only a request can show the loop.
    let forwarder = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let rig = Rig::start(
        server()
            .await
            .with_upstream(format!("http://{}", forwarder.local_addr().unwrap())),
    )
    .await;
    let address = rig.address;
    tokio::spawn(async move {
        let (mut from, mut to) = (
            forwarder.accept().await.unwrap().0,
            tokio::net::TcpStream::connect(address).await.unwrap(),
        );
        tokio::io::copy_bidirectional(&mut from, &mut to).await
    });
    assert_has(
        rig.call(CHAT).body(request(&talk(1))).refusal().await,
        "508 proxy_loop",
    );
}
