//! Scaled dot-product attention within each text of a batch.

use std::io;
use std::ops::Range;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmUninitOptions};
use rten_simd::SimdOp;
use rten_tensor::NdTensorView;
use rten_vecmath::Softmax;

use super::matrix::Matrix;

/// Where one text lies in a batch.
pub(super) struct Span {
    /// Its rows among the queries, which may be for only some of its tokens.
    pub(super) queries: Range<usize>,
    /// Its rows among the keys and the values.
    pub(super) keys: Range<usize>,
}

/// A row for each query.
pub(super) fn attend(
    [queries, keys, values]: [&Matrix; 3],
    heads: usize,
    spans: &[Span],
) -> io::Result<Matrix> {
    let gemm = GemmExecutor::<f32>::new();
    let head_width = queries.width / heads;
    let mut attended = Matrix::new(vec![0.0; queries.numbers.len()], queries.width);
    for span in spans {
        let mut scores = Box::new_uninit_slice(span.queries.len() * span.keys.len());
        let mut output = Box::new_uninit_slice(span.queries.len() * head_width);
        for head in 0..heads {
            let columns = head * head_width..(head + 1) * head_width;
            let scores = gemm.gemm_uninit(
                &mut scores,
                GemmInputA::Unpacked(block(queries, &span.queries, &columns)?),
                GemmInputB::Unpacked(block(keys, &span.keys, &columns)?.transposed()),
                GemmUninitOptions {
                    alpha: 1.0 / (head_width as f32).sqrt(),
                    ..GemmUninitOptions::default()
                },
            );
            let scores = scores.map_err(io::Error::other)?;
            for row in scores.chunks_exact_mut(span.keys.len()) {
                Softmax::new_mut(row).dispatch();
            }
            let shares = NdTensorView::from_data([span.queries.len(), span.keys.len()], &*scores);
            let output = gemm.gemm_uninit(
                &mut output,
                GemmInputA::Unpacked(shares),
                GemmInputB::Unpacked(block(values, &span.keys, &columns)?),
                GemmUninitOptions::default(),
            );
            let parts = output.map_err(io::Error::other)?.chunks_exact(head_width);
            for (row, part) in attended.rows_mut().skip(span.queries.start).zip(parts) {
                row[columns.clone()].copy_from_slice(part);
            }
        }
    }
    Ok(attended)
}

fn block<'a>(
    matrix: &'a Matrix,
    rows: &Range<usize>,
    columns: &Range<usize>,
) -> io::Result<NdTensorView<'a, f32, 2>> {
    let numbers = &matrix.numbers[rows.start * matrix.width + columns.start..];
    NdTensorView::from_slice_with_strides([rows.len(), columns.len()], numbers, [matrix.width, 1])
        .map_err(io::Error::other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_head_of_each_text_follows_the_formula() {
        let matrix = |height: usize, step: f32| {
            let numbers = (0..height * 8).map(|at| 2.0 * (at as f32 * step).sin());
            Matrix::new(numbers.collect(), 8)
        };
        let (queries, keys, values) = (matrix(71, 0.7), matrix(75, 1.3), matrix(75, 2.9));
        let spans = [(0..1, 0..5), (1..71, 5..75)].map(|(queries, keys)| Span { queries, keys });
        let found = attend([&queries, &keys, &values], 2, &spans).unwrap();
        for (at, found) in found.numbers.into_iter().enumerate() {
            let (row, column) = (at / 8, at % 8);
            let weight = |key: usize| {
                let head = column / 4 * 4..column / 4 * 4 + 4;
                let products = head.map(|at| queries.row(row)[at] * keys.row(key)[at]);
                (products.sum::<f32>() / 2.0).exp()
            };
            let text = || spans[row.min(1)].keys.clone();
            let total: f32 = text()
                .map(|key| weight(key) * values.row(key)[column])
                .sum();
            let expected = total / text().map(weight).sum::<f32>();
            assert!((found - expected).abs() < 1e-5, "{at}");
        }
    }
}
