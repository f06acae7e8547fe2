//! The shape of a conversation: its sessions, turns and passages, without their words.

use std::ops::Range;

use ctxmem_message::LocalTime;
use jiff::SignedDuration;

use crate::Source;
use crate::novelty::Novelty;
use crate::style::Style;

/// A longer silence ends a session.
const SESSION_GAP: SignedDuration = SignedDuration::from_mins(30);
/// See [`TurnInfo::boost_share`].
const MAX_FULLY_BOOSTED_PASSAGES: f32 = 10.0;
/// A session with no pause is still cut, or a match would boost a whole day of work.
const MAX_TIMED_SESSION_TURNS: usize = 60;
/// Without timestamps, this many turns are taken to be on one subject.
const MAX_UNTIMED_SESSION_TURNS: usize = 12;

#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    pub(crate) passages: Vec<PassageInfo>,
    pub(crate) turns: Vec<TurnInfo>,
    pub(crate) sessions: Vec<Session>,
    /// The number of terms in all passages.
    pub(crate) terms: usize,
    pub(crate) newest: Option<LocalTime>,
    /// For IDF, the conversation counts as having at least this many turns. Among three turns on one
    /// subject, that subject's words would otherwise seem too common to matter.
    pub(crate) min_turns: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct PassageInfo {
    pub(crate) turn: usize,
    pub(crate) span: Range<usize>,
    pub(crate) terms: usize,
    pub(crate) style: Style,
    /// Zero unless a person said it.
    pub(crate) novelty: Novelty,
}

#[derive(Clone, Debug)]
pub(crate) struct TurnInfo {
    pub(crate) source: Source,
    pub(crate) speaker: Option<usize>,
    pub(crate) at: Option<LocalTime>,
    pub(crate) session: usize,
    pub(crate) terms: usize,
    pub(crate) passages: usize,
    /// Its last passage holds a question.
    pub(crate) asks: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Session {
    pub(crate) first_turn: usize,
    pub(crate) terms: usize,
}

impl TurnInfo {
    /// The part of a boost to the whole turn that each of its passages gets. A very long turn, such
    /// as a log, would otherwise fill the room with passages that match nothing.
    pub(crate) fn boost_share(&self) -> f32 {
        (MAX_FULLY_BOOSTED_PASSAGES / self.passages as f32)
            .min(1.0)
            .sqrt()
    }

    /// Whether it is a one-passage reply by a model. Such a reply is about one thing, whereas a long
    /// answer matches almost any query.
    pub(crate) fn is_short_reply(&self) -> bool {
        self.source == Source::Assistant && self.passages == 1 && !self.is_from_person()
    }

    /// Whether it is a model's answer of several passages.
    pub(crate) fn is_long_answer(&self) -> bool {
        self.source == Source::Assistant && self.passages > 1 && !self.is_from_person()
    }

    /// Whether a person said it. A named assistant is taken to be a second person.
    pub(crate) fn is_from_person(&self) -> bool {
        self.source == Source::User || self.speaker.is_some()
    }
}

impl Layout {
    pub(crate) fn start_turn(
        &mut self,
        source: Source,
        speaker: Option<usize>,
        at: Option<LocalTime>,
        follows_gap: bool,
    ) {
        if follows_gap || !self.continues_session(source, speaker, at) {
            self.sessions.push(Session {
                first_turn: self.turns.len(),
                terms: 0,
            });
        }
        let times = self.newest.into_iter().chain(at);
        self.newest = times.max_by_key(|at| (at.timestamp(), at.offset()));
        let session = self.sessions.len() - 1;
        self.turns.push(TurnInfo {
            source,
            speaker,
            at,
            session,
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
        self.passages
            .partition_point(|passage| (passage.turn, passage.span.end) <= (turn, at))
    }

    /// Adds a passage to the newest turn.
    pub(crate) fn add_passage(&mut self, span: Range<usize>, terms: usize, style: Style) {
        let (Some(turn), Some(session)) = (self.turns.last_mut(), self.sessions.last_mut()) else {
            return;
        };
        turn.terms += terms;
        turn.passages += 1;
        turn.asks = style.asks;
        session.terms += terms;
        self.terms += terms;
        let turn = self.turns.len() - 1;
        self.passages.push(PassageInfo {
            turn,
            span,
            terms,
            style,
            novelty: Novelty::default(),
        });
    }

    fn continues_session(
        &self,
        source: Source,
        speaker: Option<usize>,
        at: Option<LocalTime>,
    ) -> bool {
        let Some(session) = self.sessions.last() else {
            return false;
        };
        let turns = &self.turns[session.first_turn..];
        if let (Some(at), Some(last)) = (at, turns.iter().rev().find_map(|turn| turn.at)) {
            let gap = at.timestamp().duration_since(last.timestamp()).abs();
            return gap <= SESSION_GAP && turns.len() < MAX_TIMED_SESSION_TURNS;
        }
        // A user's messages that nobody answers, such as a list of notes, are unrelated to each other.
        let is_note = |last: &TurnInfo| last.source == Source::User && last.speaker == speaker;
        match source {
            Source::User => {
                turns.len() < MAX_UNTIMED_SESSION_TURNS && !turns.last().is_some_and(is_note)
            }
            Source::Assistant | Source::Tool => turns.len() < MAX_TIMED_SESSION_TURNS,
        }
    }
}
