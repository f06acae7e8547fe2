//! Arithmetic on rows of numbers, without calls or branches so that the compiler vectorises it.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

const LANES: usize = 8;

pub(super) fn gelu(row: &mut [f32]) {
    // Abramowitz and Stegun 7.1.26 gives the error function to 1.5e-7.
    const P: f32 = 0.327_591_1;
    const A: [f32; 5] = [
        1.061_405_4,
        -1.453_152_1,
        1.421_413_8,
        -0.284_496_72,
        0.254_829_6,
    ];
    for x in row {
        let z = x.abs() * FRAC_1_SQRT_2;
        let t = 1.0 / (1.0 + P * z);
        let tail = t * polynomial(A, t) * exp_of_negative(-z * z);
        *x = 0.5 * (*x + x.abs() * (1.0 - tail));
    }
}

pub(super) fn softmax(row: &mut [f32]) {
    let larger = |a: f32, b: f32| if a > b { a } else { b };
    let most = reduce(row, f32::MIN, |x| x, larger);
    for x in &mut *row {
        *x = exp_of_negative(*x - most);
    }
    let scale = 1.0 / sum(row, |x| x);
    for x in row {
        *x *= scale;
    }
}

pub(super) fn layer_norm(row: &mut [f32], weight: &[f32], bias: &[f32], epsilon: f32) {
    let count = row.len() as f32;
    let mean = sum(row, |x| x) / count;
    let variance = sum(row, |x| (x - mean) * (x - mean)) / count;
    let scale = 1.0 / (variance + epsilon).sqrt();
    for ((x, weight), bias) in row.iter_mut().zip(weight).zip(bias) {
        *x = (*x - mean) * scale * weight + bias;
    }
}

/// e^x for x up to 0, as 2^n times a series in what is left of x.
#[inline(always)]
fn exp_of_negative(x: f32) -> f32 {
    // Adding 1.5 * 2^23 rounds to a whole number, and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    // Nothing smaller can matter, and its products would be slow subnormal numbers.
    const FLOOR: f32 = -50.0;
    const SERIES: [f32; 7] = [
        1.0 / 720.0,
        1.0 / 120.0,
        1.0 / 24.0,
        1.0 / 6.0,
        0.5,
        1.0,
        1.0,
    ];
    let x = if x < FLOOR { FLOOR } else { x };
    let shifted = x * LOG2_E + ROUNDER;
    let power = f32::from_bits(shifted.to_bits().wrapping_add(127) << 23);
    power * polynomial(SERIES, x - (shifted - ROUNDER) * LN_2)
}

/// The coefficients start with the highest power.
#[inline(always)]
fn polynomial<const N: usize>(coefficients: [f32; N], x: f32) -> f32 {
    coefficients[1..]
        .iter()
        .fold(coefficients[0], |total, next| total * x + next)
}

#[inline(always)]
fn sum(row: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    reduce(row, 0.0, term, |a, b| a + b)
}

/// Keeps a total for each lane, since the compiler may not reorder a single one.
#[inline(always)]
fn reduce(
    row: &[f32],
    start: f32,
    term: impl Fn(f32) -> f32,
    join: impl Fn(f32, f32) -> f32,
) -> f32 {
    let (blocks, rest) = row.as_chunks::<LANES>();
    let mut totals = [start; LANES];
    for block in blocks {
        totals = std::array::from_fn(|lane| join(totals[lane], term(block[lane])));
    }
    let total = totals.into_iter().fold(start, &join);
    rest.iter().fold(total, |total, &x| join(total, term(x)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_is_close_to_the_standard_one() {
        for x in (0..5000).map(|step| step as f32 / -100.0) {
            assert!((exp_of_negative(x) / x.exp() - 1.0).abs() < 4e-6, "{x}");
        }
    }

    #[test]
    fn gelu_is_x_times_the_normal_distribution() {
        let mut row = [-1e9, -2.0, -1.0, 0.0, 1.0, 3.0, 1e9];
        gelu(&mut row);
        let expected = [0.0, -0.0455003, -0.1586553, 0.0, 0.8413447, 2.9959503, 1e9];
        for (found, expected) in row.into_iter().zip(expected) {
            assert!((found - expected).abs() < 1e-6, "{found} for {expected}");
        }
    }

    #[test]
    fn softmax_takes_large_numbers_in_any_place() {
        for place in 0..11 {
            let mut row = [-1e30; 11];
            row[place] = 1e30;
            softmax(&mut row);
            assert_eq!(row[place], 1.0);
        }
    }
}
