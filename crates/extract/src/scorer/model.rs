//! Multinomial logistic regression over quantised weights, which are used without parsing.
//!
//! The file holds two signed bytes for each bucket, two for the bias, and the fingerprint of the
//! feature code.

use super::Score;
use super::features::{BUCKETS, Features, fingerprint};

/// The log-odds of an instruction and of something lasting, each against anything else.
pub type Row = [f32; 2];

/// What one unit of a stored weight stands for.
const STEP: f32 = 0.125;

/// Beyond this many words, the odds of an instruction fall in proportion to the length. A long
/// sentence takes more room, and is more often pasted in real chats than in the training set.
const USUAL_WORDS: f32 = 12.0;

/// Weights in the form that [`encode`] gives them.
#[derive(Clone, Copy)]
pub struct Model<'a>(pub &'a [u8]);

impl Model<'_> {
    pub(super) const EMBEDDED: Model<'static> = Model(include_bytes!("weights.bin"));

    /// The score of a sentence. One without words scores 0.
    pub fn score(self, features: &Features) -> Score {
        if features.words == 0.0 {
            return Score::default();
        }
        let mut logits = self.row(BUCKETS);
        for &(bucket, value) in &features.values {
            let row = self.row(bucket);
            logits = [logits[0] + value * row[0], logits[1] + value * row[1]];
        }
        logits[0] -= (features.words / USUAL_WORDS).max(1.0).ln();
        let [instruction, lasting] = softmax(logits);
        Score {
            instruction,
            lasting,
        }
    }

    fn row(self, index: usize) -> Row {
        let bytes = self.0.as_chunks().0.get(index).unwrap_or(&[0; 2]);
        bytes.map(|byte| f32::from(byte.cast_signed()) * STEP)
    }
}

/// The chances of the two classes. The third has a logit of 0.
pub fn softmax(logits: Row) -> Row {
    let top = logits[0].max(logits[1]).max(0.0);
    let odds = logits.map(|logit| (logit - top).exp());
    let total = odds[0] + odds[1] + (-top).exp();
    odds.map(|odds| odds / total)
}

/// The contents of the weights file. `weights` has a row for each bucket.
pub fn encode(weights: &[Row], bias: Row) -> Vec<u8> {
    let all = weights.as_flattened().iter().chain(&bias);
    all.map(|weight| ((weight / STEP).round() as i8).cast_unsigned())
        .chain(fingerprint().to_le_bytes())
        .collect()
}
