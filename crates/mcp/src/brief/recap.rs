//! What one stored session was asked, how it ended and what it ran.

use std::path::PathBuf;

use ctxmem_context::Handle;
use ctxmem_extract::work::{CheckKind, Verdict};
use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

/// Change it with the shape or the meaning of a [`Recap`].
pub(super) const CACHE_KEY: &str = concat!("recap 1 of ", env!("CARGO_PKG_VERSION"));

#[derive(Serialize, Deserialize)]
pub(super) struct Recap {
    /// The conversation's name, which may have changed since this was cached.
    #[serde(skip)]
    pub name: String,
    /// Its last message.
    pub end: Handle,
    pub ended: Timestamp,
    pub day: Date,
    pub requests: usize,
    pub first: Quote,
    /// Where the last request is too short to say much, the last longer one.
    pub later: Option<Quote>,
    /// The question or the list that a short last request answers.
    pub offer: Option<Quote>,
    pub last: Option<Quote>,
    /// The assistant's last words after the last request.
    pub answer: Option<Quote>,
    pub is_answered: bool,
    pub branch: Option<String>,
    /// The hash of its last commit.
    pub commit: Option<String>,
    /// Newest first, and those outside the working tree last.
    pub changed: Vec<String>,
    /// The checks that failed, with no later one of their kind that passed.
    pub failing: Vec<String>,
    pub tasks: Option<TaskList>,
    pub commands: Vec<Ran>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Quote {
    pub handle: Handle,
    /// Shortened, and in quotation marks.
    pub text: String,
    /// Whether it is a request so long that a program is likely to have written much of it.
    pub may_be_pasted: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct TaskList {
    pub open: Vec<String>,
    pub done: Vec<String>,
    /// The call that last changed it, with its result.
    pub handle: Handle,
    /// The requests since then. Agents often leave a list behind without ticking it off.
    pub later_requests: usize,
}

/// A test, lint or build command, over all its runs in a session.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Ran {
    pub text: String,
    /// From the top of the working tree. Absolute if it is outside.
    pub folder: PathBuf,
    pub kind: CheckKind,
    pub is_whole: bool,
    pub has_worked: bool,
    pub last: Verdict,
}
