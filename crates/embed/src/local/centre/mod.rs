//! Centring the default model's vectors.
//!
//! They share one large component, so that even unrelated texts have a cosine above 0.5. Without
//! it, such texts are near 0, as with the other named models, and one set of thresholds serves all.

use xxhash_rust::xxh3::xxh3_64;

use super::settings::{Pooling, Settings};
use super::weights::Weights;

/// The model is known by the hash of one tensor, so that a copy in a folder is centred too.
const TENSOR: &str = "encoder.layer.5.output.LayerNorm.bias";
const HASH: u64 = 0x7778_162c_bad2_5152;
/// The mean unit vector of the assorted lines in `texts.txt`. Stored vectors depend on it.
const MEAN: &str = include_str!("default.json");

pub(super) struct Centre(Vec<f32>);

impl Centre {
    pub(super) fn of(weights: &Weights<'_>, settings: &Settings) -> Option<Self> {
        let tensor = weights.vector(TENSOR, settings.shape.hidden_size).ok()?;
        let bytes: Vec<_> = tensor.into_iter().flat_map(f32::to_le_bytes).collect();
        if xxh3_64(&bytes) != HASH || settings.pooling != Pooling::FirstToken {
            return None;
        }
        serde_json::from_str(MEAN).ok().map(Self)
    }

    /// `vector` may have any length.
    pub(super) fn subtract_from(&self, vector: &mut [f32]) {
        let length = vector.iter().map(|n| n * n).sum::<f32>().sqrt();
        for (number, centre) in vector.iter_mut().zip(&self.0) {
            *number -= length * centre;
        }
    }
}
