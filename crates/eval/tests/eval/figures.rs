//! What an offline run reports.

use ctxmem_context::strategy::Floor;
use ctxmem_context::{Counter, Message};

use super::*;

#[tokio::test]
async fn offline_figures_are_never_called_accuracy() {
    let run = offline(&experiment(2, two_arms())).await;
    assert!(
        run.model.is_none() && run.metric("accuracy").is_none() && run.metric("turn_ms").is_none()
    );
    let report = run.to_markdown();
    assert!(
        report.contains("No model was involved") && !report.to_lowercase().contains("accuracy")
    );
}

#[tokio::test]
async fn truncation_keeps_the_newest_fifth_and_loses_the_oldest() {
    let run = offline(&experiment(2, two_arms())).await;
    let by_depth = |arm| {
        let groups = run.row(arm, BUDGET).unwrap().by_depth.iter();
        Vec::from_iter(groups.map(|group| (group.name.as_str(), group.figures["evidence"].mean)))
    };
    assert_eq!(by_depth("truncate"), [("0-20%", 1.0), ("80-100%", 0.0)]);
    assert_eq!(by_depth("managed"), [("0-20%", 1.0), ("80-100%", 1.0)]);
    assert_eq!(
        [
            mean(&run, "truncate", "rules"),
            mean(&run, "managed", "rules")
        ],
        [0.0, 1.0]
    );
}

#[tokio::test]
async fn tokens_and_cost_add_up_turn_by_turn() {
    let said = [
        Message::user("Hello there."),
        Message::assistant("Hi."),
        Message::user("It is 41."),
        Message::assistant("Noted."),
    ];
    let probes = json!([{"kind": "a", "query": "What is it?", "answer": "41", "evidence": [2]}]);
    let line = json!({"messages": said.each_ref().map(Message::to_json), "probes": probes});
    let data = Dataset::parse("short", line.to_string().as_bytes()).unwrap();
    let run = offline(&experiment(1, [Arm::new(Truncate)]).with_data(data)).await;

    let counter = Counter::default();
    let sizes = [1, 3].map(|end| counter.request(&said[..end], &[]));
    let output = counter.message(&said[1]).total() + counter.message(&said[3]).total();
    let prompt = sizes[0] + sizes[1];
    assert_eq!(run.rows[0].sizes, sizes);
    assert_eq!(mean(&run, "truncate", "tokens"), (prompt + output) as f64);
    let cost = (prompt as f64 * 1.25 + output as f64 * 10.0) / 1e6;
    assert!((mean(&run, "truncate", "cost") / cost - 1.0).abs() < 1e-3);
    assert_eq!(mean(&run, "truncate", "ratio"), 1.0);
}

#[tokio::test]
async fn the_summarisers_own_calls_are_billed() {
    let run = offline(&experiment(1, [Arm::new(Summary), summarising()])).await;
    let side = mean(&run, "summary/keep-list", "side_tokens");
    assert!(side > 1_000.0 && mean(&run, "summary", "side_tokens") == 0.0);
    assert!(
        mean(&run, "summary/keep-list", "tokens") > mean(&run, "summary", "tokens") + side / 2.0
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn neither_jobs_nor_replay_change_what_is_remembered() {
    let generated = Experiment::built_in("main")
        .unwrap()
        .with_turns(30)
        .with_budgets([500]);
    let experiment = generated.with_arms([Arm::new(Managed), summarising()]);
    let alone = offline(&experiment).await;
    let together = Harness::new(Client::offline())
        .with_jobs(4)
        .run(&experiment)
        .await
        .unwrap();
    let at_once = offline(&experiment.clone().with_replay(false)).await;

    assert!(!alone.failures.is_empty() && at_once.metric("cost").is_none());
    for other in [together, at_once] {
        assert_eq!(
            (&other.failures, &other.messages),
            (&alone.failures, &alone.messages)
        );
        assert_eq!(other.data.hash, alone.data.hash);
    }
    assert_ne!(
        offline(&experiment.with_seed(2)).await.data.hash,
        alone.data.hash
    );
}

#[tokio::test]
async fn a_question_that_cannot_fit_is_an_error() {
    let run = offline(&experiment(1, [Arm::new(Floor)]).with_budgets([13])).await;
    assert_eq!((run.rows[0].samples, run.rows[0].errors), (2, 1));
    assert!(
        run.remarks()
            .iter()
            .any(|remark| remark.contains("budget 13 is too small"))
    );
}

#[tokio::test]
async fn arms_search_with_the_given_models_or_are_skipped() {
    let folder = tempfile::tempdir().unwrap();
    let hub = ctxmem_embed::Hub::new(folder.path()).with_offline(true);
    let retrieval = Experiment::built_in("retrieval")
        .unwrap()
        .with_sessions(1)
        .with_facts(10)
        .with_turns(40);
    let harness = Harness::new(Client::offline()).with_hub(hub.clone());
    let ran = |run: &Run| {
        Vec::from_iter(
            run.rows
                .iter()
                .map(|row| row.skipped.is_none() && row.samples == 10),
        )
    };
    assert_eq!(
        ran(&harness.run(&retrieval).await.unwrap()),
        [true, false, false, false]
    );

    ctxmem_embed::testing::write_tiny_embedder(folder.path().join("tiny"), 1).unwrap();
    let source = ctxmem_embed::ModelSource::folder(folder.path().join("tiny"));
    let embedder = ctxmem_embed::Embedder::local(&source, &hub).await.unwrap();
    let run = harness
        .with_embedder(embedder)
        .run(&retrieval)
        .await
        .unwrap();
    assert_eq!(ran(&run), [true, true, true, false]);
    let context = |arm| run.row(arm, 1_000).unwrap().figures["context"].mean;
    assert_ne!(context("vector"), context("keyword"));
}
