//! A research task: trails of pages, each of which names the next, and figures to bring back.

use serde::Serialize;
use serde_json::Value;

/// The name of the one tool.
pub const SEARCH_TOOL: &str = "search";
/// How many searches of one round are answered.
pub const CALLS_PER_ROUND: usize = 4;

/// An archive, and what the user's last message wants from it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Research {
    /// The definition of the one tool.
    pub tool: Value,
    /// What can be searched.
    pub pages: Vec<Page>,
    /// What the answer must give.
    pub wanted: Vec<Wanted>,
    /// The most calls of the model, the answer's included.
    pub rounds: usize,
}

/// One page of the archive.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Page {
    /// The id to cite it by.
    pub source: String,
    /// The name to search for.
    pub title: String,
    /// Its first line is the source id and the title.
    pub text: String,
}

/// A figure that the answer must give.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Wanted {
    /// The titles that lead to it, from one that the user names to the one that it is about.
    pub trail: Vec<String>,
    /// The figure.
    pub value: String,
    /// The figures beside it: a mistaken one, and those of a namesake.
    pub lookalikes: Vec<String>,
}

impl Wanted {
    /// The title of the page that holds it.
    pub fn subject(&self) -> &str {
        self.trail.last().map_or("", String::as_str)
    }
}
