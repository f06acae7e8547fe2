//! The tools that the proxy answers itself.

use ctxmem_llm::mock::{MockResponse, MockServer};
use ctxmem_server::Server;
use serde_json::{Value, json};

use crate::client::{Answer, assert_has, each};
use crate::rig::{BUDGET, CHAT, Rig, agent, last_sent, request, server, store, talk};

const SEARCH: &str = "ctxmem_search";
const QUERY: &str = r#"{"query":"spare key"}"#;

async fn ask(upstream: &MockServer, line: &str, body: Value) -> Answer {
    let rig = Rig::start(
        server()
            .await
            .with_upstream(upstream.base_url())
            .with_lookup_tools(true),
    )
    .await;
    let answer = rig.call(line).body(body).send().await;
    assert!(!answer.text.contains("ctxmem_"), "{}", answer.text);
    answer
}

fn stream(events: Value) -> MockResponse {
    events
        .as_array()
        .unwrap()
        .iter()
        .fold(MockResponse::events(), MockResponse::event)
}

fn chat_calls(names: &[&str]) -> MockResponse {
    let call = |name| json!({"id": format!("call_{}", fastrand::u32(..)), "type": "function", "function": {"name": name, "arguments": QUERY}});
    let message = json!({"role": "assistant", "content": null, "tool_calls": Vec::from_iter(names.iter().map(call))});
    let usage = json!({"prompt_tokens": 900, "completion_tokens": 7});
    MockResponse::json(
        200,
        &json!({"choices": [{"message": message, "finish_reason": "tool_calls"}], "usage": usage}),
    )
}

fn chunk(delta: Value, finish_reason: Option<&str>) -> Value {
    json!({"id": fastrand::u32(..).to_string(), "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]})
}

/// The pieces of a call have no index, as with some servers.
fn streamed_search() -> MockResponse {
    let call = json!({"id": "c1", "function": {"name": SEARCH, "arguments": &QUERY[..5]}});
    let rest = json!({"function": {"arguments": &QUERY[5..]}});
    stream(json!([
        chunk(json!({"role": "assistant", "content": "One moment. "}), None),
        chunk(json!({"tool_calls": [call]}), None),
        chunk(json!({"tool_calls": [rest]}), Some("tool_calls")),
        {"choices": [], "usage": {"prompt_tokens": 900}},
    ]))
    .event("[DONE]")
}

fn assert_was_answered(upstream: &MockServer, list: &str) {
    assert_has(
        last_sent(upstream)[list]
            .as_array()
            .unwrap()
            .last()
            .unwrap(),
        "blue flowerpot",
    );
}

#[tokio::test]
async fn the_tools_are_offered_before_anything_is_cut() {
    let upstream = MockServer::start([MockResponse::chat("Fine.", "stop")]).unwrap();
    ask(&upstream, CHAT, request(&talk(2))).await;
    let sent = last_sent(&upstream);
    assert_eq!(sent["messages"], json!(talk(2)));
    let names = each(&each(&sent["tools"], "function"), "name");
    assert_eq!(names, json!([SEARCH, "ctxmem_expand"]));
}

#[tokio::test]
async fn a_result_is_still_there_on_later_calls_and_on_another_server() {
    let rounds = [
        &[SEARCH][..],
        &[SEARCH, "weather"],
        &["weather"],
        &["weather"],
    ];
    let upstream = MockServer::start(rounds.map(chat_calls)).unwrap();
    let (store, mut messages) = (store().await, talk(150));
    for _ in 0..3 {
        let server = Server::new(agent(&store, None)).with_upstream(upstream.base_url());
        let rig = Rig::start(server.with_lookup_tools(true)).await;
        let answer = rig.call(CHAT).body(request(&messages)).send().await;
        assert!(answer.number("x-ctxmem-tokens-after") <= BUDGET);
        let reply = answer.json()["choices"][0]["message"].clone();
        let id = reply["tool_calls"][0]["id"].clone();
        messages.extend([
            reply,
            json!({"role": "tool", "tool_call_id": id, "content": "Dry."}),
        ]);
    }
    let sent = last_sent(&upstream);
    let sent = sent["messages"].as_array().unwrap();
    let results = sent.iter().filter(|message| message["role"] == "tool");
    let found = results.map(|result| result.to_string().contains("blue flowerpot"));
    assert_eq!(Vec::from_iter(found), [true, true, false, false]);
}

#[tokio::test]
async fn the_client_gets_its_own_calls_and_the_usage_of_all_rounds() {
    let upstream =
        MockServer::start([chat_calls(&[SEARCH]), chat_calls(&[SEARCH, "weather"])]).unwrap();
    let reply = ask(&upstream, CHAT, request(&talk(150))).await.json();
    assert_was_answered(&upstream, "messages");
    assert_eq!(
        each(
            &each(&reply["choices"][0]["message"]["tool_calls"], "function"),
            "name"
        ),
        json!(["weather"])
    );
    assert_eq!(
        reply["usage"],
        json!({"prompt_tokens": 1_800, "completion_tokens": 14})
    );
}

#[tokio::test]
async fn a_model_that_never_stops_looking_is_stopped() {
    let upstream = MockServer::start_with(|_| chat_calls(&[SEARCH])).unwrap();
    let reply = ask(&upstream, CHAT, request(&talk(150))).await.json();
    assert_eq!(
        (
            upstream.requests().len(),
            &last_sent(&upstream)["tool_choice"]
        ),
        (5, &json!("none"))
    );
    assert_eq!(
        reply["choices"][0],
        json!({"message": {"role": "assistant", "content": ""}, "finish_reason": "stop"})
    );
}

#[tokio::test]
async fn a_chat_stream_is_one_reply() {
    let calls = [SEARCH, "weather"].map(|name| json!({"index": name.len(), "id": name.len().to_string(), "function": {"name": name}}));
    let second = stream(json!([
        chunk(json!({"role": "assistant", "content": "Found."}), None),
        chunk(json!({"tool_calls": calls}), Some("tool_calls")),
        {"choices": [], "usage": {"prompt_tokens": 1_000}},
    ]));
    let upstream = MockServer::start([streamed_search(), second.event("[DONE]")]).unwrap();
    let answer = ask(&upstream, CHAT, request(&talk(150))).await;
    assert_was_answered(&upstream, "messages");
    let counts = [
        "[DONE]",
        "\"role\"",
        "\"finish_reason\":\"",
        "prompt_tokens",
    ]
    .map(|part| answer.text.matches(part).count());
    assert_eq!(counts, [1; 4], "{}", answer.text);
    let events = answer.events();
    let [first, .., called, usage] = &events[..] else {
        unreachable!()
    };
    assert_eq!(
        (
            &called["id"],
            &called["choices"][0]["delta"]["tool_calls"][0]["index"]
        ),
        (&first["id"], &json!(0))
    );
    assert_eq!(usage["usage"]["prompt_tokens"], 1_900);
}

#[tokio::test]
async fn a_later_round_that_fails_ends_the_stream_with_its_error() {
    let upstream =
        MockServer::start([streamed_search(), MockResponse::error(529, "overloaded")]).unwrap();
    let answer = ask(&upstream, CHAT, request(&talk(150))).await;
    assert_eq!(
        answer.events().last().unwrap()["error"]["message"],
        "overloaded"
    );
    assert!(!answer.text.contains("[DONE]"));
}

#[tokio::test]
async fn an_anthropic_stream_is_one_message() {
    let round = |block: Value, delta: Value, stop_reason| {
        stream(json!([
            {"type": "message_start", "message": {"usage": {"input_tokens": 900, "output_tokens": 1}}},
            {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
            {"type": "content_block_stop", "index": 0},
            {"type": "content_block_start", "index": 1, "content_block": block},
            {"type": "content_block_delta", "index": 1, "delta": delta},
            {"type": "content_block_stop", "index": 1},
            {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 5}},
            {"type": "message_stop"},
        ]))
    };
    let upstream = MockServer::start([
        round(
            json!({"type": "tool_use", "id": "t1", "name": SEARCH, "input": {}}),
            json!({"partial_json": QUERY}),
            "tool_use",
        ),
        round(
            json!({"type": "text", "text": ""}),
            json!({"text": "Found."}),
            "end_turn",
        ),
    ])
    .unwrap();
    let answer = ask(
        &upstream,
        "POST /v1/messages",
        json!({"model": "claude-opus-5-5", "messages": talk(150)}),
    )
    .await;
    assert_was_answered(&upstream, "messages");
    assert!(!last_sent(&upstream).to_string().contains("\"text\":\"\""));
    let events = Value::from(answer.events());
    assert_eq!(
        each(&events, "index"),
        json!([null, 0, 0, 1, 1, 2, 2, 2, null, null])
    );
    assert_eq!(
        events[8]["usage"],
        json!({"input_tokens": 1_800, "output_tokens": 10})
    );
    assert!(answer.text.starts_with("event: message_start\n"));
}

#[tokio::test]
async fn a_responses_stream_leaves_out_the_reasoning_of_a_hidden_call() {
    let round = |reasoning: &str, item: Value| {
        let items = [
            json!({"type": "reasoning", "id": reasoning, "summary": []}),
            item,
        ];
        let response =
            json!({"output": items, "tools": [{"name": SEARCH}], "usage": {"input_tokens": 900}});
        let mut events =
            vec![json!({"type": "response.created", "response": {"tools": response["tools"]}})];
        for (index, item) in items.iter().enumerate() {
            let event = |kind| json!({"type": format!("response.output_item.{kind}"), "output_index": index, "item": item});
            events.extend(["added", "done"].map(event));
        }
        events.push(json!({"type": "response.completed", "response": response}));
        events
            .iter_mut()
            .zip(0..)
            .for_each(|(event, number)| event["sequence_number"] = number.into());
        stream(events.into())
    };
    let upstream = MockServer::start([
        round(
            "rs_hidden",
            json!({"type": "function_call", "call_id": "c1", "name": SEARCH, "arguments": QUERY}),
        ),
        round(
            "rs_shown",
            json!({"type": "message", "id": "msg", "role": "assistant", "content": []}),
        ),
    ])
    .unwrap();
    let answer = ask(
        &upstream,
        "POST /v1/responses",
        json!({"model": "gpt-5", "input": talk(150)}),
    )
    .await;
    assert_was_answered(&upstream, "input");
    assert_has(last_sent(&upstream), "rs_hidden");
    let events = Value::from(answer.events());
    assert_eq!(each(&events, "sequence_number"), json!([0, 1, 2, 3, 4, 5]));
    assert_eq!(
        each(&events, "output_index"),
        json!([null, 0, 0, 1, 1, null])
    );
    assert_eq!(
        each(&events[5]["response"]["output"], "id"),
        json!(["rs_shown", "msg"])
    );
    assert_eq!(events[5]["response"]["usage"]["input_tokens"], 1_800);
}

#[tokio::test]
async fn events_of_any_shape_do_not_end_a_stream() {
    let odd = json!([1, "text", null, [], {}, {"choices": 3}, {"choices": [7], "usage": 1},
        {"choices": [{"delta": {"tool_calls": [5, {"function": []}]}}]},
        {"type": "message_delta", "delta": 1, "usage": []}, {"type": "content_block_start", "content_block": 2},
        {"type": "response.output_item.added", "item": "x", "response": 4}, {"type": "a\nb", "output_index": 9},
        {"type": "last"}]);
    for (route, list) in [
        ("chat/completions", "messages"),
        ("messages", "messages"),
        ("responses", "input"),
    ] {
        let upstream = MockServer::start([stream(odd.clone())]).unwrap();
        let answer = ask(
            &upstream,
            &format!("POST /v1/{route}"),
            json!({list: talk(150)}),
        )
        .await;
        assert_eq!(answer.events().last().unwrap()["type"], "last");
    }
}
