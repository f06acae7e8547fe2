//! Whether a user's message can be understood without the turns just before it.

use std::sync::LazyLock;

use ctxmem_recall::text::{is_cjk, sentences};

use crate::wording::listed;

const FEWEST_WORDS: usize = 4;
/// A message of this many words brings its own subject, even if it asks nothing.
const OWN_SUBJECT: usize = 25;
const BYTES_READ: usize = 400;

static POINTERS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    listed(include_str!("pointers.txt"))
        .flat_map(str::split_whitespace)
        .collect()
});

/// Whether `text` is a full question or a long message, and does not open by pointing back.
pub(super) fn stands_alone(text: &str) -> bool {
    let text = text.trim();
    let start = &text[..text.floor_char_boundary(BYTES_READ)];
    let length = start.split_whitespace().count() + start.matches(is_cjk).count() / 2;
    let asks = text.ends_with(['?', '？']);
    let first = sentences(start).next().unwrap_or_default();
    // Later in a long message, "it" has something of its own to point at.
    let read = if length < OWN_SUBJECT {
        start
    } else {
        &start[first]
    };
    length >= if asks { FEWEST_WORDS } else { OWN_SUBJECT } && !points_back(read)
}

fn points_back(text: &str) -> bool {
    let lower = text.to_lowercase();
    let words = lower.split(|c: char| !c.is_ascii_alphanumeric());
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    POINTERS
        .iter()
        .any(|pointer| match pointer.strip_prefix('^') {
            Some(opener) if opener.is_ascii() => words.first() == Some(&opener),
            Some(opener) => lower.starts_with(opener),
            None if pointer.is_ascii() => words.contains(pointer),
            None => lower.contains(pointer),
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_stands_alone_unless_it_points_back() {
        for question in [
            "Which port did we pick for the cache?",
            "客栈的订单号是多少？",
        ] {
            assert!(stands_alone(question), "{question}");
        }
        for follow_up in [
            "Why?",
            "Can you make it a bit shorter?",
            "And for the staging server as well?",
            "Write the letter to the landlord.",
            "这个方案要花多少钱？",
        ] {
            assert!(!stands_alone(follow_up), "{follow_up}");
        }
    }
}
