//! A linear layer in 8-bit integers, with the vector instructions that this CPU has.
//!
//! Each row of the input and of the weights has a scale of its own. So one large number costs
//! precision only in its row, and no token's result depends on the others in its batch.

use std::io;
use std::mem::MaybeUninit;

use rten_gemm::{
    GemmExecutor, GemmInputA, GemmInputB, GemmUninitOptions, PackedAMatrix, PackedBMatrix,
    QuantParams,
};
use rten_simd::SimdOp;
use rten_tensor::NdTensorView;
use rten_vecmath::{MinMax, Quantize};

use super::matrix::Matrix;
use super::weights::Weights;
use crate::Result;

/// Without VNNI, x86 adds two products in 16 bits, where 2 × 255 × 64 just fits. Other CPUs keep
/// the limit too, so that all give the same vectors.
const MAX_WEIGHT: u8 = 64;

thread_local! {
    static GEMM: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

pub(super) struct Linear {
    weights: PackedBMatrix<i8>,
    /// What one step of each output's weights is worth.
    scales: Vec<f32>,
    bias: Vec<f32>,
}

/// The input of one or more layers.
pub(super) struct Quantized {
    rows: PackedAMatrix<u8>,
    /// What one step of each row is worth.
    scales: Vec<f32>,
}

impl Linear {
    pub(super) fn load(
        weights: &Weights<'_>,
        name: &str,
        inputs: usize,
        outputs: usize,
    ) -> Result<Self> {
        Ok(Self::new(
            &weights.matrix(&format!("{name}.weight"), Some(outputs), inputs)?,
            weights.vector(&format!("{name}.bias"), outputs)?,
        ))
    }

    /// `weights` has a row for each output.
    fn new(weights: &Matrix, bias: Vec<f32>) -> Self {
        let mut steps = Vec::with_capacity(weights.numbers.len());
        let mut scales = Vec::with_capacity(weights.height());
        let mut buffer = vec![MaybeUninit::uninit(); weights.width];
        for row in weights.rows() {
            let (min, max) = MinMax::new(row).dispatch();
            let scale = step_size(max.max(-min), MAX_WEIGHT);
            let bytes = Quantize::new(row, &mut buffer, 1.0 / scale, MAX_WEIGHT).dispatch();
            let signed = |byte: &u8| byte.wrapping_sub(MAX_WEIGHT).cast_signed();
            steps.extend(bytes.iter().map(signed));
            scales.push(scale);
        }
        let steps = NdTensorView::from_data([weights.height(), weights.width], &steps[..]);
        Self {
            weights: GEMM.with(|gemm| gemm.prepack_b(steps.transposed())),
            scales,
            bias,
        }
    }

    pub(super) fn apply(&self, input: &Quantized) -> io::Result<Matrix> {
        let width = self.bias.len();
        let size = input.scales.len() * width;
        let mut buffer = Box::new_uninit_slice(size);
        let (rows, weights) = (
            GemmInputA::Packed(&input.rows),
            GemmInputB::Packed(&self.weights),
        );
        let sums = GEMM
            .with(|gemm| gemm.gemm_uninit(&mut buffer, rows, weights, GemmUninitOptions::default()))
            .map_err(io::Error::other)?;
        let mut output = Vec::with_capacity(size);
        for (sums, &row_scale) in sums.chunks_exact(width).zip(&input.scales) {
            let columns = sums.iter().zip(&self.scales).zip(&self.bias);
            output
                .extend(columns.map(|((&sum, scale), bias)| sum as f32 * row_scale * scale + bias));
        }
        Ok(Matrix::new(output, width))
    }
}

impl Quantized {
    pub(super) fn new(input: &Matrix) -> io::Result<Self> {
        let mut steps = Vec::with_capacity(input.numbers.len());
        let mut scales = Vec::with_capacity(input.height());
        let mut zeros = Vec::with_capacity(input.height());
        let mut buffer = vec![MaybeUninit::uninit(); input.width];
        for row in input.rows() {
            let (min, max) = MinMax::new(row).dispatch();
            let (min, max) = (min.min(0.0), max.max(0.0));
            let scale = step_size(max - min, u8::MAX);
            let zero = (-min / scale).round() as u8;
            steps.extend_from_slice(Quantize::new(row, &mut buffer, 1.0 / scale, zero).dispatch());
            scales.push(scale);
            zeros.push(zero);
        }
        let steps = NdTensorView::from_data([input.height(), input.width], &steps[..]);
        let rows = GEMM
            .with(|gemm| gemm.prepack_a_quantized(steps, QuantParams { zero_point: &zeros }))
            .map_err(io::Error::other)?;
        Ok(Self { rows, scales })
    }
}

/// It can be divided by, even for a row of zeros.
fn step_size(range: f32, steps: u8) -> f32 {
    (range / f32::from(steps)).max(f32::MIN_POSITIVE)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn product(weights: &Matrix, input: &Matrix) -> Vec<f32> {
        let linear = Linear::new(weights, vec![0.5; weights.height()]);
        let input = Quantized::new(input).unwrap();
        linear.apply(&input).unwrap().numbers
    }

    #[test]
    fn the_largest_numbers_do_not_saturate() {
        let weights = Matrix::new([[2.0; 1536], [-2.0; 1536]].concat(), 1536);
        let found = product(&weights, &Matrix::new(vec![255.0; 1536], 1536));
        assert_eq!(found, [783_360.5, -783_359.5]);
    }

    #[test]
    fn rows_of_zeros_give_the_bias() {
        let rows = Matrix::new(vec![0.0, 0.0, 0.0, 255.0], 2);
        assert_eq!(product(&rows, &rows), [0.5, 0.5, 0.5, 65_025.5]);
    }

    #[test]
    fn a_product_is_within_one_percent_however_the_rows_differ_in_size() {
        let matrix = |height: usize, width: usize| {
            let size = |at: usize| 10_f32.powi((at / width % 4) as i32);
            let number = |at: usize| ((at * at % 1009) as f32).sin() * size(at);
            Matrix::new((0..height * width).map(number).collect(), width)
        };
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        for (tokens, inputs, outputs) in [(1, 33, 1), (7, 48, 17), (70, 1100, 150)] {
            let (weights, input) = (matrix(outputs, inputs), matrix(tokens, inputs));
            let found = product(&weights, &input);
            assert_eq!(found.len(), tokens * outputs);
            for (at, found) in found.into_iter().enumerate() {
                let (a, b) = (input.row(at / outputs), weights.row(at % outputs));
                let error = (found - 0.5 - dot(a, b)).abs();
                assert!(error < 0.01 * (dot(a, a) * dot(b, b)).sqrt(), "{at}");
            }
        }
    }
}
