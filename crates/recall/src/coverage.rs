//! How much of a query each passage holds. Unlike a BM25 score, this compares between queries.

use ctxmem_text::Shape;

use crate::layout::Layout;
use crate::relevance::best;

/// The weight of a rare word: its term and its root.
const WORD: f32 = 1.5;
/// A CJK word gives about twice the terms that others do.
const CJK: f32 = 0.5;
/// Most pairs of characters that no passage holds run across two words, and mean nothing.
const UNSEEN_PAIR: f32 = 0.3;
/// Full coverage of a long query is this many words, times the fourth root of its length.
const LONG_QUERY: f32 = 3.0;

/// The IDF-weighted terms of a query, counted in rare words.
#[derive(Debug)]
pub(crate) struct Coverage {
    total: f32,
    held: Vec<f32>,
    /// The passages that hold one of the query's proper names, in no order.
    pub(crate) with_name: Vec<usize>,
}

impl Coverage {
    pub(crate) fn new(layout: &Layout) -> Self {
        Self {
            total: 0.0,
            held: vec![0.0; layout.passages.len()],
            with_name: Vec::new(),
        }
    }

    /// Counts a term of this `weight`, which stands in the passages of `counts`.
    pub(crate) fn add(&mut self, counts: &[(usize, f32)], weight: f32, shape: Shape) {
        let scale = match shape {
            Shape::Word => 1.0,
            Shape::Pair if counts.is_empty() => CJK * UNSEEN_PAIR,
            Shape::Pair | Shape::Character => CJK,
        };
        let words = weight * scale / WORD;
        self.total += words;
        for (passage, _) in counts {
            self.held[*passage] += words;
        }
    }

    /// How many rare words the query amounts to.
    pub(crate) fn words(&self) -> f32 {
        self.total
    }

    /// The most that any of the first `passages` holds.
    pub(crate) fn best(&self, passages: usize) -> f32 {
        self.share(best(&self.held[..passages]))
    }

    /// How many rare words of the query `passage` holds.
    pub(crate) fn words_in(&self, passage: usize) -> f32 {
        self.held[passage]
    }

    /// The share of the query that `passage` holds. No passage holds all of a long query, so past
    /// about four words, what counts as all of it grows only with the fourth root of its length.
    /// A query of common words, such as "thanks", cannot be held in full.
    pub(crate) fn of(&self, passage: usize) -> f32 {
        self.share(self.held[passage])
    }

    fn share(&self, words: f32) -> f32 {
        let all = self.total.min(LONG_QUERY * self.total.powf(0.25));
        words / all.max(1.0)
    }
}
