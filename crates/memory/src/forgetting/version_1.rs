//! Tombstones of version 1. Each wording of a forgotten memory left a hash of its letters and
//! digits.
//!
//! Such a wording is a clause of a message, perhaps with the sentence's subject put before it. So
//! every run of words is tried, which is done only for a user who has these tombstones.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_128;

use super::wording::Wording;

/// No clause that was learned had more words, or began later in its sentence.
const MAX_WORDS: usize = 250;
const MAX_SUBJECT_WORDS: usize = 3;

/// Stored hashes are of this form, so it must never change.
fn letters(text: &str) -> String {
    let is_kept = |c: &char| c.is_alphanumeric() || "+#".contains(*c);
    text.to_lowercase().chars().filter(is_kept).collect()
}

/// The parts of `text` whose hash `is_known`.
pub(super) fn find(text: &str, is_known: impl Fn(u128) -> bool) -> Vec<Range<usize>> {
    let knows = |key: &str| is_known(xxh3_128(key.as_bytes()));
    let whole = letters(text);
    let key = if whole.is_empty() {
        text.trim()
    } else {
        &whole
    };
    if knows(key) {
        return std::iter::once(0..text.len()).collect();
    }
    let wording = Wording::new(text);
    let words = wording.form().words();
    let words = &words[..words.len().min(MAX_WORDS)];
    let end_of = |at: usize| words.get(at + 1).map_or(text.len(), |next| next.span.start);
    let pieces = (0..words.len()).map(|at| letters(&text[words[at].span.start..end_of(at)]));
    let pieces = Vec::from_iter(pieces);
    let mut found = Vec::new();
    for start in 0..words.len() {
        for subject in 0..=MAX_SUBJECT_WORDS.min(start.saturating_sub(1)) {
            let mut key = pieces[..subject].concat();
            for last in start..words.len() {
                key += &pieces[last];
                // If a content word follows, it is another fact.
                if !wording.runs_on(last + 1) && knows(&key) {
                    found.push(words[start].span.start..words[last].span.end);
                }
            }
        }
    }
    found
}
