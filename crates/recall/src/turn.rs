//! What goes into an index.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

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

/// When a turn was said, and on which clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment {
    pub(crate) time: Timestamp,
    pub(crate) offset: Offset,
}

impl Moment {
    pub(crate) fn day(self) -> Date {
        self.offset.to_datetime(self.time).date()
    }
}

/// One message, as an [`Index`](crate::Index) takes it.
#[derive(Clone, Copy, Debug)]
pub struct Turn<'a> {
    pub(crate) text: &'a str,
    pub(crate) source: Source,
    pub(crate) speaker: Option<&'a str>,
    pub(crate) at: Option<Timestamp>,
    pub(crate) offset: Offset,
}

impl<'a> Turn<'a> {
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

    /// Says when the turn was said. Times mark sittings, and let a query name a period.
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

    pub(crate) fn moment(&self) -> Option<Moment> {
        self.at.map(|time| Moment {
            time,
            offset: self.offset,
        })
    }

    /// A tool's name is an ordinary word, such as "search", and names nobody.
    pub(crate) fn speaker_name(&self) -> Option<&'a str> {
        self.speaker
            .filter(|name| !name.is_empty() && self.source != Source::Tool)
    }
}
