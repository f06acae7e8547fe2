//! Finding phrases in a text by the hashes of their normal forms.

use std::collections::BTreeSet;
use std::ops::Range;

use ctxmem_text::{NormalForm, WordKind};
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_128;

/// What stands in place of forgotten text.
pub(crate) const MARK: &str = "[forgotten]";
/// A number this long is the same one behind any prefix, such as a country's code.
pub(crate) const LONG_NUMBER_DIGITS: usize = 7;

/// The hash of a phrase in normal form. Its last 32 bits are its length, so that a search knows
/// what to try. Tombstones of version 2 are these hashes, so this must never change.
pub(crate) fn hash(normal: &str) -> u128 {
    xxh3_128(normal.as_bytes()) << 32 | u128::from(normal.len() as u32)
}

/// As [`hash`], for a phrase that counts only as the whole of a text. Its length is 0.
pub(crate) fn hash_of_whole(text: &str) -> u128 {
    let form = NormalForm::of(text);
    let key = match form.as_str() {
        "" => text.trim(),
        normal => normal,
    };
    xxh3_128(key.as_bytes()) << 32
}

/// A set of phrases, known by their hashes.
#[derive(Clone, Default)]
pub(crate) struct Phrases {
    hashes: FxHashSet<u128>,
    lengths: BTreeSet<usize>,
}

/// Where a phrase stands.
pub(crate) struct Match {
    pub hash: u128,
    /// In bytes of the text.
    pub span: Range<usize>,
    /// In words of its normal form.
    pub words: Range<usize>,
}

impl FromIterator<u128> for Phrases {
    fn from_iter<T: IntoIterator<Item = u128>>(hashes: T) -> Self {
        let hashes = FxHashSet::from_iter(hashes);
        let lengths = hashes.iter().map(|&hash| hash as u32 as usize);
        let lengths = lengths.filter(|&length| length > 0).collect();
        Self { hashes, lengths }
    }
}

impl Phrases {
    pub(crate) fn of<S: AsRef<str>>(texts: impl IntoIterator<Item = S>) -> Self {
        let hashed = |text: S| hash(NormalForm::of(text.as_ref()).as_str());
        texts.into_iter().map(hashed).collect()
    }

    /// The runs of whole words in `text`, whose normal form is `form`, that spell a phrase.
    pub(crate) fn find(&self, text: &str, form: &NormalForm) -> Vec<Match> {
        let (words, normal) = (form.words(), form.as_str());
        let mut starts_word = vec![false; normal.len() + 1];
        for word in words {
            starts_word[word.normal.start] = true;
        }
        let mut found = Vec::new();
        for (last, word) in words.iter().enumerate() {
            let end = word.normal.end;
            for start in self.lengths.range(..=end).map(|length| end - length) {
                let is_tail = || {
                    word.kind == WordKind::Digits
                        && normal.get(start..end).is_some_and(is_long_number)
                };
                if !starts_word[start] && !is_tail() {
                    continue;
                }
                let hash = hash(&normal[start..end]);
                if self.hashes.contains(&hash) {
                    let first = words.partition_point(|word| word.normal.end <= start);
                    let span = words[first].span.start..word.span.end;
                    if !is_in_mark(text, &span) {
                        let words = first..last + 1;
                        found.push(Match { hash, span, words });
                    }
                }
            }
        }
        found
    }

    pub(crate) fn spans(&self, text: &str) -> Vec<Range<usize>> {
        let found = self.find(text, &NormalForm::of(text));
        found.into_iter().map(|found| found.span).collect()
    }
}

/// Round amounts are left out: 2,000,000 is no form of 12,000,000.
pub(crate) fn is_long_number(normal: &str) -> bool {
    normal.len() >= LONG_NUMBER_DIGITS
        && normal.bytes().all(|byte| byte.is_ascii_digit())
        && !normal.ends_with("000")
}

/// Whether `span` starts or ends with the word inside a mark.
fn is_in_mark(text: &str, span: &Range<usize>) -> bool {
    let is_at = |start: Option<usize>| {
        start
            .and_then(|start| text.get(start..))
            .is_some_and(|rest| rest.starts_with(MARK))
    };
    is_at(span.start.checked_sub(1)) || is_at((span.end + 1).checked_sub(MARK.len()))
}

/// `text` with the mark in place of `spans`, if that changes it.
pub(crate) fn hidden(text: &str, mut spans: Vec<Range<usize>>) -> Option<String> {
    if spans.is_empty() {
        return None;
    }
    spans.sort_by_key(|span| span.start);
    let (mut shown, mut done) = (String::new(), None);
    for span in spans {
        let from = done.unwrap_or(0);
        if done.is_none() || span.start > from {
            shown += &text[from..span.start];
            shown += MARK;
        }
        done = Some(from.max(span.end));
    }
    shown += &text[done.unwrap_or(0)..];
    (shown != text).then_some(shown)
}
