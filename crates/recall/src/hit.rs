//! What a search gives back.

use std::cmp::Ordering;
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
        other
            .score
            .total_cmp(&self.score)
            .then(other.turn.cmp(&self.turn))
            .then(self.span.start.cmp(&other.span.start))
            .then(self.span.end.cmp(&other.span.end))
    }
}

/// Why a passage was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// It shares words with the query.
    #[strum(to_string = "matched words")]
    Words,
    /// It was scored outside this crate.
    #[strum(to_string = "similar meaning")]
    Similar,
    /// It stands next to a match.
    #[strum(to_string = "next to a match")]
    Neighbour,
    /// It was said in the same session as a match.
    #[serde(rename = "sitting")]
    #[strum(to_string = "same session as a match")]
    Session,
    /// It was said in a period that the query names.
    #[strum(to_string = "date in the query")]
    Date,
    /// It states a preference, and the query asks for advice.
    #[strum(to_string = "stated preference")]
    Preference,
    /// The query names its speaker.
    #[strum(to_string = "speaker in the query")]
    Speaker,
    /// Nothing ties it to the query, but a person said it and it may fill spare room.
    #[strum(to_string = "background")]
    Background,
}
