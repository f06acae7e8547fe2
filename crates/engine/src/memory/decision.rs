//! What became of something that might have been remembered.

use std::fmt;

use ctxmem_store::{Memory, MemoryId};
use serde::Serialize;

/// What was done with a candidate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It is a new memory.
    Add,
    /// A memory already said it.
    Merge,
    /// It is a new memory, and others are history now. With no memory, a statement was taken back.
    Supersede,
    /// Nothing was stored.
    Ignore,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Add => "add",
            Self::Merge => "merge",
            Self::Supersede => "supersede",
            Self::Ignore => "ignore",
        })
    }
}

/// A verdict on one candidate, with its reason. It displays as one line.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Decision {
    /// What was done.
    pub verdict: Verdict,
    /// What might have been remembered. A secret is not repeated.
    pub candidate: String,
    /// The reason, for people.
    pub why: String,
    /// The memory that holds it now, unless it was ignored or taken back.
    pub memory: Option<Memory>,
    /// The memories that it superseded.
    pub replaced: Vec<MemoryId>,
    /// The memories that were deleted to make room.
    pub evicted: Vec<MemoryId>,
}

impl Decision {
    pub(super) fn ignore(candidate: impl Into<String>, why: impl Into<String>) -> Self {
        Self {
            verdict: Verdict::Ignore,
            candidate: candidate.into(),
            why: why.into(),
            memory: None,
            replaced: Vec::new(),
            evicted: Vec::new(),
        }
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.verdict)?;
        if let Some(memory) = &self.memory {
            write!(f, " {}", memory.id)?;
        }
        write!(
            f,
            ": {} ({}",
            one_line(&self.candidate),
            one_line(&self.why)
        )?;
        for (what, ids) in [("replaces", &self.replaced), ("evicts", &self.evicted)] {
            if !ids.is_empty() {
                let ids: Vec<String> = ids.iter().map(ToString::to_string).collect();
                write!(f, "; {what} {}", ids.join(", "))?;
            }
        }
        f.write_str(")")
    }
}

/// Without line breaks, or control characters that a terminal would obey.
fn one_line(text: &str) -> String {
    crate::spacing::one_line(&text.replace(char::is_control, " "))
}
