#![doc = include_str!("../README.md")]

mod arguments;
mod claude;
mod codex;
mod environment;
mod error;
mod process;
mod proxy;
mod wrap;

pub use arguments::own_flags_first;
pub use ctxmem_mcp::setup::Client;
pub use error::Error;
pub use wrap::{Outcome, Wrap};
