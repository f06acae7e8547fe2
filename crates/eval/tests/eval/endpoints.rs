//! Runs with a model: errors, drift, the cache and the estimate.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::*;

fn signed(request: &MockRequest, model: &str, fingerprint: &str) -> MockResponse {
    let message = json!({"role": "assistant", "content": reading(request)});
    let choices = json!([{"message": message, "finish_reason": "stop"}]);
    let body = json!({"model": model, "system_fingerprint": fingerprint, "choices": choices});
    MockResponse::json(200, &body)
}

/// Answers as `first` three times, and as `then` from there on.
fn drifting(first: [&'static str; 2], then: [&'static str; 2]) -> MockServer {
    let calls = AtomicUsize::new(0);
    let server = MockServer::start_with(move |request| {
        let [model, fingerprint] = if calls.fetch_add(1, Ordering::Relaxed) < 3 {
            first
        } else {
            then
        };
        signed(request, model, fingerprint)
    });
    server.unwrap()
}

#[tokio::test]
async fn every_call_has_the_same_temperature_and_each_repeat_its_own_seed() {
    let server = reader();
    let experiment = experiment(2, [Arm::new(Truncate), summarising()]).with_seed(7);
    let run = harness(&server)
        .with_repeats(2)
        .run(&experiment)
        .await
        .unwrap();

    let requests = server.requests();
    assert!(requests.iter().any(is_for_a_summary));
    assert!(
        requests
            .iter()
            .all(|request| request.json()["temperature"] == 0.0)
    );
    let seeded = |seed: u64| {
        requests
            .iter()
            .filter(|request| request.json()["seed"] == seed)
            .count()
    };
    assert_eq!([seeded(7), seeded(8)], [requests.len() / 2; 2]);

    let accuracy = &run.row("truncate", BUDGET).unwrap().figures["accuracy"];
    assert_eq!((accuracy.n, &accuracy.repeats[..]), (8, &[0.5, 0.5][..]));
    assert_eq!(run.metrics[0].key, "accuracy");
    assert_eq!(run.model.unwrap().answered, requests.len());
}

#[tokio::test]
async fn a_failed_call_is_an_error_and_not_a_wrong_answer() {
    let server = MockServer::start_with(|request| {
        if text(request).ends_with("listen?") {
            MockResponse::error(503, "overloaded")
        } else {
            MockResponse::chat(reading(request), "stop")
        }
    });
    let run = harness(&server.unwrap())
        .run(&experiment(2, two_arms()))
        .await
        .unwrap();

    let row = run.row("truncate", BUDGET).unwrap();
    assert_eq!((row.samples, row.errors), (4, 2));
    assert_eq!(
        (row.figures["accuracy"].mean, row.figures["accuracy"].n),
        (1.0, 2)
    );
    assert!(
        run.failures
            .iter()
            .all(|failure| failure.is_error && failure.why.contains("503"))
    );
    assert_eq!(run.model.unwrap().failed.values().sum::<usize>(), 4);
}

#[tokio::test]
async fn a_failed_summary_spoils_its_arm_and_no_other() {
    let server = MockServer::start_with(|request| {
        if is_for_a_summary(request) {
            MockResponse::error(500, "broken")
        } else {
            MockResponse::chat(reading(request), "stop")
        }
    });
    let experiment = experiment(2, [Arm::new(Truncate), summarising()]);
    let run = harness(&server.unwrap()).run(&experiment).await.unwrap();

    let spoiled = run.row("summary/keep-list", BUDGET).unwrap();
    assert_eq!((spoiled.errors, spoiled.figures.len()), (4, 0));
    assert_eq!(run.row("truncate", BUDGET).unwrap().errors, 0);
}

#[tokio::test]
async fn an_endpoint_that_is_down_is_soon_left_alone() {
    let server = MockServer::start_with(|_| MockResponse::error(401, "bad key")).unwrap();
    let run = harness(&server)
        .run(&experiment(10, two_arms()))
        .await
        .unwrap();
    assert_eq!((server.requests().len(), run.failures.len()), (8, 40));
    assert!(run.metric("accuracy").is_none());
}

#[tokio::test]
async fn a_change_of_model_voids_the_run_and_stops_the_spending() {
    let server = drifting(["large", "fp1"], ["small", "fp1"]);
    let lenient = harness(&server).with_fingerprint_check(false);
    let run = lenient.run(&experiment(4, two_arms())).await.unwrap();
    assert!(run.void.as_ref().unwrap().contains("large, small"));
    assert!(run.to_markdown().contains("VOID"));
    assert_eq!(server.requests().len(), 4);
}

#[tokio::test]
async fn a_change_of_fingerprint_voids_it_unless_that_is_allowed() {
    for checks in [true, false] {
        let server = drifting(["large", "fp1"], ["large", "fp2"]);
        let harness = harness(&server).with_fingerprint_check(checks);
        let run = harness.run(&experiment(2, two_arms())).await.unwrap();
        assert_eq!(run.void.is_some(), checks);
        assert_eq!(run.model.unwrap().answered_as.len(), 2);
    }
}

#[tokio::test]
async fn a_stopped_run_resumes_and_a_rerun_is_free() {
    let (is_down, answered) = (Arc::new(AtomicBool::new(true)), AtomicUsize::new(0));
    let outage = is_down.clone();
    let server = MockServer::start_with(move |request| {
        if answered.fetch_add(1, Ordering::Relaxed) >= 5 && outage.load(Ordering::Relaxed) {
            MockResponse::error(500, "down")
        } else {
            MockResponse::chat(reading(request), "stop")
        }
    });
    let (server, cache) = (server.unwrap(), tempfile::tempdir().unwrap());
    let harness = harness(&server).with_cache(cache.path());
    let experiment = experiment(2, [Arm::new(Managed), summarising()]);

    let stopped = harness.run(&experiment).await.unwrap();
    assert!(stopped.failures.iter().any(|failure| failure.is_error));
    is_down.store(false, Ordering::Relaxed);
    let resumed = harness.run(&experiment).await.unwrap();
    assert!(resumed.failures.iter().all(|failure| !failure.is_error));
    assert!(resumed.model.as_ref().unwrap().cached >= 5);

    let sent = server.requests().len();
    let again = harness.run(&experiment).await.unwrap();
    assert_eq!(server.requests().len(), sent);
    for metric in ["accuracy", "tokens", "side_tokens", "cost"] {
        let of = |run| mean(run, "summary/keep-list", metric);
        assert!(of(&again) > 0.0 && of(&again) == of(&resumed), "{metric}");
    }

    let damaged = cache.path().read_dir().unwrap().next().unwrap().unwrap();
    std::fs::write(damaged.path(), "{\"reply\": ").unwrap();
    assert_eq!(
        harness
            .run(&experiment)
            .await
            .unwrap()
            .model
            .unwrap()
            .answered,
        1
    );
}

#[tokio::test]
async fn a_model_swapped_between_two_halves_of_a_run_is_noticed() {
    let server = drifting(["large", ""], ["small", ""]);
    let cache = tempfile::tempdir().unwrap();
    let harness = harness(&server).with_cache(cache.path());
    let first = harness
        .run(&experiment(1, [Arm::new(Truncate)]))
        .await
        .unwrap();
    let both = harness.run(&experiment(1, two_arms())).await.unwrap();
    assert_eq!((first.void.is_some(), both.void.is_some()), (false, true));
}

#[tokio::test]
async fn a_refused_temperature_is_dropped_for_all_and_recorded() {
    let server = MockServer::start_with(|request| match request.json().get("temperature") {
        Some(_) => MockResponse::error(400, "Unsupported value: 'temperature' does not support 0"),
        None => MockResponse::chat(reading(request), "stop"),
    });
    let run = harness(&server.unwrap())
        .run(&experiment(1, two_arms()))
        .await
        .unwrap();
    assert_eq!(mean(&run, "managed", "accuracy"), 1.0);
    assert_eq!(run.model.unwrap().temperature, None);
}

#[tokio::test]
async fn reasoning_that_uses_up_the_reply_is_an_error() {
    let server = MockServer::start_with(|_| MockResponse::chat("", "length")).unwrap();
    let run = harness(&server)
        .run(&experiment(1, two_arms()))
        .await
        .unwrap();
    assert_eq!(run.row("managed", BUDGET).unwrap().errors, 2);
}

#[tokio::test]
async fn the_estimate_sends_nothing_and_is_near_what_the_run_sends() {
    let server = reader();
    let experiment = experiment(3, [Arm::new(Truncate), Arm::new(Managed), summarising()]);
    let harness = harness(&server).with_repeats(2);
    let estimate = harness.estimate(&experiment).await.unwrap();
    assert_eq!((server.requests().len(), estimate.conversations), (0, 18));

    harness.run(&experiment).await.unwrap();
    let counter = ctxmem_context::Counter::default();
    let sent: usize = server
        .requests()
        .iter()
        .map(|request| counter.text(&text(request)))
        .sum();
    let ratio = estimate.prompt_tokens as f64 / sent as f64;
    assert!((0.8..1.4).contains(&ratio), "{ratio}");
}

#[tokio::test]
async fn the_key_reaches_neither_the_record_nor_the_cache() {
    const KEY: &str = "sk-test-0123456789abcdefghijklmnop";
    let server = MockServer::start_with(|request| {
        if text(request).ends_with("listen?") {
            MockResponse::error(401, &format!("Incorrect API key provided: {KEY}"))
        } else {
            MockResponse::chat(format!("Your key is {KEY}"), "stop")
        }
    });
    let (server, cache) = (server.unwrap(), tempfile::tempdir().unwrap());
    let client = Client::new(server.config().with_api_key(KEY)).unwrap();
    let harness = Harness::new(client).with_cache(cache.path());
    let run = harness.run(&experiment(1, two_arms())).await.unwrap();

    let files = cache.path().read_dir().unwrap();
    let cached: String = files
        .map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap())
        .collect();
    let written = run.to_json() + &run.to_markdown() + &cached;
    assert!(written.contains("Incorrect API key") && cached.contains("Your key is"));
    assert!(!written.contains(KEY));
}

#[tokio::test]
async fn answers_that_are_cut_off_are_counted_in_a_note() {
    let server = MockServer::start_with(|_| MockResponse::chat("It is", "length")).unwrap();
    let run = harness(&server)
        .run(&experiment(1, two_arms()))
        .await
        .unwrap();
    assert!(
        run.notes
            .iter()
            .any(|note| note.starts_with("managed at 400: 2 answers ran into"))
    );
}
