//! The shape of all that was put aside, in a bounded number of stretches.

use std::ops::Range;
use std::sync::Arc;

use ctxmem_message::{LocalTime, Role};
use serde::{Deserialize, Serialize};

use crate::history::History;
use crate::{Handle, frame};
use ctxmem_text::opening;

const MOST_STRETCHES: usize = 128;
const OPENING_BYTES: usize = 70;
/// How far into a stretch its opening words may be.
const OPENING_MESSAGES: usize = 8;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Stretch {
    first: Edge,
    last: Edge,
    /// The first thing that someone said in it, with who did.
    pub opening: Option<Arc<str>>,
    pub opens_turn: bool,
}

/// A message at one end of a stretch. The totals are those outside the stretch's start, and
/// inside its end.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Edge {
    index: usize,
    fingerprint: u128,
    time: Option<LocalTime>,
    talk: usize,
    given: usize,
}

impl Edge {
    fn new(history: &History, index: usize, totals_at: usize) -> Self {
        let totals = history.totals(totals_at);
        Self {
            index,
            fingerprint: history.fingerprint(index),
            time: history[index].time,
            talk: totals.talk,
            given: totals.given,
        }
    }
}

impl Stretch {
    /// Neighbouring stretches as one.
    pub(super) fn joined(stretches: &[Self]) -> Option<Self> {
        let first = stretches.first()?;
        let is_near = |next: &&Self| next.first.index < first.first.index + OPENING_MESSAGES;
        let mut near = stretches.iter().take_while(is_near);
        Some(Self {
            last: stretches.last()?.last,
            opening: near.find_map(|stretch| stretch.opening.clone()),
            ..first.clone()
        })
    }

    pub(super) fn messages(&self) -> Range<usize> {
        self.first.index..self.last.index + 1
    }

    pub(super) fn handle(&self) -> Handle {
        Handle::new(
            self.messages(),
            self.first.fingerprint,
            self.last.fingerprint,
        )
    }

    /// The running total of talk at its two ends.
    pub(super) fn talk(&self) -> Range<usize> {
        self.first.talk..self.last.talk
    }

    pub(super) fn given_tokens(&self) -> usize {
        self.last.given.saturating_sub(self.first.given)
    }

    pub(super) fn times(&self) -> Option<(LocalTime, LocalTime)> {
        self.first.time.zip(self.last.time)
    }
}

/// A fold over the messages. Its first stretch is one message alone, since that is often the
/// request, which stays in place.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Outline {
    pub stretches: Vec<Stretch>,
    /// The talk at which a stretch is full. It doubles whenever there are too many.
    full: usize,
}

impl Outline {
    /// Takes in messages that follow those taken in before.
    pub(super) fn absorb(&mut self, history: &History, messages: Range<usize>) {
        for index in messages {
            let row = &history[index];
            let opens_turn = row.turn == Some(index);
            let starts = match &self.stretches[..] {
                [] | [_] if row.always_stays() => continue,
                [] | [_] => true,
                [.., open] => {
                    let size = open.talk().len();
                    !row.always_stays()
                        && row.opener == index
                        && size >= if opens_turn { self.full } else { 2 * self.full }
                }
            };
            let last = Edge::new(history, index, index + 1);
            if starts {
                self.stretches.push(Stretch {
                    first: Edge::new(history, index, index),
                    last,
                    opening: None,
                    opens_turn,
                });
            }
            if let Some(open) = self.stretches.last_mut() {
                open.last = last;
                if open.opening.is_none() && open.messages().len() <= OPENING_MESSAGES {
                    open.opening = opening_of(history, index);
                }
            }
            if self.stretches.len() > MOST_STRETCHES {
                self.halve();
            }
        }
    }

    fn halve(&mut self) {
        let rest = self.stretches.split_off(1);
        self.full = Stretch::joined(&rest).map_or(0, |all| 2 * all.talk().len() / rest.len());
        self.stretches
            .extend(rest.chunks(2).filter_map(Stretch::joined));
    }
}

fn opening_of(history: &History, index: usize) -> Option<Arc<str>> {
    let row = &history[index];
    let says_something =
        row.is_quotable() && row.message.role() != Role::Tool && !row.words().trim().is_empty();
    says_something.then(|| {
        let words = frame::entry(&opening(row.words(), OPENING_BYTES));
        format!("{}: {words}", history.speaker(index)).into()
    })
}
