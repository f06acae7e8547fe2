//! The input of a summary prompt.

use crate::Language;

/// How much detail a summary keeps.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Depth {
    /// Each point, in order: for the middle of a conversation.
    #[default]
    Points,
    /// Only outcomes: for its early part.
    Conclusions,
    /// Findings and failures: for the output of tools.
    ToolOutput,
}

/// What to summarise, and how briefly.
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct SummaryInput<'a> {
    pub(crate) source: &'a str,
    pub(crate) max_tokens: usize,
    pub(crate) previous: &'a str,
    pub(crate) query: &'a str,
    pub(crate) depth: Depth,
    pub(crate) language: Option<Language>,
}

impl<'a> SummaryInput<'a> {
    /// Asks for a summary of at most `max_tokens`. `source` has lines such as `[m12] user: …`.
    pub fn new(source: &'a str, max_tokens: usize) -> Self {
        Self {
            source,
            max_tokens,
            previous: "",
            query: "",
            depth: Depth::default(),
            language: None,
        }
    }

    /// The summary so far, which the new one takes in and replaces. Blank means none.
    pub fn previous(mut self, summary: &'a str) -> Self {
        self.previous = summary;
        self
    }

    /// The question that the summary should serve. Blank means none. It has an effect only where
    /// [`uses_query`](crate::SummaryPrompt::uses_query) is true.
    pub fn query(mut self, query: &'a str) -> Self {
        self.query = query;
        self
    }

    /// How much detail to keep; [`Depth::Points`] by default.
    pub fn depth(mut self, depth: Depth) -> Self {
        self.depth = depth;
        self
    }

    /// The conversation's language; by default, what [`Language::detect`] finds in the source.
    pub fn language(mut self, language: Language) -> Self {
        self.language = Some(language);
        self
    }
}
