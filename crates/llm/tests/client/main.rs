//! The client as its callers see it. Every connection goes to a mock server on 127.0.0.1.
#![allow(clippy::unwrap_used)]

mod embeddings;
mod errors;
mod extra_fields;
mod offline;
mod requests;
mod retries;
mod secrets;
mod settings;
mod streams;

use ctxmem_llm::mock::{MockResponse, MockServer};
use ctxmem_llm::{Client, Reply, Request, Result};
use ctxmem_message::Message;
use serde_json::{Value, json};

fn hello() -> Request {
    Request::new(vec![Message::user("Hello")])
}

fn ok() -> MockResponse {
    MockResponse::chat("Hi there", "stop")
}

fn delta(delta: Value) -> Value {
    json!({"choices": [{"index": 0, "delta": delta}]})
}

fn text(content: &str) -> Value {
    delta(json!({"content": content}))
}

fn serve(script: impl IntoIterator<Item = MockResponse>) -> (MockServer, Client) {
    let server = MockServer::start(script).unwrap();
    let client = Client::new(server.config()).unwrap();
    (server, client)
}

/// The pieces of a streamed call, and its outcome.
async fn stream(client: &Client) -> (Vec<String>, Result<Reply>) {
    let mut pieces = Vec::new();
    let outcome = client
        .stream(&hello(), |piece| pieces.push(piece.to_owned()))
        .await;
    (pieces, outcome)
}
