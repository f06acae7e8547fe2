//! The byte form of vectors, and comparing them.

use std::ops::Range;

use ctxmem_recall::Hit;

use crate::limits::{self, DIMENSIONS};
use crate::{Error, Result};

const SPAN_BYTES: usize = 8;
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

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|x| x.to_le_bytes()).collect()
    }

    /// The cosine with a stored vector, unless that has another length.
    pub(crate) fn cosine(&self, stored: &[u8]) -> Option<f32> {
        let (stored, _) = stored.as_chunks::<4>();
        if stored.len() != self.0.len() {
            return None;
        }
        // Separate sums let the compiler use vector instructions.
        let mut sums = [0.0; LANES];
        for (own, stored) in self.0.chunks(LANES).zip(stored.chunks(LANES)) {
            for ((sum, own), stored) in sums.iter_mut().zip(own).zip(stored) {
                *sum += own * f32::from_le_bytes(*stored);
            }
        }
        Some(sums.iter().sum())
    }

    /// A hit for each passage in the [`Passages::bytes`] of a message with these dimensions.
    pub(crate) fn hits(&self, turn: usize, passages: &[u8]) -> impl Iterator<Item = Hit> {
        let passages = passages.chunks_exact(SPAN_BYTES + 4 * self.0.len());
        passages.filter_map(move |passage| {
            let (start, rest) = passage.split_first_chunk()?;
            let (end, vector) = rest.split_first_chunk()?;
            let [start, end] = [start, end].map(|at| u32::from_le_bytes(*at) as usize);
            Some(Hit::new(turn, start..end, self.cosine(vector)?))
        })
    }
}

/// The vectors of one message.
pub(crate) struct Passages {
    pub(crate) index: usize,
    pub(crate) dimensions: usize,
    pub(crate) bytes: Vec<u8>,
}

impl Passages {
    pub(crate) fn new(index: usize, vectors: &[(Range<usize>, Vec<f32>)]) -> Result<Self> {
        let dimensions = vectors.first().map_or(0, |(_, vector)| vector.len());
        let mut bytes = Vec::new();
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
            bytes.extend(
                [span.start, span.end]
                    .iter()
                    .flat_map(|&at| (at as u32).to_le_bytes()),
            );
            bytes.extend(Unit::new(vector)?.to_bytes());
        }
        Ok(Self {
            index,
            dimensions,
            bytes,
        })
    }
}
