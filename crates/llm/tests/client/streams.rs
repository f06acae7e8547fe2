use ctxmem_llm::{Error, Finish};

use super::*;

/// Streams this response, with no retries.
async fn read(response: MockResponse) -> (String, Result<Reply>) {
    let server = MockServer::start([response]).unwrap();
    let (pieces, outcome) =
        stream(&Client::new(server.config().with_max_retries(0)).unwrap()).await;
    (pieces.concat(), outcome)
}

#[tokio::test]
async fn chunks_may_end_inside_a_character_or_an_event() {
    let body = format!(
        "data: {}\r\n\r\ndata: {}\n\ndata: [DONE]\n\n",
        text("预算 🙂"),
        text(" é")
    );
    for size in 1..=9 {
        let response = body
            .as_bytes()
            .chunks(size)
            .fold(MockResponse::events(), MockResponse::chunk);
        let (streamed, reply) = read(response).await;
        assert_eq!([streamed, reply.unwrap().text], ["预算 🙂 é"; 2]);
    }
}

#[tokio::test]
async fn every_legal_spelling_of_an_event_is_accepted() {
    let response = MockResponse::events()
        .chunk(format!("\u{feff}data:{}\r\n\r\n", text("a")))
        .chunk(": keep-alive\n\n\n\ndata:\n\n")
        .chunk(format!("id: 4\revent: message\rdata: {}\r\r", text("b")))
        .chunk("data: {\"choices\":\r\n: note\r\ndata: [{\"delta\":{\"content\":\"c\"}}]}\n\n")
        .event(json!({"choices": [{"delta": {}, "finish_reason": "length"}], "usage": null, "error": null}))
        .event(json!({"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 3}}))
        .chunk("data: [DONE]");
    let reply = read(response).await.1.unwrap();
    assert_eq!((reply.text.as_str(), reply.finish), ("abc", Finish::Length));
    assert_eq!(
        reply.usage.map(|usage| (usage.prompt, usage.completion)),
        Some((9, 3))
    );
}

#[tokio::test]
async fn reasoning_is_kept_but_not_streamed() {
    let thought = |text| delta(json!({"reasoning_content": text}));
    let response = MockResponse::events()
        .event(thought("Hm"))
        .event(thought("m"))
        .event(text("Yes"));
    let (streamed, reply) = read(response.event("[DONE]")).await;
    assert_eq!(
        (streamed.as_str(), reply.unwrap().reasoning.as_deref()),
        ("Yes", Some("Hmm"))
    );
}

#[tokio::test]
async fn tool_calls_are_assembled_however_they_are_numbered() {
    const A: Option<&str> = Some("call_1");
    const B: Option<&str> = Some("call_2");
    let (read_file, list) = (Some("read"), Some("list"));
    let (start, end) = ("{\"n\":", "1}");
    for deltas in [
        // Interleaved by index.
        [
            (Some(0), A, read_file, start),
            (Some(1), B, list, ""),
            (Some(0), None, None, end),
        ],
        // No index.
        [
            (None, A, read_file, start),
            (None, None, None, end),
            (None, B, list, "{}"),
        ],
        // No index, interleaved by id, with the name repeated.
        [
            (None, A, read_file, start),
            (None, B, list, "{}"),
            (None, A, read_file, end),
        ],
        // Neither index nor id.
        [
            (None, None, read_file, start),
            (None, None, None, end),
            (None, None, list, "{}"),
        ],
        // One index for all.
        [
            (Some(0), A, read_file, start),
            (Some(0), None, None, end),
            (Some(0), B, list, "{}"),
        ],
    ] {
        let events = deltas.map(|(index, id, name, arguments)| {
            let mut call = json!({"index": index, "id": id, "function": {"name": name, "arguments": arguments}});
            call.as_object_mut().unwrap().retain(|_, value| !value.is_null());
            delta(json!({"tool_calls": [call]}))
        });
        let response = events
            .iter()
            .fold(MockResponse::events(), MockResponse::event);
        let reply = read(response.event("[DONE]")).await.1.unwrap();
        let calls: Vec<_> = reply
            .tool_calls
            .iter()
            .map(|c| (c.id(), c.name(), c.arguments()))
            .collect();
        assert_eq!(
            calls,
            [("call_1", "read", "{\"n\":1}"), ("call_2", "list", "{}")],
            "{deltas:?}"
        );
        assert_eq!(reply.finish, Finish::ToolCalls);
    }
}

#[tokio::test]
async fn an_error_in_the_stream_is_an_error() {
    for event in [
        r#"data: {"error":{"message":"GPU lost"}}"#,
        r#"data: {"error":"GPU lost"}"#,
        r#"data: {"choices":[{"delta":{},"finish_reason":"error","error":{"message":"GPU lost"}}]}"#,
        r#"error: {"code":500,"message":"GPU lost"}"#,
        "event: error\ndata: GPU lost",
    ] {
        for ending in ["\n\ndata: [DONE]\n\n", ""] {
            let response = MockResponse::events()
                .event(text("Half"))
                .chunk(event)
                .chunk(ending);
            let error = read(response).await.1.unwrap_err();
            assert_eq!(
                error.to_string(),
                "the server reported an error: GPU lost",
                "{event}"
            );
        }
    }
}

#[tokio::test]
async fn a_stream_that_ends_early_is_an_error() {
    let half = || MockResponse::events().event(text("Half"));
    let stop = json!({"choices": [{"delta": {}, "finish_reason": "stop"}]});
    for response in [
        MockResponse::events(),
        half(),
        half().chunk("data: {\"cho"),
        half().event(stop),
    ] {
        assert_eq!(read(response).await.1, Err(Error::EndedEarly));
    }
    assert!(matches!(
        read(half().close_early()).await.1,
        Err(Error::Connection { .. })
    ));
    for response in [MockResponse::events(), half().event("{broken")] {
        assert!(matches!(
            read(response.event("[DONE]")).await.1,
            Err(Error::Malformed(_))
        ));
    }
}

#[tokio::test]
async fn a_server_may_answer_in_the_other_form() {
    let whole = json!({"choices": [{"message": {"content": "Whole"}, "finish_reason": "stop"}]});
    assert_eq!(read(MockResponse::json(200, &whole)).await.0, "Whole");
    let (_server, client) = serve([MockResponse::events().event(text("Piece")).event("[DONE]")]);
    assert_eq!(client.complete(&hello()).await.unwrap().text, "Piece");
}

#[tokio::test]
async fn what_is_too_large_is_refused() {
    let megabyte = "x".repeat(1 << 20);
    let calls: Vec<_> = (0..1025)
        .map(|n| json!({"index": n, "function": {"name": "f"}}))
        .collect();
    let whole = MockResponse::new(200).header("content-type", "application/json");
    for (response, limit) in [
        (
            MockResponse::events().chunk(megabyte.repeat(5)),
            "4194304 bytes in one event",
        ),
        (
            vec![text(&megabyte); 17]
                .iter()
                .fold(MockResponse::events(), MockResponse::event),
            "16777216 bytes",
        ),
        (whole.chunk(megabyte.repeat(17)), "16777216 bytes"),
        (
            MockResponse::events().event(delta(json!({"tool_calls": calls}))),
            "1024 tool calls",
        ),
    ] {
        let error = read(response).await.1.unwrap_err();
        assert_eq!(
            error.to_string(),
            format!("the response is over the limit of {limit}")
        );
    }
}
