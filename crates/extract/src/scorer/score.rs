//! A sentence's score, and the thresholds on its worth.

use serde::{Deserialize, Serialize};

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
        let floor = if self.lasting > 0.5 { LIKELY } else { 0.0 };
        (self.instruction + LASTING_WORTH * self.lasting).clamp(floor, 1.0)
    }
}
