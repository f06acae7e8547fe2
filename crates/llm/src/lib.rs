//! A client for OpenAI-compatible chat endpoints, with a deterministic offline model.
//!
//! [`Config::from_env`] reads the endpoint, key and model, and [`Client::new`] gives the offline
//! model when none of them is set. The `mock` feature adds a scripted server for tests.
//!
//! ```
//! use ctxmem_llm::{Client, Config, Request};
//! use ctxmem_message::Message;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), ctxmem_llm::Error> {
//! let client = Client::new(Config::default())?;
//! assert!(client.is_offline());
//!
//! let request = Request::new(vec![
//!     Message::user("The ferry leaves at 07:40."),
//!     Message::assistant("Noted."),
//!     Message::user("When does the ferry leave?"),
//! ]);
//! let reply = client.stream(&request, |piece| print!("{piece}")).await?;
//! assert!(reply.text.contains("07:40"));
//! # Ok(())
//! # }
//! ```

mod breaker;
mod client;
mod config;
mod error;
#[cfg(feature = "mock")]
pub mod mock;
mod offline;
pub mod relay;
mod remote;
mod reply;
mod request;

pub use breaker::Breaker;
pub use client::Client;
pub use config::Config;
pub use error::{Error, Result};
pub use reply::{Finish, Reply, Spending, Usage};
pub use request::Request;
