use std::time::Duration;

use ctxmem_llm::{Error, Finish};
use ctxmem_message::{ToolCall, Transcript};

use super::*;

#[tokio::test]
async fn a_request_as_the_server_receives_it() {
    let server = MockServer::start([ok()]).unwrap();
    let client = Client::new(server.config().with_api_key("test-key")).unwrap();
    let call = ToolCall::new("c1", "clock", r#"{"city":"Oslo"}"#);
    let request = Request::new(vec![
        Message::system("Be brief."),
        Message::user("几点了？")
            .with_timestamp("2026-03-02T10:00:00Z".parse().unwrap())
            .with_pinned(true),
        Message::assistant("").with_tool_calls(vec![call]),
        Message::tool_result("c1", "11:00"),
    ])
    .tools(vec![
        json!({"type": "function", "function": {"name": "clock"}}),
    ])
    .max_tokens(50)
    .temperature(0.2)
    .seed(7);
    client.stream(&request, |_| {}).await.unwrap();

    let got = &server.requests()[0];
    let headers = ["authorization", "content-type", "accept"]
        .map(|name| format!("{name}: {}", got.header(name).unwrap()));
    let shown = format!(
        "{} {}\n{}\n\n{:#}",
        got.method,
        got.path,
        headers.join("\n"),
        got.json()
    );
    insta::assert_snapshot!(shown);
}

#[tokio::test]
async fn what_is_not_set_is_not_sent() {
    let (server, client) = serve([ok()]);
    assert_eq!(client.complete(&hello()).await.unwrap().usage, None);
    let error = client
        .complete(&hello().temperature(f64::NAN))
        .await
        .unwrap_err();
    assert!(matches!(error, Error::InvalidRequest(_)), "{error}");

    let got = &server.requests()[0];
    let messages = json!([{"role": "user", "content": "Hello"}]);
    assert_eq!(
        got.json(),
        json!({"model": "mock-model", "messages": messages})
    );
    assert_eq!(got.header("authorization"), None);
}

#[tokio::test]
async fn messages_of_another_dialect_are_translated() {
    let anthropic = json!({"system": "Be brief.", "max_tokens": 9, "messages": [
        {"role": "user", "content": "Time?"},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "t", "name": "clock", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "11:00"}]},
    ]});
    let transcript = Transcript::parse(anthropic.to_string().as_bytes()).unwrap();
    let (server, client) = serve([ok()]);
    client
        .complete(&Request::new(transcript.messages().to_vec()))
        .await
        .unwrap();
    let sent = &server.requests()[0].json()["messages"];
    assert_eq!(sent[2]["tool_calls"][0]["function"]["name"], "clock");
    assert_eq!(sent[3]["tool_call_id"], "t");
}

#[tokio::test]
async fn a_reply_is_read_stored_and_sent_back_whole() {
    let message = json!({
        "role": "assistant",
        "content": "",
        "reasoning_content": "I need the clock.",
        "tool_calls": [{"id": "c1", "type": "function", "function": {"name": "clock", "arguments": "{}"}}],
    });
    let body = json!({
        "model": "big-2026",
        "system_fingerprint": "fp_1",
        "choices": [{"message": message, "finish_reason": "tool_calls"}],
        "usage": {"prompt_tokens": 30, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 20}},
    });
    let (_server, client) = serve([MockResponse::json(200, &body)]);
    let reply = client.complete(&hello()).await.unwrap();

    let usage = reply.usage.unwrap();
    assert_eq!((usage.prompt, usage.cached, usage.completion), (30, 20, 5));
    assert_eq!(reply.model.as_deref(), Some("big-2026"));
    assert_eq!(reply.system_fingerprint.as_deref(), Some("fp_1"));
    assert_eq!(reply.to_message().to_json(), message);
    assert_eq!(
        serde_json::from_value::<Reply>(json!(reply)).unwrap(),
        reply
    );
}

#[tokio::test]
async fn finish_reasons_are_an_open_set() {
    for (reason, finish) in [
        ("stop", Finish::Stop),
        ("length", Finish::Length),
        ("MAX_TOKENS", Finish::Length),
        ("content_filter", Finish::ContentFilter),
        ("abort", Finish::Other("abort".into())),
        ("", Finish::Other("unreported".into())),
    ] {
        let (_server, client) = serve([MockResponse::chat("Hi", reason)]);
        assert_eq!(client.complete(&hello()).await.unwrap().finish, finish);
        assert_eq!(
            serde_json::from_value::<Finish>(json!(finish)).unwrap(),
            finish
        );
    }
}

#[tokio::test]
async fn a_refusal_is_kept_apart_from_text() {
    let body = json!({"choices": [{"message": {"content": null, "refusal": "No."}}]});
    let (_server, client) = serve([MockResponse::json(200, &body)]);
    let reply = client.complete(&hello()).await.unwrap();
    assert_eq!(
        (reply.text.as_str(), reply.refusal.as_deref()),
        ("", Some("No."))
    );
    assert_eq!(reply.to_message().text(), "No.");
}

#[tokio::test]
async fn a_refused_field_is_replaced_and_remembered() {
    for (model, refused, taken) in [
        ("house-model", "max_tokens", "max_completion_tokens"),
        ("gpt-5", "max_completion_tokens", "max_tokens"),
    ] {
        let server = MockServer::start_with(move |request| {
            match [refused, "stream_options"]
                .iter()
                .find(|key| request.json().get(key).is_some())
            {
                Some(key) => MockResponse::error(400, &format!("Unsupported parameter: '{key}'")),
                None => ok(),
            }
        })
        .unwrap();
        let client = Client::new(server.config().with_model(model).with_max_retries(0)).unwrap();
        for _ in 0..2 {
            client
                .clone()
                .stream(&hello().max_tokens(9), |_| {})
                .await
                .unwrap();
        }
        assert_eq!(server.requests().len(), 4);
        assert_eq!(server.requests()[3].json()[taken], 9);
    }
}

#[tokio::test]
async fn a_server_that_refuses_both_limit_fields_ends_the_call() {
    let refusal = MockResponse::error(400, "unknown fields: max_tokens, max_completion_tokens");
    let (server, client) = serve(vec![refusal; 9]);
    assert!(client.complete(&hello().max_tokens(9)).await.is_err());
    assert_eq!(server.requests().len(), 4);
}

#[tokio::test]
async fn calls_run_side_by_side_in_tasks() {
    let (_server, client) = serve(vec![ok(); 8]);
    let mut calls = tokio::task::JoinSet::new();
    for client in vec![client; 8] {
        calls.spawn(async move { client.complete(&hello()).await.unwrap().text });
    }
    assert_eq!(calls.join_all().await, ["Hi there"; 8]);
}

#[tokio::test]
async fn dropping_a_call_closes_its_connection() {
    let slow = MockResponse::events()
        .event(text("Hi"))
        .pause(Duration::from_secs(3600));
    let (server, client) = serve([slow]);
    let (pieces, mut received) = tokio::sync::mpsc::unbounded_channel();
    let call = tokio::spawn(async move {
        client
            .stream(&hello(), |piece| pieces.send(piece.to_owned()).unwrap())
            .await
    });
    assert_eq!(received.recv().await.unwrap(), "Hi");
    call.abort();
    tokio::time::timeout(Duration::from_secs(30), server.client_left())
        .await
        .unwrap();
}
