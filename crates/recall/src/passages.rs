//! Cutting a turn into the passages that are scored and quoted.

use std::ops::Range;

use ctxmem_text::{Analyzer, Token, prose_sentences, sentences};

use crate::{Document, Source};

/// A turn of up to this many bytes is one passage, and no passage of a longer turn exceeds it.
const MAX_BYTES: usize = 600;
/// A user's turn stays whole for longer, since its sentences refer to each other.
const MAX_USER_BYTES: usize = 1000;
/// A passage of a long turn ends with the sentence that brings it to this many bytes.
pub(crate) const TARGET_BYTES: usize = 240;

/// The spans of `turn` that a search scores, in order. These are what to embed.
pub fn passages(turn: Document<'_>) -> Vec<Range<usize>> {
    let Document { text, source, .. } = turn;
    let whole = trimmed(text, 0..text.len());
    let max_bytes = match source {
        Source::User => MAX_USER_BYTES,
        Source::Assistant | Source::Tool => MAX_BYTES,
    };
    if whole.len() <= max_bytes {
        return Vec::from_iter((!whole.is_empty()).then_some(whole));
    }
    let mut passages: Vec<Range<usize>> = Vec::new();
    let spans = match source {
        Source::User => prose_sentences(text),
        Source::Assistant | Source::Tool => sentences(text).collect(),
    };
    for piece in spans.into_iter().flat_map(|span| pieces(text, span)) {
        match passages.last_mut() {
            Some(open) if open.len() < TARGET_BYTES && piece.end - open.start <= MAX_BYTES => {
                open.end = piece.end;
            }
            _ => passages.push(piece),
        }
    }
    passages
}

/// The tokens of a query that are not stop words.
pub(crate) fn content_tokens(text: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    Analyzer::default().tokens(text, |token| tokens.push(token));
    tokens.retain(|token| !token.is_stop());
    tokens
}

/// A sentence whole, or cut up if it is too long: after a comma if possible, else at a space.
fn pieces(text: &str, mut rest: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let mut end = rest.end;
        if rest.len() > MAX_BYTES {
            let earliest = text.floor_char_boundary(rest.start + TARGET_BYTES);
            let window = &text[earliest..text.floor_char_boundary(rest.start + MAX_BYTES)];
            let comma = window.match_indices([',', ';', '，', '；']).next();
            let cut = comma.map(|(at, mark)| at + mark.len());
            end = earliest + cut.or_else(|| window.find(' ')).unwrap_or(window.len());
        }
        let piece = trimmed(text, rest.start..end);
        rest.start = rest.end - text[end..rest.end].trim_start().len();
        (!piece.is_empty()).then_some(piece)
    })
}

fn trimmed(text: &str, span: Range<usize>) -> Range<usize> {
    let rest = text[span.clone()].trim_start();
    let start = span.end - rest.len();
    start..start + rest.trim_end().len()
}
