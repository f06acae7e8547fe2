//! How much of a query is said around each turn.
//!
//! A question's words are often spread over an exchange: one side names the subject, and the other
//! gives the fact. Each word counts once, where it stands nearest, so repeats add nothing.

use crate::layout::Layout;

/// What a word gives to the turn this far after the one that holds it. Talk refers back more
/// than ahead.
const REACH: [(isize, f32); 8] = [
    (-3, 0.25),
    (-2, 0.4),
    (-1, 0.6),
    (0, 1.0),
    (1, 0.8),
    (2, 0.6),
    (3, 0.4),
    (4, 0.3),
];

/// The turns within reach of `turn` in its session, each with its share.
pub(crate) fn reached(layout: &Layout, turn: usize) -> impl Iterator<Item = (usize, f32)> {
    let session = layout.turns[turn].session;
    REACH.into_iter().filter_map(move |(offset, share)| {
        let other = turn.checked_add_signed(offset)?;
        (layout.turns.get(other)?.session == session).then_some((other, share))
    })
}

pub(crate) struct Nearby {
    pub(crate) scores: Vec<f32>,
    /// For each turn, the last word that reached it and what that gave.
    given: Vec<(usize, f32)>,
    words: usize,
}

impl Nearby {
    pub(crate) fn new(layout: &Layout) -> Self {
        Self {
            scores: vec![0.0; layout.turns.len()],
            given: vec![(0, 0.0); layout.turns.len()],
            words: 0,
        }
    }

    /// Counts a word of this `weight` that stands in `turns`.
    pub(crate) fn add(&mut self, layout: &Layout, turns: impl Iterator<Item = usize>, weight: f32) {
        self.words += 1;
        for (turn, share) in turns.flat_map(|turn| reached(layout, turn)) {
            let (word, given) = self.given[turn];
            let given = if word == self.words { given } else { 0.0 };
            if share > given {
                self.scores[turn] += weight * (share - given);
                self.given[turn] = (self.words, share);
            }
        }
    }
}
