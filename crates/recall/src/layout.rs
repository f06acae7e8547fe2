//! The shape of a conversation: its sittings, turns and passages, without their words.

use std::ops::Range;

use jiff::SignedDuration;

use crate::Source;
use crate::style::Style;
use crate::turn::Moment;

/// A longer silence ends a sitting.
const PAUSE: SignedDuration = SignedDuration::from_mins(30);
/// When this many turns share one time, that time stamps their sitting and not each message.
const SHARED_STAMP: usize = 4;
const FULLY_LIFTED_PASSAGES: f32 = 10.0;
const LONGEST_TIMED_SITTING: usize = 60;
const LONGEST_UNTIMED_SITTING: usize = 12;

#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    pub(crate) passages: Vec<PassageFacts>,
    pub(crate) turns: Vec<TurnFacts>,
    pub(crate) sittings: Vec<Sitting>,
    /// The number of terms in all passages.
    pub(crate) terms: usize,
    pub(crate) newest: Option<Moment>,
    /// For IDF, it counts as having at least this many turns. Among three turns on one subject,
    /// that subject's words would otherwise seem too common to matter.
    pub(crate) min_turns: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct PassageFacts {
    pub(crate) turn: usize,
    pub(crate) span: Range<usize>,
    pub(crate) terms: usize,
    pub(crate) style: Style,
}

#[derive(Clone, Debug)]
pub(crate) struct TurnFacts {
    pub(crate) source: Source,
    pub(crate) speaker: Option<usize>,
    pub(crate) at: Option<Moment>,
    pub(crate) sitting: usize,
    pub(crate) terms: usize,
    pub(crate) passages: usize,
    /// Its last passage holds a question.
    pub(crate) asks: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Sitting {
    pub(crate) first_turn: usize,
    pub(crate) terms: usize,
}

impl TurnFacts {
    /// How much of a lift to the whole turn each passage gets. A very long turn, such as a log,
    /// would otherwise fill the room with passages that match nothing.
    pub(crate) fn share_of_lift(&self) -> f32 {
        (FULLY_LIFTED_PASSAGES / self.passages as f32)
            .min(1.0)
            .sqrt()
    }

    /// Whether it is a short reply by a model. That states something, where a long one holds
    /// something on almost any subject.
    pub(crate) fn is_remark(&self) -> bool {
        self.source == Source::Assistant && self.passages == 1 && !self.is_from_person()
    }

    /// Whether a person said it. An assistant with a name is taken for the other side of a talk.
    pub(crate) fn is_from_person(&self) -> bool {
        self.source == Source::User || self.speaker.is_some()
    }
}

impl Layout {
    pub(crate) fn start_turn(
        &mut self,
        source: Source,
        speaker: Option<usize>,
        at: Option<Moment>,
        follows_gap: bool,
    ) {
        if follows_gap || !self.continues_sitting(source, speaker, at) {
            self.sittings.push(Sitting {
                first_turn: self.turns.len(),
                terms: 0,
            });
        }
        self.newest = self.newest.max(at);
        let sitting = self.sittings.len() - 1;
        self.turns.push(TurnFacts {
            source,
            speaker,
            at,
            sitting,
            terms: 0,
            passages: 0,
            asks: false,
        });
    }

    /// The number of passages in the turns before `turn`.
    pub(crate) fn passages_before(&self, turn: usize) -> usize {
        self.passages.partition_point(|passage| passage.turn < turn)
    }

    /// The number of the first passage that ends after byte `at` of `turn`.
    pub(crate) fn passage_at(&self, turn: usize, at: usize) -> usize {
        (self.passages).partition_point(|passage| (passage.turn, passage.span.end) <= (turn, at))
    }

    /// Adds a passage to the newest turn.
    pub(crate) fn add_passage(&mut self, span: Range<usize>, terms: usize, style: Style) {
        let (Some(turn), Some(sitting)) = (self.turns.last_mut(), self.sittings.last_mut()) else {
            return;
        };
        turn.terms += terms;
        turn.passages += 1;
        turn.asks = style.asks;
        sitting.terms += terms;
        self.terms += terms;
        let turn = self.turns.len() - 1;
        self.passages.push(PassageFacts {
            turn,
            span,
            terms,
            style,
        });
    }

    fn continues_sitting(
        &self,
        source: Source,
        speaker: Option<usize>,
        at: Option<Moment>,
    ) -> bool {
        let Some(sitting) = self.sittings.last() else {
            return false;
        };
        let turns = &self.turns[sitting.first_turn..];
        let mut times = turns.iter().rev().filter_map(|turn| Some(turn.at?.time));
        if let (Some(at), Some(last)) = (at, times.next()) {
            let was_stamped = turns.len() >= SHARED_STAMP && times.all(|time| time == last);
            let pause = if was_stamped {
                SignedDuration::ZERO
            } else {
                PAUSE
            };
            return at.time.duration_since(last).abs() <= pause
                && turns.len() < LONGEST_TIMED_SITTING;
        }
        // A user's messages that nobody answers read as separate notes.
        let is_note = |last: &TurnFacts| last.source == Source::User && last.speaker == speaker;
        match source {
            Source::User => {
                turns.len() < LONGEST_UNTIMED_SITTING && !turns.last().is_some_and(is_note)
            }
            Source::Assistant | Source::Tool => turns.len() < LONGEST_TIMED_SITTING,
        }
    }
}
