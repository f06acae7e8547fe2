//! Sending the fitted context.

use ctxmem_context::{Counter, Settings, strategy};
use ctxmem_engine::{Engine, Error};
use ctxmem_llm::Client;
use ctxmem_llm::mock::{MockResponse, MockServer};
use serde_json::json;

use crate::conversation;

const TOO_LONG: &str = "prompt is too long: 2400 tokens > 1600 maximum";

fn engine(server: &MockServer) -> Engine {
    Engine::new(Client::new(server.config()).unwrap())
}

fn settings() -> Settings {
    Settings::new(2_000).with_strategy(strategy::Truncate)
}

#[tokio::test]
async fn a_context_that_is_too_long_all_the_same_is_refitted_once() {
    let server = MockServer::start([
        MockResponse::error(400, TOO_LONG),
        MockResponse::chat("All is well.", "stop"),
    ])
    .unwrap();
    let (mut fitter, mut streamed) = (conversation(settings(), 200), String::new());
    let answer = engine(&server)
        .answer(&mut fitter, |piece| streamed += piece)
        .await
        .unwrap();
    assert!(answer.context.receipt.tokens <= 2_000 * 1600 / 2400);
    assert_eq!(
        (streamed.as_str(), fitter.messages().last().unwrap().text()),
        ("All is well.", "All is well.")
    );
    assert_eq!(fitter.budget(), answer.context.receipt.budget);
}

#[tokio::test]
async fn an_overflow_inside_a_stream_is_refitted_unless_text_was_shown() {
    for (shown, expected, requests) in [("", "All is well.", 2), ("All ", "All ", 1)] {
        let broken = MockResponse::events()
            .event(json!({"choices": [{"delta": {"role": "assistant", "content": shown}}]}))
            .event(json!({"error": {"message": "Range of input length should be [1, 1500]"}}));
        let server =
            MockServer::start([broken, MockResponse::chat("All is well.", "stop")]).unwrap();
        let (mut fitter, mut streamed) = (conversation(settings(), 200), String::new());
        let outcome = engine(&server)
            .answer(&mut fitter, |piece| streamed += piece)
            .await;
        assert_eq!(
            (streamed.as_str(), server.requests().len()),
            (expected, requests)
        );
        let fits = outcome
            .ok()
            .map(|answer| answer.context.receipt.tokens <= 1_500);
        assert_eq!(fits, shown.is_empty().then_some(true));
    }
}

#[tokio::test]
async fn a_second_refusal_is_a_clear_error_and_changes_nothing() {
    let server = MockServer::start_with(|_| MockResponse::error(400, TOO_LONG)).unwrap();
    let mut fitter = conversation(settings(), 200);
    let error = engine(&server)
        .answer(&mut fitter, |_| {})
        .await
        .unwrap_err();
    assert!(
        matches!(error, Error::StillTooLong { .. }) && error.to_string().contains(TOO_LONG),
        "{error}"
    );
    assert_eq!(
        (
            server.requests().len(),
            fitter.budget(),
            fitter.messages().len()
        ),
        (2, 2_000, 401)
    );
}

#[tokio::test]
async fn reported_usage_corrects_an_estimate() {
    let mut fitter = conversation(
        settings().with_counter(Counter::for_model("claude-next")),
        200,
    );
    let before = fitter.fit().unwrap();
    let reply = MockResponse::events()
        .event(json!({"choices": [{"index": 0, "delta": {"content": "Fine."}, "finish_reason": "stop"}]}))
        .event(json!({"choices": [], "usage": {"prompt_tokens": before.receipt.tokens * 5 / 4, "completion_tokens": 2}}))
        .event("[DONE]");
    let server = MockServer::start([reply]).unwrap();
    engine(&server).answer(&mut fitter, |_| {}).await.unwrap();
    let after = fitter.fit().unwrap();
    assert!(after.receipt.margin > before.receipt.margin);
    assert!(after.messages.len() < before.messages.len() * 5 / 6);
}
