//! What kind of statement a passage is, whatever it is about.

use crate::text::{Kinds, Shape, Token};

/// A stance within four words or eight characters of "I" or "my" is taken to be the speaker's own.
const STANCE_REACH: u8 = 8;

#[derive(Clone, Copy, Debug, Default)]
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
}
