//! How likely a sentence is to matter later.

pub mod features;
mod model;

pub use model::Model;
use serde::{Deserialize, Serialize};

/// The worth under which a sentence is not worth showing.
pub const LIKELY: f32 = 0.2;

/// The worth from which a sentence is nearly always an instruction.
pub const SURE: f32 = 0.8;

/// What a preference or a fact is worth beside an instruction. Recall finds those by their
/// subject, whereas an instruction also binds requests that share no word with it.
const LASTING_WORTH: f32 = 0.3;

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
        (self.instruction + LASTING_WORTH * self.lasting).clamp(0.0, 1.0)
    }
}

/// Scores one sentence that a user wrote.
pub fn score(sentence: &str) -> Score {
    Model::EMBEDDED.score(sentence)
}
