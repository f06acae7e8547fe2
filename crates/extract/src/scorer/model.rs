//! Multinomial logistic regression over quantised weights.

use super::{Score, features};

/// Two signed bytes for each bucket.
#[derive(Clone, Copy)]
pub struct Model<'a>(pub &'a [u8]);

impl Model<'_> {
    /// The committed weights.
    pub const EMBEDDED: Model<'static> = Model(include_bytes!("weights.bin"));

    /// Scores one sentence.
    pub fn score(self, sentence: &str) -> Score {
        let (mut sums, mut count) = ([0i32; 2], 1.0f32);
        let rows = self.0.as_chunks::<2>().0;
        features::extract(sentence, |bucket| {
            if let Some(row) = rows.get(bucket) {
                sums[0] += i32::from(row[0].cast_signed());
                sums[1] += i32::from(row[1].cast_signed());
            }
            count += 1.0;
        });
        let [a, b] = sums.map(|sum| (sum as f32 / 8.0 / count.sqrt() - 1.0).min(30.0).exp());
        Score {
            instruction: a / (1.0 + a + b),
            lasting: b / (1.0 + a + b),
        }
    }
}
