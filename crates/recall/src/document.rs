//! What goes into an index.

use ctxmem_message::LocalTime;
use jiff::Timestamp;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

/// Who produced a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Source {
    /// The person.
    User,
    /// The model, or the other person in a talk between two.
    Assistant,
    /// The result of a tool call.
    Tool,
}

/// The text of one turn, with its speaker and time, as an [`Index`](crate::Index) takes it.
#[derive(Clone, Copy, Debug)]
pub struct Document<'a> {
    pub(crate) text: &'a str,
    pub(crate) source: Source,
    pub(crate) speaker: Option<&'a str>,
    pub(crate) at: Option<Timestamp>,
    pub(crate) offset: Offset,
}

impl<'a> Document<'a> {
    /// A turn with no speaker's name and no time.
    pub fn new(text: &'a str, source: Source) -> Self {
        Self {
            text,
            source,
            speaker: None,
            at: None,
            offset: Offset::UTC,
        }
    }

    /// Names the speaker, so that a query which names them lifts this turn.
    #[must_use]
    pub fn speaker(mut self, name: &'a str) -> Self {
        self.speaker = Some(name);
        self
    }

    /// Says when the turn was said. Times mark sessions, and let a query name a period.
    #[must_use]
    pub fn at(mut self, time: Timestamp) -> Self {
        self.at = Some(time);
        self
    }

    /// Gives the speaker's UTC offset, which decides the day that the turn is from.
    #[must_use]
    pub fn offset(mut self, offset: Offset) -> Self {
        self.offset = offset;
        self
    }

    pub(crate) fn local_time(&self) -> Option<LocalTime> {
        self.at.map(|time| LocalTime::new(time, self.offset))
    }

    /// A tool's name is an ordinary word, such as "search", and names nobody.
    pub(crate) fn speaker_name(&self) -> Option<&'a str> {
        self.speaker
            .filter(|name| !name.is_empty() && self.source != Source::Tool)
    }
}
