//! The agent over a real store, with the offline model or a local HTTP server.

#![cfg(test)]

mod archives;
mod aside;
mod searching;
mod state;
mod stored;
mod subtasks;
mod tools;
mod turns;

use ctxmem_context::{Context, Message, Settings};
use ctxmem_engine::memory::MemoryOptions;
use ctxmem_engine::{Agent, Engine, Session, Turn};
use ctxmem_llm::Client;
use ctxmem_llm::mock::{MockResponse, MockServer};
use ctxmem_store::Store;
use serde_json::{Value, json};

async fn store() -> Store {
    Store::in_memory().await.unwrap()
}

fn offline(store: &Store, budget: usize) -> Agent {
    Agent::new(
        Engine::new(Client::offline()),
        store.clone(),
        Settings::new(budget),
    )
}

fn engine(server: &MockServer) -> Engine {
    Engine::new(Client::new(server.config().with_max_retries(0)).unwrap())
}

async fn online(server: &MockServer, budget: usize) -> Session {
    // The scorer learns, so that the server is asked for replies alone.
    let agent = Agent::new(engine(server), store().await, Settings::new(budget))
        .with_memory(Some(MemoryOptions::default()));
    agent.start("ana", Some("work")).await.unwrap()
}

async fn say(session: &mut Session, text: &str) -> Turn {
    session.say(text, |_| {}).await.unwrap()
}

async fn log(session: &Session) -> Vec<Message> {
    session
        .conversation()
        .messages(0..usize::MAX)
        .await
        .unwrap()
}

fn text(context: &Context) -> String {
    let lines = context
        .messages
        .iter()
        .map(|m| format!("[{}] {}\n", m.role(), m.text()));
    lines.collect()
}

/// Exchanges that hold no fact.
fn small_talk(exchanges: usize) -> Vec<Message> {
    let exchange = |n: usize| {
        let topic = ["tides", "moss", "glaciers", "comets", "owls"][n % 5];
        [
            Message::user(format!("What else is known about {topic}, part {n}?")),
            Message::assistant(format!(
                "People have watched {topic} for long, and part {n} tells of it."
            )),
        ]
    };
    (0..exchanges).flat_map(exchange).collect()
}

fn says(text: impl Into<String>) -> MockResponse {
    MockResponse::chat(text, "stop")
}

fn calls(tool: &str, arguments: &Value) -> MockResponse {
    let function = json!({"name": tool, "arguments": arguments.to_string()});
    let call = json!({"index": 0, "id": "call_1", "type": "function", "function": function});
    let choice =
        json!({"index": 0, "delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"});
    MockResponse::events()
        .event(json!({"choices": [choice]}))
        .event("[DONE]")
}

/// The text of the last message in the server's request of this number.
fn last_sent(server: &MockServer, request: usize) -> String {
    let sent = server.requests()[request].json();
    let last = sent["messages"].as_array().unwrap().last().unwrap();
    last["content"].as_str().unwrap().to_owned()
}
