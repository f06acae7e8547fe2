//! Cutting a turn into the passages that are scored and quoted.

use std::ops::Range;

use crate::style::Style;
use crate::{Source, Turn};
use ctxmem_text::{Analyzer, Token, sentences};

/// A turn of up to this many bytes is one passage, and no passage of a longer turn exceeds it.
const LONGEST: usize = 600;
/// A user's turn stays whole for longer, since its sentences lean on each other.
const LONGEST_FROM_USER: usize = 1000;
/// A passage of a long turn ends with the sentence that brings it to this many bytes.
pub(crate) const ENOUGH: usize = 240;

/// The spans of `turn` that a search scores, in order. These are what to embed.
pub fn passages(turn: Turn<'_>) -> Vec<Range<usize>> {
    let Turn { text, source, .. } = turn;
    let whole = trimmed(text, 0..text.len());
    let longest = match source {
        Source::User => LONGEST_FROM_USER,
        Source::Assistant | Source::Tool => LONGEST,
    };
    if whole.len() <= longest {
        return Vec::from_iter((!whole.is_empty()).then_some(whole));
    }
    let mut passages: Vec<Range<usize>> = Vec::new();
    for piece in sentences(text).flat_map(|sentence| pieces(text, sentence)) {
        match passages.last_mut() {
            Some(open) if open.len() < ENOUGH && piece.end - open.start <= LONGEST => {
                open.end = piece.end;
            }
            _ => passages.push(piece),
        }
    }
    passages
}

/// Calls `emit` with each token of a passage that is not a stop word, and gives its style.
pub(crate) fn analyse(text: &str, analyzer: &mut Analyzer, mut emit: impl FnMut(Token)) -> Style {
    let mut style = Style::of_characters(text);
    analyzer.tokens(text, |token| {
        style.note(token);
        if !token.is_stop() {
            emit(token);
        }
    });
    style
}

/// A sentence whole, or cut up if it is too long: after a comma if possible, else at a space.
fn pieces(text: &str, mut rest: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let mut end = rest.end;
        if rest.len() > LONGEST {
            let earliest = text.floor_char_boundary(rest.start + ENOUGH);
            let window = &text[earliest..text.floor_char_boundary(rest.start + LONGEST)];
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
