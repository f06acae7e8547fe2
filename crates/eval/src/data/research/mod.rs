//! A research task: trails of pages, each of which names the next, and figures to bring back.

mod writing;

use serde::Serialize;
use serde_json::Value;

pub(crate) use self::writing::generate;

pub(crate) const SEARCH_TOOL: &str = "search";
/// The searches of one round that are answered.
pub(crate) const CALLS_IN_A_ROUND: usize = 4;

/// An archive, and what the user's last message wants from it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Research {
    /// The definition of the one tool.
    pub tool: Value,
    pub pages: Vec<Page>,
    pub wanted: Vec<Wanted>,
    /// The most calls of the model, the answer's included.
    pub rounds: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Page {
    pub source: String,
    pub title: String,
    /// Its first line is the source id and the title.
    pub text: String,
}

/// A figure that the answer must give.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Wanted {
    /// The titles that lead to it, from one that the user names to the one that it is about.
    pub trail: Vec<String>,
    pub value: String,
    /// The figures beside it: a mistaken one, and those of a namesake.
    pub lookalikes: Vec<String>,
}

impl Wanted {
    pub(crate) fn subject(&self) -> &str {
        self.trail.last().map_or("", String::as_str)
    }
}
