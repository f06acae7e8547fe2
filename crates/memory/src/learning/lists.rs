//! The items of a list that the user typed.

use std::ops::Range;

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

fn after_bullet(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if after_number.len() < line.len() {
        after_number.strip_prefix(['.', ')'])?
    } else {
        line.strip_prefix(['-', '*', '•'])?
    };
    rest.starts_with(' ').then(|| rest.trim_start())
}
