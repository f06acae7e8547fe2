//! Numbers in rows of equal width.

use std::ops::Range;
use std::slice::{ChunksExact, ChunksExactMut};

pub(super) struct Matrix {
    /// Row after row.
    pub(super) numbers: Vec<f32>,
    /// Never zero.
    pub(super) width: usize,
}

impl Matrix {
    pub(super) fn new(numbers: Vec<f32>, width: usize) -> Self {
        Self { numbers, width }
    }

    pub(super) fn height(&self) -> usize {
        self.numbers.len() / self.width
    }

    pub(super) fn row(&self, index: usize) -> &[f32] {
        &self.numbers[index * self.width..][..self.width]
    }

    pub(super) fn rows(&self) -> ChunksExact<'_, f32> {
        self.numbers.chunks_exact(self.width)
    }

    pub(super) fn rows_mut(&mut self) -> ChunksExactMut<'_, f32> {
        self.numbers.chunks_exact_mut(self.width)
    }

    pub(super) fn sum_of_rows(&self, rows: Range<usize>) -> Vec<f32> {
        let mut sum = vec![0.0; self.width];
        for index in rows {
            add(&mut sum, self.row(index));
        }
        sum
    }
}

pub(super) fn add(total: &mut [f32], terms: &[f32]) {
    for (total, term) in total.iter_mut().zip(terms) {
        *total += term;
    }
}
