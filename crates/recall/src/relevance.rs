//! Base scores: what a search hands to the priors, however it found them.

use std::ops::Range;

use crate::Reason;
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

    /// For each passage, which gives more in a blend with `similar` by this `share`.
    pub(crate) fn reasons(&self, similar: &Self, share: f32) -> Vec<Reason> {
        let reason = |(words, similar): (&f32, &f32)| {
            if share * similar > (1.0 - share) * words {
                Reason::Similar
            } else {
                Reason::Words
            }
        };
        self.passages
            .iter()
            .zip(&similar.passages)
            .map(reason)
            .collect()
    }

    /// Moves each score towards that of `other`, by a `share` between 0 and 1.
    pub(crate) fn blend(&mut self, other: &Self, share: f32) {
        let passages = self.passages.iter_mut().zip(&other.passages);
        let nearby = self.nearby.iter_mut().zip(&other.nearby);
        let sessions = self.sessions.iter_mut().zip(&other.sessions);
        for (own, other) in passages.chain(nearby).chain(sessions) {
            *own += share * (other - *own);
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
