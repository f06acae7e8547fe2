//! What kind of statement a passage is, whatever it is about.

use crate::text::{Kinds, Shape, Token};

/// A stance within four words or eight characters of "I" or "my" is taken to be the speaker's own.
const STANCE_REACH: u8 = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Style {
    /// The speaker says what they like, dislike or rule out.
    pub(crate) states_preference: bool,
    /// It places something in time, as reports of events do.
    pub(crate) tells_time: bool,
    pub(crate) asks: bool,
    pub(crate) ends_asking: bool,
    reach: u8,
}

impl Style {
    /// What the punctuation shows. The words follow through [`Self::note`].
    pub(crate) fn of_punctuation(text: &str) -> Self {
        Self {
            asks: text.contains('?') || text.contains('？'),
            ends_asking: text.ends_with(['?', '？']),
            ..Self::default()
        }
    }

    pub(crate) fn note(&mut self, token: Token) {
        self.tells_time |= token.kinds.has(Kinds::TIME);
        self.states_preference |= self.reach > 0 && token.kinds.has(Kinds::STANCE);
        self.reach = match token.shape {
            _ if token.kinds.has(Kinds::SPEAKER) => STANCE_REACH,
            Shape::Word => self.reach.saturating_sub(2),
            Shape::Character => self.reach.saturating_sub(1),
            Shape::Pair => self.reach,
        };
    }

    /// Without what was only needed while the words were read.
    pub(crate) fn finished(self) -> Self {
        Self { reach: 0, ..self }
    }

    pub(crate) fn to_bits(self) -> u8 {
        u8::from(self.states_preference)
            | u8::from(self.tells_time) << 1
            | u8::from(self.asks) << 2
            | u8::from(self.ends_asking) << 3
    }

    pub(crate) fn from_bits(bits: u8) -> Option<Self> {
        (bits < 1 << 4).then_some(Self {
            states_preference: bits & 1 != 0,
            tells_time: bits & 1 << 1 != 0,
            asks: bits & 1 << 2 != 0,
            ends_asking: bits & 1 << 3 != 0,
            reach: 0,
        })
    }
}
