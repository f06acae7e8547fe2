//! The shape of all that was put aside, in a bounded number of stretches.

use std::ops::Range;
use std::sync::Arc;

use ctxmem_message::{LocalTime, Role};
use ctxmem_text::opening;
use serde::{Deserialize, Serialize};

use crate::history::log::{History, Loaded};
use crate::types::frame;
use crate::types::handle::Handle;
use crate::types::row::{Row, Totals};

/// Bounds the size of a snapshot, and is more than any index has lines.
const MAX_STRETCHES: usize = 128;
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

/// A message at one end of a stretch, with the running totals before the first or after the last.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Edge {
    index: usize,
    fingerprint: u128,
    time: Option<LocalTime>,
    talk: usize,
    given: usize,
}

impl Edge {
    fn new(row: &Row, totals: Totals) -> Self {
        Self {
            index: row.index,
            fingerprint: row.fingerprint,
            time: row.time,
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
        let (first, last) = (self.first.fingerprint, self.last.fingerprint);
        Handle::new(self.messages(), first, last)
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

/// The stretches so far. The first is one message alone, since that is often the
/// request, which stays in place.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Outline {
    pub stretches: Vec<Stretch>,
    /// The talk at which a stretch is full. It doubles whenever there are too many.
    full: usize,
}

impl Outline {
    /// Takes in messages that follow those taken in before.
    pub(super) fn absorb(&mut self, history: &History, messages: Range<usize>) -> Loaded<()> {
        for row in history.rows(messages)? {
            let (index, opens_turn) = (row.index, row.opens_turn());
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
            let last = Edge::new(row, row.totals);
            if starts {
                self.stretches.push(Stretch {
                    first: Edge::new(row, history.totals(index)?),
                    last,
                    opening: None,
                    opens_turn,
                });
            }
            if let Some(open) = self.stretches.last_mut() {
                open.last = last;
                if open.opening.is_none() && open.messages().len() <= OPENING_MESSAGES {
                    open.opening = opening_of(row);
                }
            }
            if self.stretches.len() > MAX_STRETCHES {
                self.halve();
            }
        }
        Ok(())
    }

    fn halve(&mut self) {
        let rest = self.stretches.split_off(1);
        self.full = Stretch::joined(&rest).map_or(0, |all| 2 * all.talk().len() / rest.len());
        self.stretches
            .extend(rest.chunks(2).filter_map(Stretch::joined));
    }
}

fn opening_of(row: &Row) -> Option<Arc<str>> {
    let says_something =
        row.is_quotable() && row.message.role() != Role::Tool && !row.words().trim().is_empty();
    says_something.then(|| {
        let words = frame::entry(&opening(row.words(), OPENING_BYTES));
        format!("{}: {words}", row.speaker()).into()
    })
}
