//! The proper names in a query.

use crate::{Analyzer, Term, is_cjk};

/// The terms of capitalised words that stand inside a sentence, or beside Chinese.
pub fn proper_names(text: &str) -> Vec<Term> {
    let (mut analyzer, mut names) = (Analyzer::default(), Vec::new());
    for (start, _) in text.match_indices(|c: char| c.is_ascii_uppercase()) {
        let (before, rest) = text.split_at(start);
        if before.ends_with(|c: char| c.is_ascii_alphanumeric()) {
            continue;
        }
        let end = rest.find(|c: char| !c.is_ascii_alphabetic());
        let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
        let is_inside = before
            .trim_end_matches(' ')
            .ends_with(|c: char| c.is_lowercase() || is_cjk(c));
        if is_inside || after.trim_start_matches(' ').starts_with(is_cjk) {
            analyzer.terms(word, |term| names.push(term));
        }
    }
    names.sort_unstable();
    names.dedup();
    names
}
