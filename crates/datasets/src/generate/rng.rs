//! Random choices that are the same on every platform.

use xxhash_rust::xxh3::xxh3_64;

use crate::Error;

/// Draws only 64-bit numbers: fastrand's `usize`, `shuffle` and `choice` vary with pointer width.
pub(super) struct Rng(fastrand::Rng);

impl Rng {
    pub(super) fn new(seed: &str) -> Self {
        Self(fastrand::Rng::with_seed(xxh3_64(seed.as_bytes())))
    }

    /// A number under `end`, or 0 if there is none.
    pub(super) fn below(&mut self, end: usize) -> usize {
        self.0.u64(..end.max(1) as u64) as usize
    }

    pub(super) fn between(&mut self, min: usize, max: usize) -> usize {
        min + self.below(max.saturating_sub(min) + 1)
    }

    pub(super) fn percent(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    pub(super) fn pick<'a, T>(&mut self, items: &'a [T]) -> Result<&'a T, Error> {
        items
            .get(self.below(items.len()))
            .ok_or_else(bank_exhausted)
    }

    pub(super) fn shuffled<T>(&mut self, items: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut items: Vec<T> = items.into_iter().collect();
        for last in 1..items.len() {
            items.swap(last, self.below(last + 1));
        }
        items
    }

    /// The next of `items` in a random order, with no repeat until all have been dealt.
    pub(super) fn deal<'a, T>(
        &mut self,
        deck: &mut Vec<&'a T>,
        items: impl IntoIterator<Item = &'a T>,
    ) -> Result<&'a T, Error> {
        if deck.is_empty() {
            *deck = self.shuffled(items);
        }
        deck.pop().ok_or_else(bank_exhausted)
    }
}

pub(super) fn bank_exhausted() -> Error {
    Error("a text bank of the generator has too few entries".into())
}
