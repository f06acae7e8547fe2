//! Sentence boundaries.

use std::ops::Range;

use crate::lexicon;

/// No abbreviation or list number is longer, so looking back from a full stop is constant work.
const LOOK_BACK: usize = 8;

/// The first bytes of the marks that can end a sentence. The last two start the full-width ones.
const MAY_END: [bool; 256] = {
    let mut table = [false; 256];
    let mut marks: &[u8] = b"\n\r.!?\xE3\xEF";
    while let [mark, rest @ ..] = marks {
        table[*mark as usize] = true;
        marks = rest;
    }
    table
};

/// The sentences of `text`, as trimmed, non-empty byte ranges.
///
/// A sentence ends at a line break, at `。！？`, and at `.!?` before white space, unless the full
/// stop follows an abbreviation, an initial or a list number. Closing quotes and brackets stay
/// with their sentence. Paths, URLs and numbers are never split.
///
/// ```
/// let text = "Ask Dr. Wu about v1.2. 她知道。";
/// let found: Vec<_> = ctxmem_text::sentences(text).map(|s| &text[s]).collect();
/// assert_eq!(found, ["Ask Dr. Wu about v1.2.", "她知道。"]);
/// ```
pub fn sentences(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let rest = text[next..].trim_start();
        let start = text.len() - rest.len();
        let length = first_sentence_length(rest);
        next = start + length;
        (length > 0).then(|| start..start + rest[..length].trim_end().len())
    })
}

fn first_sentence_length(text: &str) -> usize {
    let may_end = |byte: &u8| MAY_END[usize::from(*byte)];
    let mut from = 0;
    while let Some(offset) = text.as_bytes()[from..].iter().position(may_end) {
        let (before, rest) = text.split_at(from + offset);
        if rest.starts_with(['\n', '\r']) {
            return before.len();
        }
        if rest.starts_with(is_wide_stop) {
            let after = rest.trim_start_matches(is_wide_stop);
            return text.len() - after.trim_start_matches(is_closing).len();
        }
        from = before.len() + 1;
        if rest.starts_with(['.', '!', '?']) {
            let after = rest[1..].trim_start_matches(|c| is_closing(c) || c == '*');
            if after.starts_with(char::is_whitespace)
                && !(rest.starts_with(". ") && expects_more(before))
            {
                return text.len() - after.len();
            }
        }
    }
    text.len()
}

fn is_wide_stop(c: char) -> bool {
    matches!(c, '。' | '！' | '？')
}

fn is_closing(c: char) -> bool {
    matches!(
        c,
        '"' | '\'' | ')' | ']' | '”' | '’' | '»' | '」' | '』' | '）' | '】' | '》'
    )
}

/// Whether a full stop after `before`, the sentence so far, is part of its last word.
fn expects_more(before: &str) -> bool {
    let markup = ['#', '*', '-', '>', '(', ' '];
    if before.len() <= LOOK_BACK {
        let label = before.trim_start_matches(markup);
        if (1..=3).contains(&label.len()) && label.bytes().all(|b| b.is_ascii_digit()) {
            return true;
        }
    }
    let tail = before.bytes().rev().take(LOOK_BACK);
    let length = tail
        .take_while(|b| b.is_ascii_alphabetic() || *b == b'.')
        .count();
    let (lead, word) = before.split_at(before.len() - length);
    if lead.ends_with(|c: char| !c.is_whitespace() && !"([\"“*".contains(c)) {
        return false;
    }
    match word.as_bytes() {
        [] | b"I" => false,
        [initial] => initial.is_ascii_uppercase(),
        // Dotted forms such as "e.g." go on, but "p.m." and file names such as "a.c" often end one.
        [_, b'.', _] | [_, b'.', _, b'.', _] => !word.ends_with(['m', 'M', 'c', 'h']),
        _ => lexicon::is_abbreviation(word),
    }
}
