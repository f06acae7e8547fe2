#![doc = include_str!("../README.md")]

mod agent;
mod archive;
mod cache;
mod compare;
mod engine;
mod error;
mod hand_off;
mod lease;
mod log;
mod needs;
pub mod options;
mod reading;
mod render;
mod repair;
mod savings;
mod search;
mod sent;
mod subtask;
mod summariser;
pub mod tools;

pub use agent::{Agent, Event, ExternalSession, Session, Turn, put_aside};
pub use archive::Archive;
pub use cache::Cache;
pub use compare::{Compared, Comparison, Replayed};
pub use ctxmem_llm::Spending;
pub use ctxmem_memory::{self as memory, Search};
pub use engine::{Answer, Engine, refit_budget};
pub use error::Error;
pub use hand_off::HandOff;
pub use lease::with_lease;
pub use reading::{Portion, Reading, Reference};
pub use render::{Output, render, render_messages};
pub use savings::{DaySavings, ProjectSavings, Savings, SavingsReport};
pub use sent::{SentContext, SentMessages};
pub use subtask::{Brief, Conclusion};
