//! Keeping the two ends of a text.

use ctxmem_text::code_fence;

pub(super) const GAP: &str = "[…]";

/// The start and the end of `text` in about `max_bytes`, cut between lines or sentences.
pub fn ends(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let head = head(text, max_bytes / 2);
    let tail = tail(&text[head.len()..], max_bytes - head.len());
    let gone = text[head.len()..text.len() - tail.len()].lines();
    // Without it, what follows a cut through a code block would read as code, or code as prose.
    let fences = gone.filter_map(|line| code_fence(line.trim_start()));
    let fence = if fences.count() % 2 == 1 { "\n```" } else { "" };
    format!("{head}\n{GAP}{fence}\n{tail}").trim().to_owned()
}

/// The longest start of `text` within `max_bytes` that ends with a sentence, or else a word.
fn head(text: &str, max_bytes: usize) -> &str {
    if text.len() <= max_bytes {
        return text;
    }
    let start = &text[..text.floor_char_boundary(max_bytes)];
    let ends = ctxmem_text::sentences(start).map(|sentence| sentence.end);
    let sentence = ends.filter(|&end| end < start.trim_end().len()).last();
    let is_near = |end: &usize| *end >= start.len() / 2;
    let word = || start.rfind(char::is_whitespace).filter(is_near);
    let end = sentence.filter(is_near).or_else(word);
    &start[..end.unwrap_or(start.len())]
}

/// The same from the end.
fn tail(text: &str, max_bytes: usize) -> &str {
    let end = &text[text.ceil_char_boundary(text.len().saturating_sub(max_bytes))..];
    let sentence = ctxmem_text::sentences(end)
        .nth(1)
        .map(|second| second.start);
    let is_near = |start: &usize| *start <= end.len() / 2;
    let word = || end.find(char::is_whitespace).filter(is_near);
    end[sentence.filter(is_near).or_else(word).unwrap_or(0)..].trim_start()
}
