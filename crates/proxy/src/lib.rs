#![doc = include_str!("../README.md")]

mod coding_agent;
mod early_error;
mod error;
mod exchange;
mod forward;
mod headers;
mod hosted;
mod log;
mod options;
mod own_fields;
mod path_options;
mod relay;
mod reply;
mod splice;
pub mod sse;
mod streaming;
mod upstream;

pub use error::Error;
pub use exchange::{Host, Occurrence};
pub use forward::{dialect_of, exchange};
pub use headers::{KEY_HEADER, USER_HEADER};
pub use log::{RUN_HEADER, RequestLog};
pub use options::Options;
pub use own_fields::without_own_fields;
pub use path_options::{lift_path_options, options_path};
pub use relay::{Caller, Outgoing, Relay, Relayed};
pub use upstream::{Body, Upstream};
