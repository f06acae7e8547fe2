//! What kind of statement a passage is, whatever it is about.

use ctxmem_text::{Analyzer, Kinds, Shape, Token};
use serde::{Deserialize, Serialize};

/// A stance within four words or eight characters of "I" or "my" is taken to be the speaker's own.
const STANCE_REACH: u8 = 8;
/// Tokens that are handed on together.
const BATCH: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
}

impl Style {
    /// The style of a passage. In the same pass, `emit` gets each token that is not a stop word.
    pub(crate) fn analyse(
        text: &str,
        analyzer: &mut Analyzer,
        mut emit: impl FnMut(Token),
    ) -> Self {
        let mut style = Self {
            asks: text.contains('?') || text.contains('？'),
            ends_asking: text.ends_with(['?', '？']),
            // With no early exit, this loop is vectorised.
            has_number: text
                .bytes()
                .fold(false, |seen, byte| seen | byte.is_ascii_digit()),
            has_name: has_inner_capital(text.as_bytes()),
            ..Self::default()
        };
        let (mut reach, mut batch, mut len) = (0_u8, [None; BATCH], 0);
        analyzer.tokens(text, |token| {
            style.tells_time |= token.kinds.has(Kinds::TIME);
            style.has_number |= token.kinds.has(Kinds::NUMBER);
            style.states_preference |= (reach > 0) & token.kinds.has(Kinds::STANCE);
            reach = match token.shape {
                _ if token.kinds.has(Kinds::SPEAKER) => STANCE_REACH,
                Shape::Word => reach.saturating_sub(2),
                Shape::Character => reach.saturating_sub(1),
                Shape::Pair => reach,
            };
            // A branch on stop words cannot be predicted, and would make each look-up of a word
            // wait for the one before it.
            batch[len] = Some(token);
            len += usize::from(!token.is_stop());
            if len == BATCH {
                batch.iter().flatten().for_each(|token| emit(*token));
                len = 0;
            }
        });
        batch[..len].iter().flatten().for_each(|token| emit(*token));
        style
    }
}

/// It has no branch and no early exit, so that it is vectorised.
fn has_inner_capital(bytes: &[u8]) -> bool {
    let mut found = false;
    for &[last, gap, first, second] in bytes.array_windows() {
        found |= last.is_ascii_lowercase()
            & (gap == b' ')
            & first.is_ascii_uppercase()
            & second.is_ascii_lowercase();
    }
    found
}
