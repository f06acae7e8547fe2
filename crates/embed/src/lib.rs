#![doc = include_str!("../README.md")]

mod cached;
mod embedder;
mod error;
mod hub;
#[cfg_attr(not(feature = "local"), path = "no_local.rs")]
mod local;
mod remote;
mod reranker;
mod source;
#[cfg(feature = "testing")]
pub mod testing;

pub use embedder::Embedder;
pub use error::{Error, Result};
pub use hub::{Hub, Progress};
pub use reranker::Reranker;
pub use source::ModelSource;
