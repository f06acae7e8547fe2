//! What a search gives back.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Range;

use serde::Serialize;

/// A passage worth quoting.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The turn's number, from 0 in the order of pushing.
    pub turn: usize,
    /// The passage, in bytes of that turn's text. It starts and ends where sentences do, unless
    /// one sentence is too long for a passage.
    pub span: Range<usize>,
    /// Higher is better. Scores compare only within one list.
    pub score: f32,
    /// What gave most of the score.
    pub reason: Reason,
    /// The turn and span of later statements on the same subject, oldest first. Only a search
    /// [`for_quoting`](crate::Query::for_quoting) gives any.
    pub later: Vec<(usize, Range<usize>)>,
}

impl Hit {
    /// A hit found by other means, such as embeddings. Its reason is [`Reason::Similar`].
    pub fn new(turn: usize, span: Range<usize>, score: f32) -> Self {
        Self {
            turn,
            span,
            score,
            reason: Reason::Similar,
            later: Vec::new(),
        }
    }

    /// Best first. Among equals, the newer turn and then the earlier passage.
    pub(crate) fn by_rank(&self, other: &Self) -> Ordering {
        (other.score.total_cmp(&self.score))
            .then(other.turn.cmp(&self.turn))
            .then(self.span.start.cmp(&other.span.start))
            .then(self.span.end.cmp(&other.span.end))
    }
}

/// Why a passage was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// It shares words with the query.
    Words,
    /// It was scored outside this crate.
    Similar,
    /// It stands next to a match.
    Neighbour,
    /// It was said in the same sitting as a match.
    Sitting,
    /// It was said in a period that the query names.
    Date,
    /// It states a preference, and the query asks for advice.
    Preference,
    /// The query names its speaker.
    Speaker,
    /// Nothing ties it to the query, but a person said it and it may fill spare room.
    Background,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Words => "matched words",
            Self::Similar => "similar meaning",
            Self::Neighbour => "next to a match",
            Self::Sitting => "same sitting as a match",
            Self::Date => "date in the query",
            Self::Preference => "stated preference",
            Self::Speaker => "speaker in the query",
            Self::Background => "background",
        })
    }
}
