//! A running server, and conversations to send it.

use std::net::SocketAddr;

use ctxmem_context::Settings;
use ctxmem_engine::{Agent, Engine};
use ctxmem_llm::Client;
use ctxmem_llm::mock::{MockResponse, MockServer};
use ctxmem_server::Server;
use ctxmem_store::Store;
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::client::Call;

pub(crate) const BUDGET: usize = 1_500;
pub(crate) const CHAT: &str = "POST /v1/chat/completions";
pub(crate) const RULE: &str = "Never touch the migrations folder.";

pub(crate) struct Rig {
    pub address: SocketAddr,
    stop: oneshot::Sender<()>,
    serving: JoinHandle<()>,
}

pub(crate) async fn store() -> Store {
    match std::env::var("CTXMEM_TEST_POSTGRES") {
        Ok(server) => {
            Store::connect(&format!("{server}?schema=test_{:x}", fastrand::u64(..))).await
        }
        Err(_) => Store::in_memory().await,
    }
    .unwrap()
}

pub(crate) fn agent(store: &Store, model: Option<&MockServer>) -> Agent {
    let client = model.map_or_else(Client::offline, |model| {
        Client::new(model.config().with_max_retries(0)).unwrap()
    });
    Agent::new(Engine::new(client), store.clone(), Settings::new(BUDGET))
}

pub(crate) async fn server() -> Server {
    Server::new(agent(&store().await, None))
}

pub(crate) fn agreeable() -> MockServer {
    MockServer::start_with(|_| MockResponse::chat("Fine.", "stop")).unwrap()
}

impl Rig {
    pub(crate) async fn start(server: Server) -> Self {
        let listening = server.listen(([127, 0, 0, 1], 0).into()).await.unwrap();
        let (address, (stop, stopped)) = (listening.address(), oneshot::channel());
        let serving = tokio::spawn(listening.serve_until(async { _ = stopped.await }));
        Self {
            address,
            stop,
            serving,
        }
    }

    pub(crate) async fn new() -> Self {
        Self::start(server().await).await
    }

    pub(crate) async fn before(upstream: &MockServer) -> Self {
        Self::start(server().await.with_upstream(upstream.base_url())).await
    }

    pub(crate) fn call(&self, line: &str) -> Call {
        Call::new(self.address, line)
    }

    pub(crate) async fn get(&self, path: &str) -> Value {
        self.call(&format!("GET {path}")).json().await
    }

    pub(crate) async fn shut_down(self) {
        drop(self.stop);
        self.serving.await.unwrap();
    }
}

pub(crate) fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

/// A rule, a fact, and so many more exchanges. It ends with the user's message.
pub(crate) fn talk(exchanges: usize) -> Vec<Value> {
    let mut messages = vec![user(&format!(
        "{RULE} The spare key lies under the blue flowerpot."
    ))];
    for day in 0..exchanges {
        let weather =
            format!("Day {day} brings light wind and some cloud, and stays dry until the evening.");
        messages.push(json!({"role": "assistant", "content": weather}));
        messages.push(user(&format!("And how does the day after day {day} look?")));
    }
    messages
}

pub(crate) fn request(messages: &[Value]) -> Value {
    json!({"model": "gpt-4o", "messages": messages})
}

pub(crate) fn last_sent(upstream: &MockServer) -> Value {
    upstream.requests().last().unwrap().json()
}
