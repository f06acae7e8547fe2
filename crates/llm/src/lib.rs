#![doc = include_str!("../README.md")]

mod breaker;
mod client;
mod config;
mod error;
#[cfg(feature = "mock")]
pub mod mock;
mod offline;
mod remote;
mod reply;
mod request;
pub mod wire;

pub use breaker::Breaker;
pub use client::Client;
pub use config::Config;
pub use error::{Error, Result};
pub use offline::quotes_offline_answer;
pub use reply::{Finish, Reply, Spending, Usage};
pub use request::Request;
