//! What is asked of an index.

use jiff::Timestamp;

/// A search. Its text is plain text: no character or word is an operator.
#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    pub(crate) text: &'a str,
    pub(crate) context: &'a str,
    pub(crate) now: Option<Timestamp>,
    pub(crate) before: usize,
    pub(crate) limit: usize,
}

impl<'a> Query<'a> {
    /// A search of all turns, for at most 1,000 hits.
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            context: "",
            now: None,
            before: usize::MAX,
            limit: 1000,
        }
    }

    /// Adds text that led up to the query, such as the previous exchange. The less the query
    /// says by itself, the more this counts.
    #[must_use]
    pub fn context(mut self, text: &'a str) -> Self {
        self.context = text;
        self
    }

    /// Sets the time that "yesterday" or "上周" count from. The default is the newest turn's.
    #[must_use]
    pub fn now(mut self, time: Timestamp) -> Self {
        self.now = Some(time);
        self
    }

    /// Gives hits only in turns before `turn`. Later turns still lift their neighbours.
    #[must_use]
    pub fn before(mut self, turn: usize) -> Self {
        self.before = turn;
        self
    }

    /// Gives at most `hits` hits.
    #[must_use]
    pub fn limit(mut self, hits: usize) -> Self {
        self.limit = hits;
        self
    }
}
