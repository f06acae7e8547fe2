//! The head, the tail and the error lines of a long text.

use std::ops::Range;

use ctxmem_budget::Tokenizer;
use ctxmem_extract::error_lines;
use ctxmem_text::opening;

const GAP: &str = "[…]";
const MAX_ERROR_LINE_BYTES: usize = 300;
/// Below this, a head and a tail would both be too short to say anything.
const MIN_TO_SPLIT: usize = 40;

/// At most about `max_tokens` of `text`, with `[…]` where something is missing.
pub(crate) fn excerpt(tokenizer: &Tokenizer, text: &str, max_tokens: usize) -> String {
    let text = text.trim();
    if tokenizer.head(text, max_tokens).len() == text.len() {
        return text.to_owned();
    }
    let gap = tokenizer.count(GAP) + 1;
    let errors = errors_within(tokenizer, text, max_tokens / 2, gap);
    let for_errors: usize = errors.iter().map(|error| error.tokens).sum();
    let for_ends = max_tokens.saturating_sub(for_errors + gap);
    let for_tail = if for_ends < MIN_TO_SPLIT {
        0
    } else {
        for_ends * 2 / 5
    };

    let head = whole_words_at_end(tokenizer.head(text, for_ends - for_tail));
    let tail = whole_words_at_start(tokenizer.tail(&text[head.len()..], for_tail));
    let mut pieces = vec![head];
    for error in &errors {
        if error.span.end > head.len() && error.span.start < text.len() - tail.len() {
            pieces.push(&error.text);
        }
    }
    pieces.push(tail);
    if pieces.iter().all(|piece| piece.is_empty()) {
        return String::new();
    }
    pieces.join(&format!("\n{GAP}\n")).trim().to_owned()
}

struct ErrorLine {
    span: Range<usize>,
    text: String,
    tokens: usize,
}

/// Distinct error lines in order. The first and the last are tried first: one is usually the
/// cause and the other the verdict.
fn errors_within(tokenizer: &Tokenizer, text: &str, mut room: usize, gap: usize) -> Vec<ErrorLine> {
    if room <= gap {
        return Vec::new();
    }
    let mut spans = error_lines(text);
    if let Some(later) = spans.get_mut(1..).filter(|later| !later.is_empty()) {
        later.rotate_right(1);
    }
    let mut kept: Vec<ErrorLine> = Vec::new();
    for span in spans {
        let text = opening(&text[span.clone()], MAX_ERROR_LINE_BYTES);
        let tokens = tokenizer.count(&text) + gap;
        if tokens <= room {
            room -= tokens;
            kept.push(ErrorLine { span, text, tokens });
        }
    }
    kept.sort_by_key(|error| error.span.start);
    kept
}

fn is_break(c: char) -> bool {
    c.is_whitespace() || ",，。；".contains(c)
}

/// Ends at a line's end, or else between words, if that costs less than a third.
fn whole_words_at_end(head: &str) -> &str {
    let is_near = |at: &usize| *at >= head.len() * 2 / 3;
    let end = head
        .rfind('\n')
        .filter(is_near)
        .or_else(|| head.rfind(is_break).filter(is_near));
    head[..end.unwrap_or(head.len())].trim_end()
}

fn whole_words_at_start(tail: &str) -> &str {
    let is_near = |at: &usize| *at <= tail.len() / 3;
    let start = tail
        .find('\n')
        .filter(is_near)
        .or_else(|| tail.find(is_break).filter(is_near));
    tail[start.unwrap_or(0)..].trim_start_matches(is_break)
}
