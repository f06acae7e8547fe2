//! The MCP tools and the hooks. With `CTXMEM_TEST_POSTGRES` set, it runs on that database.
#![allow(clippy::unwrap_used, reason = "helpers fail a test by panicking")]

mod brief;
mod client;
mod hooks;
mod projects;
mod states;
mod tools;

use std::path::Path;

use ctxmem_context::Settings;
use ctxmem_engine::{Agent, Engine};
use ctxmem_llm::Client;
use ctxmem_mcp::Workspace;
use ctxmem_store::Store;

async fn store() -> Store {
    match std::env::var("CTXMEM_TEST_POSTGRES") {
        Ok(server) => {
            Store::connect(&format!("{server}?schema=test_{:x}", fastrand::u64(..))).await
        }
        Err(_) => Store::in_memory().await,
    }
    .unwrap()
}

fn agent(store: &Store) -> Agent {
    let engine = Engine::new(Client::offline());
    Agent::new(engine, store.clone(), Settings::new(1_500))
}

fn workspace(store: &Store, project: &str) -> Workspace {
    Workspace::new(agent(store), "ana", project).unwrap()
}

fn in_folder(store: &Store, folder: &Path) -> Workspace {
    Workspace::in_folder(agent(store), "ana", folder).unwrap()
}

#[track_caller]
fn assert_has(text: impl AsRef<str>, part: &str) {
    let text = text.as_ref();
    assert!(text.contains(part), "{part:?} is not in {text}");
}

#[track_caller]
fn assert_lacks(text: impl AsRef<str>, part: &str) {
    let text = text.as_ref();
    assert!(!text.contains(part), "{part:?} is in {text}");
}
