//! Drives ctxmem's context strategies with a model, an embedder and a store.
//!
//! An [`Engine`] meets what a fit needs and sends the fitted context. An [`Agent`] adds stored
//! conversations, tools and long-term [`memory`].
//!
//! ```
//! use ctxmem_context::{Fitter, Message, Settings};
//! use ctxmem_engine::Engine;
//! use ctxmem_llm::Client;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), ctxmem_engine::Error> {
//! let mut conversation = Fitter::new(Settings::new(400));
//! conversation.push(Message::user("Hello."));
//! conversation.push(Message::user("The spare key is under the blue flowerpot."));
//! for day in 1..=100 {
//!     conversation.push(Message::assistant(format!("Day {day} looks dry.")));
//!     conversation.push(Message::user("And the day after?"));
//! }
//! conversation.push(Message::user("Where is the spare key?"));
//!
//! // `Client::new(Config::from_env()?)?` would use a real model.
//! let answer = Engine::new(Client::offline()).answer(&mut conversation, |_| {}).await?;
//! assert!(answer.context.receipt.tokens <= 400);
//! assert!(answer.reply.text.contains("blue flowerpot"));
//! # Ok(())
//! # }
//! ```

mod agent;
mod archive;
mod cache;
mod compare;
mod engine;
mod error;
mod hand_off;
mod mending;
mod needs;
mod offline_summary;
mod pieces;
mod reading;
mod render;
mod search;
mod spacing;
mod subtask;
mod summariser;

pub use agent::{Agent, Caller, Event, Outgoing, Relay, Relayed, Session, Turn, put_aside};
pub use archive::Archive;
pub use cache::Cache;
pub use compare::{Compared, Comparison, Replayed};
pub use ctxmem_llm::Spending;
pub use ctxmem_memory::{self as memory, Search};
pub use engine::{Answer, Engine};
pub use error::Error;
pub use hand_off::HandOff;
pub use reading::{Portion, Reading, Reference};
pub use render::{Output, render};
pub use subtask::{Brief, Conclusion};
