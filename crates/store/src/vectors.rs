//! Checking, scaling and comparing vectors.

use std::ops::Range;

use crate::database::{Bind, Value};
use crate::limits::{self, DIMENSIONS};
use crate::{Error, Result};

const LANES: usize = 8;

/// A vector of length 1, or of zeros.
#[derive(Clone, Debug)]
pub(crate) struct Unit(Vec<f32>);

impl Unit {
    pub(crate) fn new(vector: &[f32]) -> Result<Self> {
        limits::check("a vector", vector.len(), DIMENSIONS, "dimensions")?;
        if vector.is_empty() || vector.iter().any(|x| !x.is_finite()) {
            return Err(Error::invalid(
                "a vector",
                "must be one or more finite numbers",
            ));
        }
        let squares = vector.iter().map(|&x| f64::from(x).powi(2));
        let length = squares.sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
        let scaled = vector.iter().map(|&x| (f64::from(x) / length) as f32);
        Ok(Self(scaled.collect()))
    }

    pub(crate) fn dimensions(&self) -> usize {
        self.0.len()
    }
}

impl Bind for Unit {
    fn value(&self) -> Value<'_> {
        Value::Vector(&self.0)
    }
}

/// The inner product of two vectors as SQLite holds them.
pub(crate) fn dot(a: &[u8], b: &[u8]) -> f32 {
    let ((a, _), (b, _)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    // Separate sums let the compiler use vector instructions.
    let mut sums = [0.0; LANES];
    for (a, b) in a.chunks(LANES).zip(b.chunks(LANES)) {
        for ((sum, a), b) in sums.iter_mut().zip(a).zip(b) {
            *sum += f32::from_le_bytes(*a) * f32::from_le_bytes(*b);
        }
    }
    sums.iter().sum()
}

/// The vectors of one message.
pub(crate) struct Passages {
    pub(crate) index: usize,
    pub(crate) vectors: Vec<(Range<usize>, Unit)>,
}

impl Passages {
    pub(crate) fn new(index: usize, vectors: &[(Range<usize>, Vec<f32>)]) -> Result<Self> {
        let dimensions = vectors.first().map_or(0, |(_, vector)| vector.len());
        let mut units = Vec::new();
        for (span, vector) in vectors {
            if vector.len() != dimensions {
                return Err(Error::invalid(
                    "the vectors of a message",
                    "differ in length",
                ));
            }
            if span.start > span.end || span.end > limits::MESSAGE_BYTES {
                return Err(Error::invalid("a vector's span", "is not within a message"));
            }
            units.push((span.clone(), Unit::new(vector)?));
        }
        Ok(Self {
            index,
            vectors: units,
        })
    }
}
