use ctxmem_llm::Error;

use super::*;

async fn error_of(response: MockResponse) -> Error {
    let (_server, client) = serve([response]);
    client.complete(&hello()).await.unwrap_err()
}

#[tokio::test]
async fn overflow_is_recognised_for_each_server() {
    let openai = |message| json!({"error": {"message": message, "type": "invalid_request_error", "code": "context_length_exceeded"}});
    let vllm = |message| json!({"error": {"message": message, "type": "BadRequestError", "param": null, "code": 400}});
    let old_vllm = |message| json!({"object": "error", "message": message, "code": null});
    let anthropic = |message| json!({"type": "error", "error": {"type": "invalid_request_error", "message": message}});
    let llama_cpp = json!({"error": {
        "code": 400, "type": "exceed_context_size_error", "n_prompt_tokens": 900, "n_ctx": 800,
        "message": "the request exceeds the available context size, try increasing it",
    }});
    let gemini = |message| json!([{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}]);
    let both = (Some(800), Some(900));
    for (body, numbers) in [
        (
            openai(
                "This model's maximum context length is 800 tokens. However, your messages resulted in 900 tokens.",
            ),
            both,
        ),
        (
            openai("Your input exceeds the context window of this model."),
            (None, None),
        ),
        (openai("Some new wording."), (None, None)),
        (
            old_vllm(
                "This model's maximum context length is 800 tokens. However, you requested 900 tokens (850 in the messages, 50 in the completion).",
            ),
            both,
        ),
        (
            vllm(
                "You passed 850 input tokens and requested 50 output tokens. However, the model's context length is only 800 tokens.",
            ),
            both,
        ),
        (
            vllm(
                "This model's maximum context length is 800 tokens and your request has 750 input tokens (150 > 800 - 750).",
            ),
            both,
        ),
        (
            vllm(
                "This model's maximum context length is 800 tokens. However, you requested 50 output tokens and your prompt contains at least 751 input tokens.",
            ),
            (Some(800), None),
        ),
        (llama_cpp, both),
        (
            gemini(
                "The input token count (900) exceeds the maximum number of tokens allowed (800).",
            ),
            both,
        ),
        (
            gemini("The input token count exceeds the maximum number of tokens allowed 800."),
            (Some(800), None),
        ),
        // DashScope, Ollama, Ollama's cloud, SGLang and xAI.
        (
            vllm(
                "<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, 800]",
            ),
            (Some(800), None),
        ),
        (
            json!({"error": "the prompt is longer than the context length currently available to the model"}),
            (None, None),
        ),
        (
            vllm("prompt too long; exceeded max context length by 100 tokens"),
            (None, None),
        ),
        (
            old_vllm(
                "The input (900 tokens) is longer than the model's context length (800 tokens).",
            ),
            both,
        ),
        (
            vllm("This model's maximum prompt length is 800 but the request contains 900 tokens."),
            both,
        ),
        (
            anthropic("prompt is too long: 900 tokens > 800 maximum"),
            both,
        ),
        (
            anthropic(
                "input length and `max_tokens` exceed context limit: 750 + 150 > 800, decrease either",
            ),
            both,
        ),
    ] {
        // With 500 too, which would otherwise be retried.
        let forms = [400, 500].map(|status| MockResponse::json(status, &body));
        for response in forms
            .into_iter()
            .chain([MockResponse::events().event(&body)])
        {
            let error = error_of(response).await;
            let Error::ContextTooLong { limit, used, .. } = error else {
                panic!("{body} gave {error:?}");
            };
            assert_eq!((limit, used), numbers, "{body}");
        }
    }
}

#[tokio::test]
async fn an_overflow_may_be_a_finish_reason_or_a_failed_response() {
    let choice =
        json!({"delta": {"content": ""}, "finish_reason": "model_context_window_exceeded"});
    let failed = json!({"type": "response.failed",
        "response": {"error": {"code": "context_length_exceeded", "message": "No room."}}});
    for response in [
        MockResponse::events().event(json!({"choices": [choice]})),
        MockResponse::json(400, &failed),
    ] {
        let error = error_of(response).await;
        assert!(matches!(error, Error::ContextTooLong { .. }), "{error:?}");
    }
    let reply_limit = MockResponse::error(400, "Range of max_tokens should be [1, 8192]");
    assert!(matches!(error_of(reply_limit).await, Error::Api { .. }));
}

#[tokio::test]
async fn other_errors_keep_their_status_and_words() {
    let too_large = json!({"type": "error", "error": {"type": "request_too_large", "message": "Too many bytes"}});
    for (response, expected) in [
        (
            MockResponse::json(413, &too_large),
            "(HTTP 413): Too many bytes",
        ),
        (
            MockResponse::json(404, &json!({"error": "no such model"})),
            "(HTTP 404): no such model",
        ),
        (
            MockResponse::json(400, &json!([{"error": {"message": "Listed"}}])),
            "(HTTP 400): Listed",
        ),
        (
            MockResponse::new(403).chunk("Keep\r\n\u{1b}out"),
            "(HTTP 403): Keep out",
        ),
        (MockResponse::new(401), "(HTTP 401): Unauthorized"),
        (MockResponse::new(400).chunk("长".repeat(50_000)), "长长…"),
        (
            MockResponse::error(200, "Hidden in a success"),
            "an error: Hidden in a success",
        ),
    ] {
        let error = error_of(response).await;
        assert!(matches!(error, Error::Api { .. }), "{error:?}");
        assert!(error.to_string().ends_with(expected), "{error}");
    }
}

#[tokio::test]
async fn a_body_that_is_no_completion_is_an_error() {
    for body in [
        "<html>Sign in</html>",
        "",
        "{}",
        r#"{"choices":[]}"#,
        "7",
        &"[".repeat(100_000),
    ] {
        let error = error_of(MockResponse::new(200).chunk(body)).await;
        assert!(matches!(error, Error::Malformed(_)), "{error}");
    }
}
