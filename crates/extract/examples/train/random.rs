//! Random choices that are the same in every run.

use xxhash_rust::xxh3::xxh3_64;

#[derive(Default)]
pub(crate) struct Random(u64);

impl Random {
    /// A number from 0 up to, but not including, `end`.
    pub(crate) fn below(&mut self, end: usize) -> usize {
        self.0 += 1;
        (((xxh3_64(&self.0.to_le_bytes()) >> 32) * end as u64) >> 32) as usize
    }

    /// One of `items`, which is not empty.
    pub(crate) fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}
