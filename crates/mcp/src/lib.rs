#![doc = include_str!("../README.md")]

mod arguments;
mod briefing;
mod error;
mod hook;
mod server;
pub mod setup;
mod tools;
mod workspace;

pub use error::Error;
pub use hook::Hook;
pub use workspace::Workspace;
