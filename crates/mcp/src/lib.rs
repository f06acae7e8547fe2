#![doc = include_str!("../README.md")]

mod arguments;
mod brief;
mod client_log;
mod error;
mod history;
mod hook;
mod lasting;
mod memories;
mod project;
mod quote;
mod server;
pub mod setup;
mod states;
mod view;
mod workspace;

pub use error::Error;
pub use hook::Hook;
pub use project::project_of;
pub use workspace::Workspace;
