use ctxmem_context::strategy::Truncate;
use ctxmem_llm::Client;
use ctxmem_llm::mock::{MockResponse, MockServer};

use crate::record::{Row, Run};
use crate::{Arm, Experiment, Harness};

fn engineering(sessions: usize) -> Experiment {
    let experiment = Experiment::built_in("engineering").unwrap();
    experiment.with_sessions(sessions)
}

async fn offline(experiment: &Experiment) -> Run {
    let harness = Harness::new(Client::offline());
    harness.run(experiment).await.unwrap()
}

fn row<'a>(run: &'a Run, arm: &str) -> &'a Row {
    run.row(arm, 4_000).unwrap()
}

fn reached(run: &Run, arm: &str, kind: &str) -> f64 {
    let mut kinds = row(run, arm).by_kind.iter();
    kinds.find(|group| group.name == kind).unwrap().figures["fact"].mean
}

#[test]
fn each_value_is_in_its_evidence_and_not_in_its_question() {
    let data = engineering(2).dataset().unwrap();
    for case in data.cases() {
        let messages = Vec::from_iter(case.messages());
        assert_eq!((case.probes().count(), case.rules.len()), (13, 3));
        for probe in case.probes() {
            let holds = |text: &str| text.contains(&probe.answer);
            assert!(holds(messages[probe.evidence[0]].text()) && !holds(&probe.query));
            let holders = messages.iter().filter(|each| holds(each.text())).count();
            assert_eq!(holders, 1 + usize::from(probe.kind == "side conclusion"));
        }
    }
    assert_eq!(data, engineering(2).dataset().unwrap());
    for (experiment, cause) in [
        (engineering(1).with_facts(5), "from 1 to 4, not 5"),
        (engineering(1).with_turns(5), "from 6 to 400, not 5"),
    ] {
        let error = experiment.dataset().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn all_off_is_plain_truncation() {
    let off = offline(&engineering(2).only_arms(&["all off"]).unwrap()).await;
    let plain = offline(&engineering(2).with_arms([Arm::new(Truncate)])).await;
    assert_eq!(off.rows[0].figures, plain.rows[0].figures);
    assert_eq!(off.rows[0].sizes, plain.rows[0].sizes);
    assert_eq!(reached(&off, "all off", "goal or constraint"), 0.0);
}

#[tokio::test]
async fn offline_each_practice_adds_something_of_its_own() {
    let arms = [
        "all off", "write", "select", "compress", "isolate", "all on",
    ];
    let run = offline(&engineering(2).with_turns(20).only_arms(&arms).unwrap()).await;
    let mean = |arm, key: &str| row(&run, arm).figures[key].mean;
    assert!(run.faults.is_empty() && run.rows.iter().all(|row| row.errors == 0));
    assert!(reached(&run, "write", "goal or constraint") >= 0.75);
    assert!(reached(&run, "select", "old detail") > reached(&run, "write", "old detail"));
    assert!(mean("compress", "fact") > mean("all off", "fact"));
    assert!(mean("all on", "fact") > mean("all off", "fact") + 0.5);
    assert!(mean("all off", "side_tokens") == 0.0 && mean("isolate", "side_tokens") > 4_000.0);
}

#[tokio::test]
async fn only_what_a_sub_task_concludes_returns_and_its_calls_are_counted() {
    let server = MockServer::start_with(|_| MockResponse::chat("I cannot tell.", "stop")).unwrap();
    let client = Client::new(server.config().with_model("gpt-4o")).unwrap();
    let experiment = engineering(1).with_facts(1).with_turns(2);
    let experiment = experiment.only_arms(&["all off", "isolate"]).unwrap();
    let run = Harness::new(client).run(&experiment).await.unwrap();
    assert_eq!(reached(&run, "all off", "side conclusion"), 1.0);
    assert_eq!(reached(&run, "isolate", "side conclusion"), 0.0);
    let [off, isolated] = ["all off", "isolate"].map(|arm| &row(&run, arm).figures);
    assert!(off["side_tokens"].mean == 0.0 && isolated["side_tokens"].mean > 1_000.0);
    assert!(isolated["context"].mean < off["context"].mean / 2.0);
}

#[test]
fn practices_leave_no_choice_of_strategy() {
    let definition = Experiment::definition("engineering").unwrap();
    let both = definition.replace("practices = []", "practices = [], strategy = \"mask\"");
    let error = Experiment::parse("both", &both).err().unwrap().to_string();
    assert!(error.contains("`practices` choose"), "{error}");
}
