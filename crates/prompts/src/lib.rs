//! The prompts that ctxmem sends to a model, and the parsing of its replies.
//!
//! Prompts are Markdown templates, embedded at build time in English and Chinese. This crate only
//! turns text into text: the caller sends the [`Prompt`] and hands the reply to [`parse_summary`].
//!
//! ```
//! use ctxmem_prompts::{Rejection, SummaryInput, SummaryPrompt, parse_summary};
//!
//! let source = "[m1] user: Ship it on Friday, and do not touch the billing tables.";
//! let prompt = SummaryPrompt::builtin("cited")?.render(&SummaryInput::new(source, 200))?;
//! assert!(prompt.user.contains(source));
//!
//! let reply = "Here is the summary:\n## Constraints\n- Leave the billing tables alone [m1]";
//! assert_eq!(parse_summary(reply)?, ["Constraints: Leave the billing tables alone [m1]"]);
//! assert_eq!(parse_summary("Sorry, I can't help with that."), Err(Rejection::Refusal));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod builtin;
mod error;
mod frame;
mod input;
mod language;
mod learning;
mod pattern;
mod reply;
mod subtask;
mod summary;
mod template;

pub use error::{Error, Result};
pub use input::{Depth, SummaryInput};
pub use language::Language;
pub use learning::{LearningLine, Proposal, Unreadable, learning_prompt, parse_learning};
pub use reply::{Rejection, parse_summary};
pub use subtask::SubtaskPrompt;
pub use summary::{Limits, Prompt, SummaryPrompt};
