//! Whether a question shares a content word with a message.
//!
//! This does not use `ctxmem-text`: a change to its stemmer would change the generated data, and
//! with it the questions that are meant to test that stemmer.

use std::collections::BTreeSet;

/// English words agree if their first letters do, which covers most inflection.
const STEM_LETTERS: usize = 4;

/// The content words that both texts hold. In Chinese, each character counts as a word.
pub(super) fn shared_words(one: &str, other: &str, function_words: &str) -> Vec<String> {
    let function_words: BTreeSet<String> = words(function_words).collect();
    let stems = |text| -> BTreeSet<String> {
        words(text)
            .filter(|word| !function_words.contains(word))
            .map(|word| {
                let singular = word.strip_suffix('s').unwrap_or(&word);
                singular.chars().take(STEM_LETTERS).collect()
            })
            .collect()
    };
    stems(one).intersection(&stems(other)).cloned().collect()
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let latin = text
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| word.len() > 1)
        .map(str::to_ascii_lowercase);
    let han = text.chars().filter(|c| !c.is_ascii() && c.is_alphabetic());
    latin.chain(han.map(String::from))
}
