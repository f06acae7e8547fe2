//! Tokenizers, the cost of a chat request, and dividing a token budget.
//!
//! A [`Tokenizer`] counts and cuts text, a [`Counter`] prices messages, images and tools, and a
//! [`Budget`] says how large a prompt may be. The vocabularies are part of the binary: nothing is
//! downloaded or loaded.
//!
//! ```
//! use ctxmem_budget::{Budget, Counter, Reserve};
//! use ctxmem_message::Message;
//!
//! let counter = Counter::for_model("gpt-4o");
//! let chat = [Message::system("Be brief."), Message::user("What is a token?")];
//! assert_eq!(counter.request(&chat, &[]), 19);
//!
//! let budget = Budget::from_window(8_000, Reserve::default())?;
//! assert_eq!(budget.tokens(), 7_040);
//!
//! let log = "error: the disk is full\n".repeat(10_000);
//! assert_eq!(counter.tokenizer().head(&log, 6), "error: the disk is full");
//!
//! // Claude has no public tokenizer, so its counts are estimates with a margin.
//! assert!(Counter::for_model("claude-sonnet-4-5").tokenizer().margin().is_some());
//! # Ok::<(), ctxmem_budget::Error>(())
//! ```
//!
//! The `huggingface` feature adds `Tokenizer::from_json`, which reads a `tokenizer.json`.

mod bill;
mod bpe;
mod breakdown;
mod budget;
mod cost;
mod counter;
mod cut;
mod error;
#[cfg(feature = "huggingface")]
mod huggingface;
mod images;
mod models;
mod opaque;
mod prices;
mod shares;
mod tokenizer;
mod tools;

pub use bill::Bill;
pub use breakdown::{Breakdown, Share};
pub use budget::{Budget, Reserve};
pub use cost::Cost;
pub use counter::Counter;
pub use error::{Error, Result};
pub use prices::{Price, Prices};
pub use shares::fair_shares;
pub use tokenizer::Tokenizer;
