//! How likely a user's sentence is to matter later, whatever is asked next.
//!
//! A score decides what gets room. It is too often wrong to label a sentence with.
//!
//! ```
//! use ctxmem_extract::scorer::{LIKELY, score};
//!
//! assert!(score("Never email a client without asking me.").worth() > LIKELY);
//! assert!(score("What is the capital of Peru?").worth() < LIKELY);
//! ```
//!
//! `cargo run --release -p ctxmem-extract --example train` learns the weights from
//! `data/sentences` and prints cross-validated figures.

mod cues;
mod features;
mod model;
#[cfg(test)]
mod tests;
mod tokens;

use serde::{Deserialize, Serialize};

/// What the training program shares with the scorer.
#[doc(hidden)]
pub mod training {
    pub use super::features::{BUCKETS, Features};
    pub use super::model::{Model, Row, encode, softmax};
}

/// The worth under which a sentence is not worth showing. One that is more likely than not a
/// preference or a lasting fact has at least this.
pub const LIKELY: f32 = 0.22;

/// The worth from which a sentence is taken for an instruction when room is shared out. A
/// preference or a fact cannot reach it as such.
pub const SURE: f32 = 0.3;

/// What a preference or a fact is worth beside an instruction. Recall finds those by their
/// subject, whereas an instruction also binds requests that share no word with it.
const LASTING_WORTH: f32 = 0.25;

/// The chances that a sentence is of each kind that matters later. They add up to at most 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// A standing instruction, a permission or the lifting of one.
    pub instruction: f32,
    /// A preference or a lasting fact.
    pub lasting: f32,
}

impl Score {
    /// A rank from 0 to 1, with instructions well above preferences and facts.
    pub fn worth(self) -> f32 {
        let least = if self.lasting > 0.5 { LIKELY } else { 0.0 };
        (self.instruction + LASTING_WORTH * self.lasting).clamp(least, 1.0)
    }
}

/// Scores one sentence that a user wrote. Only its first 400 characters are read.
pub fn score(sentence: &str) -> Score {
    model::Model::EMBEDDED.score(&features::Features::of(sentence))
}
