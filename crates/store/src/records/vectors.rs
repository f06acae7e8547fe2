//! Checking and scaling vectors.

use std::ops::Range;

use crate::limits::{self, DIMENSIONS};
use crate::{Error, Result};

/// How many messages or memories there are, and how many of them have no vectors under a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// All of them. For memories, deleted ones count too.
    pub total: usize,
    /// Those that wait to be embedded.
    pub missing: usize,
}

/// A vector of length 1, or of zeros.
#[derive(Clone, Debug)]
pub(crate) struct UnitVector(Vec<f32>);

impl UnitVector {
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

    pub(crate) fn as_slice(&self) -> &[f32] {
        &self.0
    }
}

/// The vectors of one message.
pub(crate) struct Passages {
    pub(crate) index: usize,
    pub(crate) vectors: Vec<(Range<usize>, UnitVector)>,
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
            units.push((span.clone(), UnitVector::new(vector)?));
        }
        Ok(Self {
            index,
            vectors: units,
        })
    }
}
