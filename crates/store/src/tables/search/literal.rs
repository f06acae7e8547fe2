//! Finding a query as it was typed.

use std::ops::Range;

use ctxmem_text::is_cjk;

/// A longer query is a sentence or a path, whose words find it.
const MAX_SYMBOLIC_BYTES: usize = 24;

/// A query as text to find whatever its case, though not as a part of a longer word.
#[derive(Debug)]
pub(crate) struct Literal(String);

impl Literal {
    /// `None` for a blank query.
    pub(crate) fn new(query: &str) -> Option<Self> {
        let query = query.trim();
        (!query.is_empty()).then(|| Self(folded(query)))
    }

    /// Whether it is one short word with symbols, such as `a-b` or `*x`, which the index drops.
    pub(crate) fn is_symbolic(&self) -> bool {
        let word = self.0.trim_end_matches(['.', ',', '?', '!']);
        let is_symbol = |c: char| c.is_ascii_punctuation() || c > '\u{FFFF}' && !is_cjk(c);
        word.len() <= MAX_SYMBOLIC_BYTES
            && !word.contains(char::is_whitespace)
            && word.contains(is_symbol)
    }

    pub(crate) fn find(&self, text: &str) -> Option<Range<usize>> {
        if text.len() < self.0.len() {
            return None;
        }
        let (text, needle) = (folded(text), self.0.as_str());
        let mut spans = text
            .match_indices(needle)
            .map(|(at, _)| at..at + needle.len());
        spans.find(|span| {
            let runs_back =
                needle.starts_with(is_letter) && text[..span.start].ends_with(is_letter);
            let runs_on = needle.ends_with(is_letter) && text[span.end..].starts_with(is_letter);
            !runs_back && !runs_on
        })
    }
}

/// Chinese puts no spaces between words, so any of its characters may start or end one.
fn is_letter(c: char) -> bool {
    c.is_alphanumeric() && !is_cjk(c)
}

/// Lower case, wherever that keeps every byte offset.
fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let fold = |c: char| {
        let lower = c.to_lowercase().next();
        lower
            .filter(|lower| lower.len_utf8() == c.len_utf8())
            .unwrap_or(c)
    };
    text.chars().map(fold).collect()
}
