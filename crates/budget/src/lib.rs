#![doc = include_str!("../README.md")]

mod bill;
mod bpe;
mod breakdown;
mod budget;
mod cost;
mod count_cache;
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
mod usage;

pub use bill::Bill;
pub use breakdown::{Breakdown, Share};
pub use budget::{Budget, Reserve};
pub use cost::Cost;
pub use counter::Counter;
pub use error::{Error, Result};
pub use models::context_window;
pub use prices::{Price, Prices};
pub use shares::fair_shares;
pub use tokenizer::Tokenizer;
pub use usage::BilledTokens;
