//! A model writes the summaries, well or badly.

use ctxmem_context::{Context, Counter, Fitter, Message, Settings, strategy};
use ctxmem_engine::Engine;
use ctxmem_llm::Client;
use ctxmem_llm::mock::{MockResponse, MockServer};
use ctxmem_prompts::SummaryPrompt;
use serde_json::json;

use crate::conversation;

const GOOD: &str = "- The survey found clear water.\n- The reeds have grown back.";

fn rolling(exchanges: usize) -> Fitter {
    conversation(
        Settings::new(1_000).with_strategy(strategy::Summary),
        exchanges,
    )
}

fn engine(server: &MockServer, prompt: &str, window: Option<usize>) -> Engine {
    let client = Client::new(server.config().with_model("gpt-4o").with_max_retries(0)).unwrap();
    Engine::new(client).with_summaries(SummaryPrompt::builtin(prompt).unwrap(), window)
}

fn always(text: &'static str, finish: &'static str) -> MockServer {
    MockServer::start_with(move |_| MockResponse::chat(text, finish)).unwrap()
}

fn sent(server: &MockServer) -> Vec<String> {
    let user_text =
        |body: serde_json::Value| body["messages"][1]["content"].as_str().unwrap().to_owned();
    server
        .requests()
        .iter()
        .map(|request| user_text(request.json()))
        .collect()
}

fn front(context: &Context) -> &str {
    context.messages[0].text()
}

#[tokio::test]
async fn a_good_summary_is_used_recorded_and_not_asked_for_twice() {
    let server = always(GOOD, "stop");
    let (engine, mut fitter) = (engine(&server, "keep-list", None), rolling(30));
    let context = engine.fit(&mut fitter).await.unwrap();
    assert!(front(&context).contains(GOOD));
    let summary = &context.receipt.summaries[0];
    assert_eq!(
        (&summary.prompt, &summary.degraded),
        (&SummaryPrompt::default().version(), &None)
    );

    fitter.push(Message::assistant("Good."));
    engine.fit(&mut fitter).await.unwrap();
    assert_eq!((server.requests().len(), engine.spending().calls), (1, 1));
    assert!(engine.spending().prompt_tokens > 0);
}

#[tokio::test]
async fn a_bad_reply_is_rejected_and_the_extractive_summary_stands_in() {
    let long: String = (0..900)
        .map(|n| format!("- The water was {}clear.\n", "very ".repeat(n % 40)))
        .collect();
    let refusal = json!({"choices": [{"finish_reason": "stop", "message": {"role": "assistant", "refusal": "No."}}]});
    let replies = [
        (MockResponse::chat("", "stop"), "empty"),
        (
            MockResponse::chat("I'm sorry, but I can't help with that request.", "stop"),
            "refusal",
        ),
        (MockResponse::json(200, &refusal), "refusal"),
        (
            MockResponse::chat("Error: rate limit exceeded, please try again later", "stop"),
            "error",
        ),
        (
            MockResponse::chat("- The survey found cl", "length"),
            "cut off",
        ),
        (MockResponse::chat(long, "stop"), "longer than its source"),
        (MockResponse::error(500, "out of memory"), "out of memory"),
    ];
    let extractive = rolling(30).fit().unwrap();
    for (reply, why) in replies {
        let server = MockServer::start([reply]).unwrap();
        let context = engine(&server, "plain", None)
            .fit(&mut rolling(30))
            .await
            .unwrap();
        let degraded = context.receipt.summaries[0]
            .degraded
            .clone()
            .unwrap_or_default();
        assert!(degraded.contains(why), "`{degraded}` should say `{why}`");
        assert_eq!(context.messages, extractive.messages);
    }
}

#[tokio::test]
async fn an_invented_id_is_removed_and_counted() {
    let server = always(
        "- Station S3X had clear water.\n- Station S777X was dry.",
        "stop",
    );
    let context = engine(&server, "structured", None)
        .fit(&mut rolling(30))
        .await
        .unwrap();
    assert!(front(&context).contains("S3X had") && !front(&context).contains("S777X"));
    assert_eq!(
        context.receipt.summaries[0].introduced_errors[0].unsupported,
        "S777X"
    );
}

fn one_large_source() -> Fitter {
    let mut fitter = Fitter::new(Settings::new(1_000).with_strategy(strategy::Summary));
    fitter.push(Message::user(
        (0..3_000)
            .map(|n| format!("station S{n}X "))
            .collect::<String>(),
    ));
    fitter.extend(rolling(2).messages().iter().cloned());
    fitter
}

fn assert_nothing_skipped(pieces: &[String]) {
    let words: std::collections::HashSet<&str> = pieces
        .iter()
        .flat_map(|piece| piece.split_whitespace())
        .collect();
    assert!((0..3_000).all(|n| words.contains(format!("S{n}X").as_str())));
}

#[tokio::test]
async fn a_source_over_the_window_is_summarised_in_pieces() {
    let server = always(GOOD, "stop");
    let context = engine(&server, "plain", Some(3_000))
        .fit(&mut one_large_source())
        .await
        .unwrap();
    let pieces = sent(&server);
    assert!(
        pieces.len() > 4
            && pieces
                .iter()
                .all(|piece| Counter::default().text(piece) <= 2_000)
    );
    assert!(
        pieces[1..]
            .iter()
            .all(|piece| piece.contains("The reeds have grown back."))
    );
    assert_nothing_skipped(&pieces);
    assert_eq!(context.receipt.summaries[0].degraded, None);
}

#[tokio::test]
async fn an_unknown_window_is_learned_from_the_models_error() {
    const LARGEST_BODY: usize = 9_000;
    let server = MockServer::start_with(|request| match request.body.len() {
        ..=LARGEST_BODY => MockResponse::chat(GOOD, "stop"),
        _ => MockResponse::error(400, "This model's maximum context length is 4096 tokens."),
    })
    .unwrap();
    let context = engine(&server, "plain", None)
        .fit(&mut one_large_source())
        .await
        .unwrap();
    let accepted = server
        .requests()
        .into_iter()
        .zip(sent(&server))
        .filter(|(request, _)| request.body.len() <= LARGEST_BODY);
    assert_nothing_skipped(&accepted.map(|(_, piece)| piece).collect::<Vec<_>>());
    assert_eq!(context.receipt.summaries[0].degraded, None);
}

#[tokio::test]
async fn a_summariser_that_keeps_failing_is_no_longer_called() {
    let failing = [
        MockServer::start_with(|_| MockResponse::error(503, "overloaded")).unwrap(),
        always("Station S9999X was dry.", "stop"),
    ];
    for server in failing {
        let context = engine(&server, "plain", None)
            .fit(&mut rolling(400))
            .await
            .unwrap();
        assert!(context.receipt.compactions > 20);
        assert_eq!(server.requests().len(), 3);
        assert!(
            context.receipt.summaries[0]
                .degraded
                .as_ref()
                .unwrap()
                .contains("failures in a row")
        );
    }
    let never_short_enough =
        MockServer::start_with(|_| MockResponse::error(400, "prompt is too long")).unwrap();
    engine(&never_short_enough, "plain", None)
        .fit(&mut rolling(400))
        .await
        .unwrap();
    assert!(never_short_enough.requests().len() < 10);
}

#[tokio::test]
async fn the_prompt_is_in_the_conversations_language_and_can_know_the_query() {
    let server = always("- 河水很清。", "stop");
    let mut fitter = Fitter::new(Settings::new(600).with_strategy(strategy::Summary));
    for _ in 0..15 {
        fitter.extend([
            Message::user("这次调查在河边发现了什么？"),
            Message::assistant("河水很清，岸边的芦苇也重新长出来了。"),
        ]);
    }
    fitter.push(Message::user(format!(
        "芦苇有多高？{}",
        "请说得详细一点。".repeat(30)
    )));
    engine(&server, "query-aware", None)
        .fit(&mut fitter)
        .await
        .unwrap();
    let prompt = sent(&server).pop().unwrap();
    assert!(
        prompt.contains("芦苇有多高") && !prompt.contains(" the "),
        "{prompt}"
    );
}

#[tokio::test]
async fn the_offline_model_obeys_the_terse_prompt() {
    let engine = Engine::new(Client::offline())
        .with_summaries(SummaryPrompt::builtin("terse").unwrap(), None);
    let context = engine.fit(&mut rolling(100)).await.unwrap();
    let summary = &context.receipt.summaries[0];
    assert!(summary.prompt.starts_with("terse@") && summary.prompt.ends_with("(offline)"));
    assert!((1..=5).contains(&summary.points().count()));
    assert!(
        summary
            .points()
            .all(|point| point.split_whitespace().count() <= 10)
    );
}

/// The offline summary of a long talk in which message 12 is `aside`, and `question` is the newest.
async fn offline_points(prompt: &str, aside: &str, question: &str) -> Vec<String> {
    let engine = Engine::new(Client::offline())
        .with_summaries(SummaryPrompt::builtin(prompt).unwrap(), None);
    let mut fitter = rolling(5);
    fitter.extend([Message::user(aside), Message::assistant("Noted.")]);
    for _ in 0..100 {
        fitter.extend([Message::user(question), Message::assistant("Let me think.")]);
    }
    let context = engine.fit(&mut fitter).await.unwrap();
    let summary = context.receipt.summaries.last().unwrap();
    assert!(summary.degraded.is_none() && summary.introduced_errors.is_empty());
    summary.points().map(String::from).collect()
}

#[tokio::test]
async fn the_offline_model_puts_first_what_bears_on_the_query_and_cites_when_asked() {
    for (aside, question) in [
        ("A heron nests by the sluice.", "Where is the heron?"),
        ("苍鹭在水闸旁边筑了巢。", "苍鹭在哪里？"),
    ] {
        let first = async |prompt| offline_points(prompt, aside, question).await.remove(0);
        assert!(!first("plain").await.contains(aside));
        assert_eq!(first("query-aware").await, format!("user: {aside}"));
        assert_eq!(first("query-cited").await, format!("user: {aside} [m12]"));
        let cited = offline_points("cited", aside, question).await;
        assert!(cited.iter().all(|point| point.ends_with(']')), "{cited:?}");
    }
}
