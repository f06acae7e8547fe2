//! Serves ctxmem: a drop-in proxy for model APIs, an HTTP API and a web page on one port, and MCP
//! tools and hooks for coding agents.
//!
//! ```
//! use ctxmem_context::Settings;
//! use ctxmem_engine::{Agent, Engine};
//! use ctxmem_llm::Client;
//! use ctxmem_server::Server;
//! use ctxmem_store::Store;
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let store = Store::in_memory().await?;
//! let agent = Agent::new(Engine::new(Client::offline()), store, Settings::new(32_000));
//! let server = Server::new(agent).with_upstream("http://127.0.0.1:8080/v1");
//!
//! let listening = server.listen("127.0.0.1:0".parse()?).await?;
//! assert!(listening.address().port() > 0);
//! // A program would wait for a signal here.
//! listening.serve_until(async {}).await;
//! # Ok(())
//! # }
//! ```

mod access;
mod admission;
mod api;
mod app;
mod bodies;
mod choices;
mod coding;
mod connections;
mod error;
mod events;
mod expiry;
mod failure;
mod learning;
mod lease;
mod metrics;
mod page;
mod proxy;
mod receipts;
mod routes;
mod server;
mod workers;

pub use access::Keys;
pub use coding::{Hook, Workspace};
pub use error::Error;
pub use server::{Listening, Server};
