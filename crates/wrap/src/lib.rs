#![doc = include_str!("../README.md")]

mod arguments;
mod claude;
mod client;
mod codex;
mod environment;
mod error;
mod process;
mod proxy;
mod wrap;

pub use arguments::own_flags_first;
pub use client::Client;
pub use error::Error;
pub use wrap::{Outcome, Wrap};
