//! Query expansion, from `words/related.txt`.

use std::collections::HashSet;

use ctxmem_recall::Asks;
use ctxmem_text::{Analyzer, WordLists, is_cjk};

const RELATED: WordLists = WordLists::new(include_str!("../words/related.txt"));

/// More words to search for, since a memory may answer `query` without sharing a word with it.
pub(crate) fn related_words(query: &str) -> String {
    let (asks, mut analyzer) = (Asks::read(query), Analyzer::default());
    let mut asked = HashSet::new();
    analyzer.terms(query, |term| _ = asked.insert(term));
    let mut is_asked = |word: &str| {
        if word.starts_with(is_cjk) {
            return query.contains(word);
        }
        let mut found = false;
        analyzer.terms(word, |term| found |= asked.contains(&term));
        found
    };
    let mut related = Vec::new();
    for (list, entry) in RELATED.entries() {
        if let Some((triggers, words)) = entry.split_once(':')
            && (asks.personal || list != "personal" && !asks.material)
            && triggers.split_whitespace().any(&mut is_asked)
        {
            related.push(words.trim());
        }
    }
    related.join(" ")
}
