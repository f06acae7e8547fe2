//! What kind of statement a passage is, whatever it is about.

use ctxmem_text::{Kinds, Shape, Token};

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
    pub(crate) has_number: bool,
    /// A word inside a sentence starts with a capital.
    pub(crate) has_name: bool,
    reach: u8,
}

impl Style {
    /// What the characters show. The words follow through [`Self::note`].
    pub(crate) fn of_characters(text: &str) -> Self {
        let bytes = text.as_bytes();
        let from = |start: usize| bytes.get(start..).unwrap_or_default().iter();
        Self {
            asks: text.contains('?') || text.contains('？'),
            ends_asking: text.ends_with(['?', '？']),
            // With no early exit, these loops are vectorised.
            has_number: bytes
                .iter()
                .fold(false, |seen, byte| seen | byte.is_ascii_digit()),
            has_name: (from(0).zip(from(1)).zip(from(2).zip(from(3)))).fold(
                false,
                |seen, ((last, gap), (first, second))| {
                    seen | last.is_ascii_lowercase()
                        & (*gap == b' ')
                        & first.is_ascii_uppercase()
                        & second.is_ascii_lowercase()
                },
            ),
            ..Self::default()
        }
    }

    pub(crate) fn note(&mut self, token: Token) {
        self.tells_time |= token.kinds.has(Kinds::TIME);
        self.has_number |= token.kinds.has(Kinds::NUMBER);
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
            | u8::from(self.has_number) << 4
            | u8::from(self.has_name) << 5
    }

    pub(crate) fn from_bits(bits: u8) -> Option<Self> {
        (bits < 1 << 6).then_some(Self {
            states_preference: bits & 1 != 0,
            tells_time: bits & 1 << 1 != 0,
            asks: bits & 1 << 2 != 0,
            ends_asking: bits & 1 << 3 != 0,
            has_number: bits & 1 << 4 != 0,
            has_name: bits & 1 << 5 != 0,
            reach: 0,
        })
    }
}
