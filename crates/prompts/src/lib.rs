#![doc = include_str!("../README.md")]

mod builtin;
mod error;
mod frame;
mod input;
mod language;
mod learning;
mod pattern;
mod prompt;
mod reply;
mod subtask;
mod summary;
mod template;

pub use error::{Error, Result};
pub use input::{Depth, SummaryInput};
pub use language::Language;
pub use learning::{LearningLine, Proposal, Unreadable, learning_prompt, parse_learning};
pub use prompt::Prompt;
pub use reply::{Rejection, parse_summary};
pub use subtask::SubtaskPrompt;
pub use summary::{Limits, SummaryPrompt};
