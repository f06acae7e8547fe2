//! Splitting prose into sentences without cutting paths, numbers, quotations or citations.

use crate::pattern::pattern;

const ABBREVIATIONS: &str = include_str!("../../patterns/abbreviations.txt");

// Quoted spans match first, so that a stop inside one is passed over.
pattern!(
    QUOTE_OR_END,
    r#"`[^`]*`|“[^“”]*”|"[^"]*"|(?<end>(?:[。！？]+|[.!?]+)[)）]*(?:\s*\[m\d+[^\[\]]*\])*)"#
);

pub(super) fn split(text: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    let mut start = 0;
    for end in QUOTE_OR_END
        .captures_iter(text)
        .filter_map(|found| found.name("end"))
    {
        let (before, after) = (&text[start..end.start()], &text[end.end()..]);
        if end.as_str().starts_with(['。', '！', '？']) || ends_sentence(before, after) {
            sentences.push(text[start..end.end()].trim());
            start = end.end();
        }
    }
    sentences.push(text[start..].trim());
    sentences.retain(|sentence| !sentence.is_empty());
    sentences
}

fn ends_sentence(before: &str, after: &str) -> bool {
    if !after.starts_with(char::is_whitespace) || after.trim_start().starts_with(char::is_lowercase)
    {
        return false;
    }
    let word = before.rsplit([' ', '(']).next().unwrap_or_default();
    let is_initial = word.len() == 1 && word.starts_with(char::is_uppercase);
    !is_initial
        && !ABBREVIATIONS
            .split_whitespace()
            .any(|short| short.eq_ignore_ascii_case(word))
}
