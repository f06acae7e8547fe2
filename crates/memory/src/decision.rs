//! What became of something that might have been remembered.

use std::fmt;

use ctxmem_store::{Memory, MemoryId};
use serde::Serialize;

/// What was done with a candidate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    /// It is a new memory.
    Add,
    /// A memory already said it.
    Merge,
    /// It is a new memory, and others are history now.
    Supersede,
    /// Nothing was stored.
    Ignore,
    /// The user asked to have it forgotten, and it is.
    Forget,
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
    /// The memory that holds it now, unless it was ignored or forgotten.
    pub memory: Option<Memory>,
    /// The memories that it superseded, or that were forgotten.
    pub replaced: Vec<MemoryId>,
    /// The memories that were deleted to make room.
    pub evicted: Vec<MemoryId>,
    /// The memories that match what the user seems to want forgotten. They are still there, for
    /// the app to offer.
    pub may_forget: Vec<Memory>,
    /// Whether the scorer decided because the model gave no usable reply.
    #[serde(skip)]
    pub fell_back: bool,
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
            may_forget: Vec::new(),
            fell_back: false,
        }
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.verdict)?;
        if let Some(memory) = &self.memory {
            write!(f, " {}", memory.id)?;
        }
        let (candidate, why) = (printable(&self.candidate), printable(&self.why));
        write!(f, ": {candidate} ({why}")?;
        let matching = Vec::from_iter(self.may_forget.iter().map(|memory| memory.id));
        let replaces = match self.verdict {
            Verdict::Forget => "deletes",
            _ => "replaces",
        };
        for (what, ids) in [
            (replaces, &self.replaced),
            ("evicts", &self.evicted),
            ("may mean", &matching),
        ] {
            if !ids.is_empty() {
                let ids: Vec<String> = ids.iter().map(ToString::to_string).collect();
                write!(f, "; {what} {}", ids.join(", "))?;
            }
        }
        f.write_str(")")
    }
}

/// Without line breaks, or control characters that a terminal would obey.
fn printable(text: &str) -> String {
    ctxmem_text::one_line(&text.replace(char::is_control, " "))
}
