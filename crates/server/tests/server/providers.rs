//! The corners of the providers' protocols.

use ctxmem_llm::mock::{MockResponse, MockServer};
use serde_json::{Value, json};

use crate::client::assert_has;
use crate::rig::{CHAT, Rig, agreeable, last_sent, request, server, talk, user};

const MESSAGES: &str = "POST /v1/messages";
const RESPONSES: &str = "POST /v1/responses";

fn stream(events: &[Value]) -> MockResponse {
    events
        .iter()
        .fold(MockResponse::events(), MockResponse::event)
}

#[tokio::test]
async fn a_thread_is_fitted_when_it_is_created_and_then_passes_through() {
    let upstream = agreeable();
    let server = server().await.with_upstream(upstream.base_url());
    let rig = Rig::start(server.with_lookup_tools(true)).await;
    let created = json!({"thread": {"type": "create"}, "messages": talk(150)});
    rig.call(MESSAGES).body(created).json().await;
    let sent = last_sent(&upstream);
    assert!(sent["messages"].as_array().unwrap().len() < 100 && sent["tools"].is_null());

    let result =
        json!({"type": "tool_result", "tool_use_id": "t", "content": "word ".repeat(9_000)});
    let thread = json!({"type": "continue", "previous_message_id": "msg_1"});
    let continued = json!({"thread": thread, "messages": [{"role": "user", "content": [result]}]});
    rig.call(MESSAGES).body(&continued).json().await;
    assert_eq!(last_sent(&upstream), continued);
}

#[tokio::test]
async fn an_overflow_after_a_status_of_200_is_refitted_unseen() {
    let error = json!({"code": "context_length_exceeded", "message": "Your input exceeds the context window."});
    let created = json!({"type": "response.created", "response": {"id": "refused"}});
    let failed = json!({"type": "response.failed", "response": {"error": error}});
    let flat = json!({"type": "error", "code": error["code"], "message": error["message"]});
    let role =
        json!({"id": "refused", "choices": [{"delta": {"role": "assistant", "content": ""}}]});
    let too_long = json!({"type": "invalid_request_error", "message": "prompt is too long: 1400 tokens > 700 maximum"});
    for (line, list, refusal) in [
        (RESPONSES, "input", stream(&[created.clone(), failed])),
        (RESPONSES, "input", stream(&[created, flat])),
        (CHAT, "messages", stream(&[role, json!({"error": error})])),
        (
            CHAT,
            "messages",
            MockResponse::json(200, &json!({"error": error})),
        ),
        (
            MESSAGES,
            "messages",
            stream(&[json!({"type": "error", "error": too_long})]),
        ),
    ] {
        let upstream = MockServer::start([refusal, stream(&[json!({"type": "taken"})])]).unwrap();
        let rig = Rig::before(&upstream).await;
        let answer = rig.call(line).body(json!({list: talk(35)})).send().await;
        assert_eq!(answer.events(), [json!({"type": "taken"})], "{line}");
        let sizes = Vec::from_iter(
            upstream
                .requests()
                .iter()
                .map(|it| it.json().to_string().len()),
        );
        assert!(sizes[1] < sizes[0], "{sizes:?}");
    }
}

#[tokio::test]
async fn any_other_error_in_a_stream_reaches_the_client_with_all_before_it() {
    let error = |code| json!({"type": "error", "code": code, "message": "No."});
    let (created, text) = (
        json!({"type": "response.created"}),
        json!({"type": "response.output_text.delta"}),
    );
    for events in [
        vec![created.clone(), error("server_error")],
        vec![created, text, error("context_length_exceeded")],
    ] {
        let upstream = MockServer::start([stream(&events)]).unwrap();
        let rig = Rig::before(&upstream).await;
        let answer = rig
            .call(RESPONSES)
            .body(json!({"input": talk(35)}))
            .send()
            .await;
        assert_eq!((answer.events(), upstream.requests().len()), (events, 1));
    }
}

#[tokio::test]
async fn usage_that_includes_hosted_tools_leaves_the_estimate_alone() {
    let usage = json!({"input_tokens": 900});
    let passes = json!([{"type": "compaction", "input_tokens": 900}]);
    let whole = |reply: Value| MockResponse::json(200, &reply);
    let block = json!({"type": "content_block_start", "content_block": {"type": "mcp_tool_use"}});
    let item = json!({"type": "response.output_item.done", "item": {"type": "web_search_call"}});
    let completed = json!({"type": "response.completed", "response": {"usage": usage}});
    for (line, list, reply, is_measure) in [
        (
            MESSAGES,
            "messages",
            whole(json!({"content": [{"type": "text"}], "usage": usage})),
            true,
        ),
        (
            MESSAGES,
            "messages",
            whole(json!({"content": [{"type": "server_tool_use"}], "usage": usage})),
            false,
        ),
        (
            MESSAGES,
            "messages",
            whole(json!({"usage": {"input_tokens": 900, "iterations": passes}})),
            false,
        ),
        (
            MESSAGES,
            "messages",
            stream(&[block, json!({"type": "message_delta", "usage": usage})]),
            false,
        ),
        (
            RESPONSES,
            "input",
            stream(std::slice::from_ref(&completed)),
            true,
        ),
        (RESPONSES, "input", stream(&[item, completed]), false),
    ] {
        let upstream = MockServer::start([reply, MockResponse::chat("Fine.", "stop")]).unwrap();
        let (rig, mut counted) = (Rig::before(&upstream).await, Vec::new());
        for _ in 0..2 {
            let call = rig
                .call(line)
                .body(json!({"model": "claude-opus-5", list: talk(10)}));
            counted.push(call.send().await.number("x-ctxmem-tokens-before"));
        }
        assert_eq!(counted[1] > counted[0], is_measure, "{line} {counted:?}");
    }
}

#[tokio::test]
async fn our_own_fields_never_reach_the_provider() {
    let upstream = agreeable();
    let rig = Rig::before(&upstream).await;
    for (name, value) in [
        ("timestamp", json!("2026-03-10T09:00:00Z")),
        ("timestamp", json!("Tuesday")),
        ("timestamp", Value::Null),
        ("pinned", json!(true)),
    ] {
        let messages = [json!({"role": "user", "content": "Hi.", name: value})];
        rig.call(CHAT).body(request(&messages)).json().await;
        assert_eq!(last_sent(&upstream), request(&[user("Hi.")]));
        let chained = json!({"previous_response_id": "r", "input": messages});
        rig.call(RESPONSES).body(chained).json().await;
        assert_eq!(last_sent(&upstream)["input"], json!([user("Hi.")]));
    }
}

#[tokio::test]
async fn a_websocket_gets_the_status_at_which_codex_falls_back_to_http() {
    let rig = Rig::before(&agreeable()).await;
    let call = rig.call("GET /v1/responses").header("upgrade", "websocket");
    let refusal = call.refusal().await;
    assert_has(&refusal, "426");
    assert_has(&refusal, "use HTTP");
}
