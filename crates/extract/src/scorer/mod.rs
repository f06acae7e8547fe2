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
mod score;
#[cfg(test)]
mod tests;
mod tokens;

pub use cues::has_time_cue;
pub use score::{LIKELY, SURE, Score};

/// What the training program shares with the scorer.
#[doc(hidden)]
pub mod training {
    pub use super::features::{BUCKETS, Features};
    pub use super::model::{Model, Row, encode, softmax};
}

/// Scores one sentence that a user wrote. Only its first 400 characters are read.
pub fn score(sentence: &str) -> Score {
    model::Model::EMBEDDED.score(&features::Features::of(sentence))
}
