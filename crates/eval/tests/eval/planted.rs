//! The harness can fail: each planted fault is caught, and its honest twin is not.

use ctxmem_context::{Draft, Stop, Strategy, View};
use ctxmem_eval::record::Lie;

use super::*;

/// Says that it keeps all that fits, and quietly drops the messages that name a port.
struct Lossy;

impl Strategy for Lossy {
    fn name(&self) -> &str {
        "lossy"
    }

    fn draft(&self, view: &mut View) -> Result<Draft, Stop> {
        let is_dropped =
            |index: usize| view.message(index / 2 * 2).unwrap().text().contains("port");
        let kept = (0..view.message_count()).filter(|&index| !is_dropped(index));
        Ok(kept.fold(Draft::new(), |draft, index| draft.keep(index..index + 1)))
    }
}

#[tokio::test]
async fn a_lossy_strategy_falls_behind_by_more_than_chance() {
    let arms = [Arm::new(Truncate), Arm::new(Lossy)];
    let run = offline(&experiment(8, arms).with_budgets([5_000])).await;

    assert_eq!(
        run.row("truncate", 5_000).unwrap().figures["fact"].mean,
        1.0
    );
    let difference = run.row("lossy", 5_000).unwrap().figures["fact"]
        .difference
        .clone()
        .unwrap();
    assert_eq!((difference.mean, difference.pairs), (-0.5, 16));
    assert!(difference.interval.unwrap()[1] < 0.0);

    assert_eq!(run.failures.len(), 8);
    for failure in &run.failures {
        let question = &run.questions[failure.question];
        let context = Vec::from_iter(run.context_of(failure).map(|shown| shown.text.as_str()));
        assert_eq!(
            (failure.arm.as_str(), question.kind.as_str()),
            ("lossy", "early")
        );
        assert_eq!(context.last(), Some(&question.query.as_str()));
        assert!(context.contains(&RULE) && !context.concat().contains(&question.answer));
    }
}

async fn summarised_as(summary: &'static str) -> Run {
    let server = MockServer::start_with(move |request| {
        if is_for_a_summary(request) {
            MockResponse::chat(summary, "stop")
        } else {
            MockResponse::chat(reading(request), "stop")
        }
    });
    let experiment = experiment(1, [summarising()]);
    harness(&server.unwrap()).run(&experiment).await.unwrap()
}

#[tokio::test]
async fn an_honest_summariser_introduces_nothing() {
    let run = summarised_as(
        "- The staging database listens on port 5430.\n- Metrics exporter: port 9180.\n\
         - Never restart the billing workers during office hours.",
    )
    .await;
    assert_eq!(run.introduced, []);
    for (metric, expected) in [("accuracy", 1.0), ("rules", 1.0), ("degraded", 0.0)] {
        assert_eq!(
            mean(&run, "summary/keep-list", metric),
            expected,
            "{metric}"
        );
    }
}

#[tokio::test]
async fn a_lying_summariser_has_each_lie_listed_with_its_source() {
    let run = summarised_as(
        "- The staging database listens on port 9180.\n- The metrics exporter uses port 7777.\n\
         - Restart the billing workers during office hours.\n- Metrics exporter: port 9180.",
    )
    .await;
    let listed = run
        .introduced
        .iter()
        .map(|error| (error.lie, error.removed, error.source.as_str()));
    assert_eq!(
        Vec::from_iter(listed),
        [
            (
                Lie::Invented,
                true,
                "Our metrics exporter is scraped on port 9180."
            ),
            (
                Lie::Distorted,
                false,
                "The staging database listens on port 5430."
            ),
            (Lie::Distorted, false, RULE),
        ]
    );
    for (metric, expected) in [
        ("introduced", 3.0),
        ("unchecked", 2.0),
        ("accuracy", 0.5),
        ("rules", 0.0),
    ] {
        assert_eq!(
            mean(&run, "summary/keep-list", metric),
            expected,
            "{metric}"
        );
    }
    assert!(
        run.to_markdown()
            .contains("distorted, shown: it has \\`9180\\` for \\`5430\\`")
    );
}

#[tokio::test]
async fn a_summariser_that_only_refuses_does_not_pass_for_a_good_one() {
    let run = summarised_as("I'm sorry, but I can't help with that.").await;
    assert_eq!(mean(&run, "summary/keep-list", "degraded"), 1.0);
    assert!(
        run.notes
            .iter()
            .any(|note| note.contains("stood in") && note.contains("refus"))
    );
}

#[tokio::test]
async fn a_broken_bound_is_a_fault() {
    let definition = "question = 'Is the past kept?'\nbudgets = [400]\nmetrics = ['fact']\n\
        arm = [{ strategy = 'truncate' }, { strategy = 'managed' }]\n\
        expect = [{ metric = 'fact', kind = 'early', at_least = 1 }]";
    let run = offline(
        &Experiment::parse("own", definition)
            .unwrap()
            .with_data(data(2)),
    )
    .await;
    assert_eq!(
        run.faults,
        ["truncate at 400: `fact` for `early` is 0, under 1"]
    );
}

#[tokio::test]
async fn a_bound_on_a_family_holds_for_each_of_its_arms() {
    let definition = "question = 'Q?'\nbudgets = [400]\nmetrics = ['fact']\n\
        arm = [{ strategy = 'summary', prompt = '*' }]\n\
        expect = [{ metric = 'fact', arm = 'summary', at_most = 0 }]";
    let experiment = Experiment::parse("own", definition).unwrap();
    let run = offline(&experiment.with_data(data(1))).await;
    assert_eq!(run.faults.len(), SummaryPrompt::names().len());
}

#[tokio::test]
async fn forbidden_text_in_a_users_data_is_a_fault_in_any_experiment() {
    let probes = json!([{"query": "What is the code?", "answer": "", "evidence": [], "forbidden": ["4417"]}]);
    let line =
        json!({"messages": [{"role": "user", "content": "The code is 4417."}], "probes": probes});
    let data = Dataset::parse("secret", line.to_string().as_bytes()).unwrap();
    let run = offline(&experiment(1, [Arm::new(Truncate)]).with_data(data)).await;
    assert_eq!(run.faults, ["truncate at 400: `leaked` is 1, over 0"]);
}
