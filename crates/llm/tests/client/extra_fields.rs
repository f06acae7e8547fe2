use super::*;

fn signature(text: &str) -> Value {
    json!({"google": {"thought_signature": text}})
}

fn call(id: &str) -> Value {
    json!({"id": id, "type": "function", "function": {"name": "clock", "arguments": "{}"}})
}

fn signed_call() -> Value {
    let mut call = call("a");
    call["extra_content"] = signature("QUJD");
    call
}

async fn streamed(deltas: &[Value]) -> Value {
    let events = deltas.iter().cloned().map(delta);
    let response = events.fold(MockResponse::events(), MockResponse::event);
    let (_server, client) = serve([response.event("[DONE]")]);
    stream(&client).await.1.unwrap().to_message().to_json()
}

#[tokio::test]
async fn a_whole_reply_keeps_its_signatures_also_when_recorded() {
    let message = json!({"role": "assistant", "content": "", "extra_content": signature("REVG"),
        "tool_calls": [signed_call(), call("b")]});
    let mut sent = message.clone();
    sent["annotations"] = json!([{"type": "url_citation"}]);
    sent["unset"] = Value::Null;
    let (_server, client) = serve([MockResponse::json(
        200,
        &json!({"choices": [{"message": sent}]}),
    )]);
    let reply = client.complete(&hello()).await.unwrap();
    let recorded: Reply = serde_json::from_value(json!(reply)).unwrap();
    assert_eq!(recorded.to_message().to_json(), message);
}

#[tokio::test]
async fn a_streamed_signature_may_come_after_its_call() {
    let message = streamed(&[
        json!({"tool_calls": [call("a")]}),
        json!({"tool_calls": [{"extra_content": signature("QUJD")}]}),
        json!({"tool_calls": [call("b")], "extra_content": signature("old")}),
        json!({"extra_content": signature("REVG"), "channel": "final"}),
    ])
    .await;
    let expected = json!({"role": "assistant", "content": "", "extra_content": signature("REVG"),
        "tool_calls": [signed_call(), call("b")]});
    assert_eq!(message, expected);
}

#[tokio::test]
async fn streamed_reasoning_goes_back_under_the_names_it_came_with() {
    let text = |text| json!({"type": "reasoning.text", "index": 0, "format": "f", "text": text});
    let sealed = |data| json!({"type": "reasoning.encrypted", "index": 0, "data": data});
    let message = streamed(&[
        json!({"reasoning": "Let ", "reasoning_details": [text("Let ")]}),
        json!({"reasoning": "me see.", "reasoning_details": [text("me see.")]}),
        json!({"content": "Yes.", "reasoning_details": [sealed("AA"), sealed("BB")]}),
    ])
    .await;
    let expected = json!({"role": "assistant", "content": "Yes.", "reasoning": "Let me see.",
        "reasoning_details": [text("Let me see."), sealed("AA"), sealed("BB")]});
    assert_eq!(message, expected);
}

#[tokio::test]
async fn a_server_that_refuses_another_providers_field_is_not_sent_it_again() {
    let history = json!([
        {"role": "user", "content": "What time is it?"},
        {"role": "assistant", "content": "", "tool_calls": [signed_call()]},
        {"role": "tool", "tool_call_id": "a", "content": "noon"},
    ]);
    let transcript = ctxmem_message::Transcript::parse(history.to_string().as_bytes()).unwrap();
    let request = Request::new(transcript.messages().to_vec());
    let refusal = MockResponse::error(400, "property 'extra_content' is unsupported");
    let (server, client) = serve([refusal, ok(), ok()]);
    client.complete(&request).await.unwrap();
    client.complete(&request).await.unwrap();
    let sent = server.requests().into_iter();
    let calls =
        Vec::from_iter(sent.map(|sent| sent.json()["messages"][1]["tool_calls"][0].clone()));
    assert_eq!(calls, [signed_call(), call("a"), call("a")]);
}
