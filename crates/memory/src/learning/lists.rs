//! The items of a list that the user typed.

use std::ops::Range;

use ctxmem_text::after_bullet;

use super::utterance::Utterance;

/// A list in a longer message is more likely part of a pasted plan or review.
const MAX_MESSAGE_BYTES: usize = 1_000;

/// The sentences of the message's list items, without their bullets and numbers.
pub(super) fn listed(utterance: &Utterance) -> Vec<Range<usize>> {
    let text = &utterance.text;
    if text.len() > MAX_MESSAGE_BYTES {
        return Vec::new();
    }
    let item = |span: &Range<usize>| {
        let line = text[..span.start].rfind('\n').map_or(0, |end| end + 1);
        let words = after_bullet(&text[line..span.end])?;
        Some((span.end - words.len()).max(span.start)..span.end)
    };
    utterance.sentences.iter().filter_map(item).collect()
}
