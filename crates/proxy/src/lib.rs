#![doc = include_str!("../README.md")]

mod error;
mod exchange;
mod forward;
mod headers;
mod log;
mod options;
mod relay;
mod reply;
mod splice;
pub mod sse;
mod streaming;
mod upstream;

pub use ctxmem_engine::{Savings, SavingsReport};
pub use error::Error;
pub use exchange::{Host, Occurrence};
pub use forward::{dialect_of, exchange};
pub use headers::{KEY_HEADER, USER_HEADER};
pub use log::{RUN_HEADER, RequestLog};
pub use options::Options;
pub use relay::{Caller, Outgoing, Relay, Relayed};
pub use upstream::{Body, Upstream};
