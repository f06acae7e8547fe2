//! What goes into an index.

use jiff::Timestamp;

/// Who produced a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// The person.
    User,
    /// The model, or the other person in a talk between two.
    Assistant,
    /// The result of a tool call.
    Tool,
}

/// One message, as an [`Index`](crate::Index) takes it.
#[derive(Clone, Copy, Debug)]
pub struct Turn<'a> {
    pub(crate) text: &'a str,
    pub(crate) source: Source,
    pub(crate) speaker: Option<&'a str>,
    pub(crate) at: Option<Timestamp>,
}

impl<'a> Turn<'a> {
    /// A turn with no speaker's name and no time.
    pub fn new(text: &'a str, source: Source) -> Self {
        Self {
            text,
            source,
            speaker: None,
            at: None,
        }
    }

    /// Names the speaker, so that a query which names them lifts this turn.
    #[must_use]
    pub fn speaker(mut self, name: &'a str) -> Self {
        self.speaker = Some(name);
        self
    }

    /// Says when the turn was said. Times mark sittings, and let a query name a period.
    #[must_use]
    pub fn at(mut self, time: Timestamp) -> Self {
        self.at = Some(time);
        self
    }

    /// A tool's name is an ordinary word, such as "search", and names nobody.
    pub(crate) fn speaker_name(&self) -> Option<&'a str> {
        self.speaker
            .filter(|name| !name.is_empty() && self.source != Source::Tool)
    }
}
