//! Drives ctxmem's context strategies with a model: it writes the summaries that a fit needs, and
//! sends the fitted context.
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

mod breaker;
mod compare;
mod engine;
mod error;
pub mod memory;
mod offline_summary;
mod pieces;
mod render;
mod search;
mod summariser;

pub use compare::{Arm, Comparison};
pub use engine::{Answer, Engine};
pub use error::Error;
pub use render::{Output, render};
pub use search::Search;
pub use summariser::Spending;
