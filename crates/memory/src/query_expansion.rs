//! Query expansion, from `words/related.txt`.

use std::collections::HashSet;

use ctxmem_recall::Asks;
use ctxmem_text::{Analyzer, is_cjk, lines};

/// The words that a memory may have which answers `query` without sharing a word with it.
pub(crate) fn related_words(query: &str) -> String {
    let (asks, mut analyzer) = (Asks::read(query), Analyzer::default());
    let mut asked = HashSet::new();
    analyzer.terms(query, |term| _ = asked.insert(term));
    let mut is_asked = |word: &str| {
        let mut found = word.starts_with(is_cjk) && query.contains(word);
        if !word.starts_with(is_cjk) {
            analyzer.terms(word, |term| found |= asked.contains(&term));
        }
        found
    };
    let mut related = Vec::new();
    for line in lines(include_str!("../../words/related.txt")) {
        if let Some((kind, rest)) = line.split_once(' ')
            && let Some((triggers, words)) = rest.split_once(':')
            && (asks.personal || kind != "personal" && !asks.material)
            && triggers.split_whitespace().any(&mut is_asked)
        {
            related.push(words.trim());
        }
    }
    related.join(" ")
}
