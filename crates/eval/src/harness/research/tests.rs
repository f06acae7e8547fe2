use std::sync::{Arc, Mutex};

use ctxmem_context::{Counter, Message};
use ctxmem_llm::Client;
use ctxmem_llm::mock::{MockRequest, MockResponse, MockServer};
use ctxmem_message::{Role, ToolCall};
use serde_json::{Value, json};

use super::{marks, scripted};
use crate::data::Step;
use crate::data::research::Research;
use crate::record::Run;
use crate::{Experiment, Harness};

const BUDGET: usize = 16_000;
const UNLIMITED: &str = "whole history";

fn tools(sessions: usize, arms: &[&str]) -> Experiment {
    let experiment = Experiment::built_in("tools").unwrap();
    experiment.with_sessions(sessions).only_arms(arms).unwrap()
}

fn task_of(experiment: &Experiment, case: usize) -> Research {
    match experiment.dataset().unwrap().cases()[case].steps.last() {
        Some(Step::Research(task)) => task.clone(),
        _ => unreachable!(),
    }
}

fn mean(run: &Run, arm: &str, metric: &str) -> f64 {
    run.row(arm, BUDGET).unwrap().figures[metric].mean
}

fn harness(server: &MockServer) -> Harness {
    let config = server.config().with_model("gpt-4o").with_max_retries(0);
    Harness::new(Client::new(config).unwrap())
}

fn response(reply: &Message) -> MockResponse {
    let choice = json!({"index": 0, "message": reply.to_json(), "finish_reason": "stop"});
    MockResponse::json(200, &json!({"model": "gpt-4o", "choices": [choice]}))
}

fn messages(request: &MockRequest) -> Vec<Message> {
    let stored =
        |wire: &Value| json!({"dialect": ctxmem_message::Dialect::OpenAiChat, "wire": wire});
    let body = request.json();
    let wires = body["messages"].as_array().unwrap().iter();
    wires
        .map(|wire| serde_json::from_value(stored(wire)).unwrap())
        .collect()
}

/// A model that searches as the scripted agent does and writes one summary whatever it is asked.
/// With it come the contexts of its rounds.
fn searching_model(task: Research) -> (MockServer, Arc<Mutex<Vec<Vec<Message>>>>) {
    let contexts = Arc::<Mutex<Vec<_>>>::default();
    let seen = contexts.clone();
    let server = MockServer::start_with(move |request| {
        if request.json()["tools"].is_null() {
            return MockResponse::chat("- The pages tell of ships and their times.", "stop");
        }
        let (context, mut seen) = (messages(request), seen.lock().unwrap());
        let reply = scripted::act(&task, &context, seen.len() + 1);
        seen.push(context);
        response(&reply)
    });
    (server.unwrap(), contexts)
}

#[test]
fn pages_are_long_and_each_names_the_next() {
    let experiment = tools(2, &[UNLIMITED]);
    for task in [0, 1].map(|case| task_of(&experiment, case)) {
        for page in &task.pages {
            let tokens = Counter::default().text(&page.text);
            assert!((400..=1_500).contains(&tokens), "{tokens}");
        }
        let page = |title: &str| {
            &task
                .pages
                .iter()
                .find(|page| page.title == title)
                .unwrap()
                .text
        };
        assert_eq!(task.wanted.len(), 6);
        for wanted in &task.wanted {
            assert!(
                wanted
                    .trail
                    .windows(2)
                    .all(|pair| page(&pair[0]).contains(&pair[1]))
            );
            let own = page(wanted.subject());
            assert!(own.contains(&wanted.value) && own.contains(&wanted.lookalikes[0]));
        }
    }
    let first = task_of(&experiment, 0);
    assert_eq!(first, task_of(&tools(1, &[UNLIMITED]), 0));
    assert_ne!(first, task_of(&experiment.with_seed(2), 0));
}

#[test]
fn sizes_that_cannot_be_made_are_refused() {
    let one = || tools(1, &[UNLIMITED]);
    for (experiment, cause) in [
        (one().with_facts(21), "must be from 1 to 20, not 21"),
        (one().with_turns(5), "must be from 6 to 200, not 5"),
        (one().with_sessions(0), "sessions must be from 1"),
        (one().with_tool_share(0.5), "takes no tool share"),
    ] {
        let error = experiment.dataset().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_figure_is_traceable_only_through_a_pointer_to_its_own_page() {
    let mut task = task_of(&tools(1, &[UNLIMITED]), 0);
    task.wanted.truncate(1);
    let (value, subject) = (&task.wanted[0].value, task.wanted[0].subject());
    let own = task
        .pages
        .iter()
        .find(|page| page.title == subject)
        .unwrap();
    let other = task.pages.last().unwrap();
    let history = [own, other].map(|page| Message::tool_result("c", &page.text));
    let traced = |result: &str, answer: &str| {
        marks::mark(
            &task,
            &history,
            &[Message::tool_result("c", result)],
            answer,
        )
        .traceable
            == 1.0
    };
    let under = |number, rest| format!("[COMPRESSED] handle m{number}.abc\n- {value}{rest}");
    assert!(traced(&own.text, "") && traced(&under(1, ""), "") && traced(&under(2, " [m1]"), ""));
    assert!(!traced(&under(2, ""), "") && !traced(&under(1, " [m2]"), ""));
    assert!(traced("", &format!("{value} ({})", own.source)));
    assert!(!traced("", &format!("{value} ({})", other.source)));

    let answer = format!(
        "{},{} or {}",
        &value[..1],
        &value[1..],
        task.wanted[0].lookalikes[0]
    );
    let marks = marks::mark(&task, &history, &[], &answer);
    assert!(marks.found == 1.0 && marks.has_lookalike);
}

#[tokio::test]
async fn offline_the_budget_ends_a_task_and_lost_figures_cost_rounds() {
    let experiment = Experiment::built_in("tools")
        .unwrap()
        .with_sessions(2)
        .with_turns(8);
    let run = Harness::new(Client::offline())
        .run(&experiment)
        .await
        .unwrap();
    let mean = |arm, metric| mean(&run, arm, metric);
    assert_eq!((run.faults.len(), run.introduced.len()), (0, 0));
    assert!(run.rows.iter().all(|row| row.errors == 0));
    assert_eq!(mean("no compression", "success"), 0.0);
    assert_eq!(run.failures[0].why, "the conversation outgrew the budget");
    let whole = ["success", "traceable", "ratio", "rounds"].map(|metric| mean(UNLIMITED, metric));
    assert_eq!(whole, [1.0, 1.0, 1.0, 6.0]);
    assert!(mean("combined summary", "rounds") > 6.0 && mean("combined summary", "ratio") > 3.0);
    assert!(mean("combined summary", "survived") < 0.5);
    assert!(mean("query-aware with citations", "traceable") >= mean("query-aware", "traceable"));
    assert!(mean("batches at 80%", "rounds") < mean("combined summary", "rounds"));
    assert!(mean("batches at 80%", "cached") > mean("query-aware with citations", "cached"));

    let at_once = Harness::new(Client::offline()).with_jobs(4);
    let some = experiment.only_arms(&["no compression", UNLIMITED, "summary of each"]);
    assert_eq!(
        at_once.run(&some.unwrap()).await.unwrap().rows,
        run.rows[..3]
    );
}

#[tokio::test]
async fn each_arm_compresses_when_and_how_its_name_says() {
    // The whole pages and the summaries that each of the first five rounds of results leaves.
    for (arm, expected) in [
        (
            "summary of each",
            [(4, 0), (4, 4), (4, 8), (4, 12), (4, 16)],
        ),
        ("combined summary", [(4, 0), (4, 1), (4, 2), (4, 3), (4, 4)]),
        ("batches at 80%", [(4, 0), (8, 0), (12, 0), (4, 1), (8, 1)]),
    ] {
        let experiment = tools(1, &[arm]).with_turns(6);
        let (server, contexts) = searching_model(task_of(&experiment, 0));
        let run = harness(&server).run(&experiment).await.unwrap();
        let counts = |context: &Vec<Message>| {
            let results = context.iter().filter(|each| each.role() == Role::Tool);
            let holding = |text| {
                results
                    .clone()
                    .filter(|each| each.text().contains(text))
                    .count()
            };
            (holding("[src-"), holding("tell of ships"))
        };
        let found = Vec::from_iter(contexts.lock().unwrap()[1..].iter().map(counts));
        assert_eq!(found, expected, "{arm}");
        assert!(mean(&run, arm, "side_tokens") > 10_000.0 && run.faults.is_empty());
    }
}

#[tokio::test]
async fn a_model_drives_the_loop_and_its_calls_are_billed_once_and_estimated() {
    let experiment = tools(1, &[UNLIMITED]);
    let task = task_of(&experiment, 0);
    let (server, contexts) = searching_model(task.clone());
    let estimate = harness(&server).estimate(&experiment).await.unwrap();
    let run = harness(&server).run(&experiment).await.unwrap();
    let figures = ["success", "rounds", "side_tokens"].map(|key| mean(&run, UNLIMITED, key));
    assert_eq!((figures, server.requests().len()), ([1.0, 6.0, 0.0], 6));
    let size =
        |context: &Vec<_>| Counter::default().request(context, std::slice::from_ref(&task.tool));
    let sent: usize = contexts.lock().unwrap().iter().map(size).sum();
    assert_eq!(estimate.prompt_tokens, sent);
    let whole = (sent + estimate.output_tokens) as f64;
    assert!((mean(&run, UNLIMITED, "tokens") - whole).abs() <= 5.0);
}

#[tokio::test]
async fn malformed_calls_get_error_results_until_the_rounds_run_out() {
    let calls = [
        ("browse", "{}"),
        ("search", "{\"query\": "),
        ("search", r#"{"query": "zzz"}"#),
        ("search", r#"{"query": "Water Beck Flow"}"#),
        ("search", r#"{"query": "one too many"}"#),
    ];
    let calls = calls.map(|(name, arguments)| ToolCall::new("same", name, arguments));
    let reply = Message::assistant("").with_tool_calls(calls.into());
    let server = MockServer::start_with(move |_| response(&reply)).unwrap();
    let experiment = tools(1, &[UNLIMITED]).with_turns(6);
    let run = harness(&server).run(&experiment).await.unwrap();
    assert_eq!(run.failures[0].why, "the rounds ran out with no answer");
    assert!(!run.failures[0].is_error && run.faults.is_empty());
    let requests = server.requests();
    assert_eq!(requests[5].json()["tool_choice"], "none");
    let starts = [
        "Error: the only",
        "Error: the arg",
        "No page",
        "[src-",
        "Error: a round",
    ];
    for (result, start) in messages(&requests[1])[3..].iter().zip(starts) {
        assert!(result.text().starts_with(start), "{}", result.text());
    }
}

#[tokio::test]
async fn a_failed_call_is_an_error_and_in_no_figure() {
    let server = MockServer::start([MockResponse::error(500, "down")]).unwrap();
    let run = harness(&server).run(&tools(1, &[UNLIMITED])).await.unwrap();
    assert!(run.rows[0].errors == 1 && run.rows[0].figures.is_empty());
    assert!(run.failures[0].is_error && run.failures[0].why.contains("down"));
}
