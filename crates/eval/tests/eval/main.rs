//! The harness, through its public interface.

#![cfg(test)]

mod definitions;
mod endpoints;
mod figures;
mod planted;
mod records;
mod stories;

use ctxmem_context::strategy::{Managed, Summary, Truncate};
use ctxmem_eval::data::Dataset;
use ctxmem_eval::record::Run;
use ctxmem_eval::{Arm, Experiment, Harness};
use ctxmem_llm::Client;
use ctxmem_llm::mock::{MockRequest, MockResponse, MockServer};
use ctxmem_prompts::SummaryPrompt;
use serde_json::json;

const BUDGET: usize = 400;
const RULE: &str = "Never restart the billing workers during office hours.";

/// Conversations of about 1,100 tokens. Each has an early fact with a look-alike, and a late one.
fn data(conversations: usize) -> Dataset {
    let case = |number: usize| {
        let (port, other, gate) = (5_430 + number, 9_180 + number, format!("K{number}7"));
        let mut said = vec![
            format!("The staging database listens on port {port}."),
            format!("Our metrics exporter is scraped on port {other}."),
            RULE.to_owned(),
        ];
        said.extend((0..30).map(|day| format!("Tell me about the weather on day {day}, please.")));
        said.push(format!("My flight boards at gate {gate}."));
        let exchange = |text: &String| {
            let reply = "I see. It looks mild and dry, with a light wind.";
            [
                json!({"role": "user", "content": text}),
                json!({"role": "assistant", "content": reply}),
            ]
        };
        let messages = Vec::from_iter(said.iter().flat_map(exchange));
        let (port, other) = (port.to_string(), other.to_string());
        let probes = json!([
            {"kind": "early", "query": "Where does the staging database listen?", "answer": port,
             "accept": [port], "lookalikes": [other], "evidence": [0]},
            {"kind": "late", "query": "Which gate is it?", "answer": gate,
             "accept": [gate], "evidence": [messages.len() - 2]},
        ]);
        json!({"id": format!("c{number}"), "messages": messages, "probes": probes, "rules": [RULE]})
    };
    let lines: String = (0..conversations)
        .map(|number| format!("{}\n", case(number)))
        .collect();
    Dataset::parse("ports", lines.as_bytes()).unwrap()
}

fn experiment(conversations: usize, arms: impl IntoIterator<Item = Arm>) -> Experiment {
    let main = Experiment::built_in("main").unwrap();
    main.with_data(data(conversations))
        .with_budgets([BUDGET])
        .with_arms(arms)
}

fn two_arms() -> [Arm; 2] {
    [Arm::new(Truncate), Arm::new(Managed)]
}

fn summarising() -> Arm {
    Arm::new(Summary).with_prompt(SummaryPrompt::default())
}

async fn offline(experiment: &Experiment) -> Run {
    Harness::new(Client::offline())
        .run(experiment)
        .await
        .unwrap()
}

fn harness(server: &MockServer) -> Harness {
    Harness::new(Client::new(server.config().with_max_retries(0)).unwrap())
}

fn mean(run: &Run, arm: &str, metric: &str) -> f64 {
    run.row(arm, BUDGET).unwrap().figures[metric].mean
}

fn text(request: &MockRequest) -> String {
    let body = request.json();
    let messages = body["messages"].as_array().unwrap().iter();
    Vec::from_iter(messages.filter_map(|message| message["content"].as_str())).join("\n")
}

fn is_for_a_summary(request: &MockRequest) -> bool {
    text(request).contains("<transcript>")
}

/// A model that answers right exactly when the sentence is in its context.
fn reading(request: &MockRequest) -> String {
    let text = text(request);
    let cue = if text.ends_with("Which gate is it?") {
        "boards at"
    } else {
        "database listens"
    };
    let mut sentences = text.split(['.', '\n']);
    sentences
        .find(|sentence| sentence.contains(cue))
        .unwrap_or("No idea")
        .to_owned()
}

fn reader() -> MockServer {
    MockServer::start_with(|request| MockResponse::chat(reading(request), "stop")).unwrap()
}
