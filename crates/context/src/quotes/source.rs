//! Where quotes come from: the conversation's own history, or the user's other conversations.

use std::ops::Range;

use ctxmem_message::{LocalTime, Message};
use ctxmem_recall::Hit;

use crate::types::handle::Handle;
use crate::types::receipt::Quote;

/// A part of a message that is to be quoted.
#[derive(Clone)]
pub(crate) struct Passage {
    pub turn: usize,
    pub span: Range<usize>,
    pub score: f32,
    pub why: String,
}

impl Passage {
    pub(super) fn of(hit: &Hit, why: &str) -> Self {
        Self {
            turn: hit.turn,
            span: hit.span.clone(),
            score: hit.score,
            why: why.into(),
        }
    }

    /// Another passage that is quoted for this one's sake, and so has its score.
    pub(super) fn beside(&self, turn: usize, span: Range<usize>, why: &str) -> Self {
        Self {
            turn,
            span,
            score: self.score,
            why: why.into(),
        }
    }

    /// Whether it shares a byte with this `span` of the same message.
    pub(super) fn overlaps(&self, span: &Range<usize>) -> bool {
        self.span.start < span.end && span.start < self.span.end
    }
}

/// One turn of a [`Source`].
#[derive(Clone, Copy)]
pub(crate) struct Said<'a> {
    pub message: &'a Message,
    /// The text that hits point into.
    pub text: &'a str,
    pub time: Option<LocalTime>,
}

/// Numbered turns in the order they were said. Consecutive numbers are neighbours.
pub(crate) trait Source {
    fn said(&self, turn: usize) -> Option<Said<'_>>;

    /// The text at `span`, unless it is in the context already or may not be quoted.
    fn quotable(&self, turn: usize, span: &Range<usize>) -> Option<&str>;

    /// What stands before a quote of this turn, such as `user:`.
    fn label(&self, turn: usize) -> String;

    /// Whether the passage may be quoted, and would add something to the context.
    fn is_new(&self, turn: usize, span: &Range<usize>) -> bool {
        self.quotable(turn, span).is_some()
    }

    /// Whether the turn came before the message that the quotes are for.
    fn is_earlier(&self, _turn: usize) -> bool {
        true
    }

    fn text(&self, turn: usize, span: &Range<usize>) -> &str {
        let text = self.said(turn).and_then(|said| said.text.get(span.clone()));
        text.unwrap_or_default()
    }

    /// The passage as a receipt lists it.
    fn quote(&self, passage: &Passage, handle: Handle) -> Quote {
        Quote {
            handle,
            bytes: passage.span.clone(),
            text: self.text(passage.turn, &passage.span).to_owned(),
            score: passage.score,
            why: passage.why.clone(),
        }
    }

    fn time(&self, turn: usize) -> Option<LocalTime> {
        self.said(turn)?.time
    }
}
