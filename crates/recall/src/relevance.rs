//! Base scores: what a search hands to the priors, however it found them.

use std::ops::Range;

use crate::layout::Layout;

/// A score for every passage, turn and session of a [`Layout`]. No match is 0.
#[derive(Debug)]
pub(crate) struct Relevance {
    pub(crate) passages: Vec<f32>,
    /// For each turn, what is said in and around it.
    pub(crate) nearby: Vec<f32>,
    pub(crate) sessions: Vec<f32>,
}

impl Relevance {
    /// The best score of a passage before `turn`.
    pub(crate) fn best_before(&self, layout: &Layout, turn: usize) -> f32 {
        best(&self.passages[..layout.passages_before(turn)])
    }

    /// Scales scores so that the best before `turn` is 1. Later turns, which may hold the query
    /// itself, are capped there and do not flatten the rest.
    pub(crate) fn normalised(mut self, layout: &Layout, turn: usize) -> Self {
        normalise(&mut self.passages, layout.passages_before(turn));
        normalise(&mut self.nearby, turn.min(layout.turns.len()));
        let whole = layout
            .turns
            .get(turn)
            .map_or(layout.sessions.len(), |turn| turn.session);
        normalise(&mut self.sessions, whole);
        self
    }

    /// Moves each score towards that of `other`, by the share of its level.
    pub(crate) fn blend(&mut self, other: &Self, shares: Shares) {
        for (own, other, share) in [
            (&mut self.passages, &other.passages, shares.passages),
            (&mut self.nearby, &other.nearby, shares.nearby),
            (&mut self.sessions, &other.sessions, shares.sessions),
        ] {
            for (own, other) in own.iter_mut().zip(other) {
                *own += share * (other - *own);
            }
        }
    }
}

/// A share from 0 to 1 for each level of a [`Relevance`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shares {
    pub(crate) passages: f32,
    pub(crate) nearby: f32,
    pub(crate) sessions: f32,
}

impl Shares {
    pub(crate) fn all(share: f32) -> Self {
        Self {
            passages: share,
            nearby: share,
            sessions: share,
        }
    }
}

pub(crate) fn best(scores: &[f32]) -> f32 {
    scores.iter().copied().fold(0.0, f32::max)
}

fn normalise(scores: &mut [f32], counted: usize) {
    let tops = [best(&scores[..counted]), best(&scores[counted..])];
    if let Some(top) = tops.into_iter().find(|top| *top > 0.0) {
        for score in scores {
            *score = (*score / top).min(1.0);
        }
    }
}

/// 0 up to the start of `range`, rising to 1 at its end.
pub(crate) fn ramp(value: f32, range: Range<f32>) -> f32 {
    ((value - range.start) / (range.end - range.start)).clamp(0.0, 1.0)
}
