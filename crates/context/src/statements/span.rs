//! Fits a statement's span to what a reader needs: less than a run-on sentence, or a neighbour too.

use std::ops::Range;

use super::clause::Tie;
use super::reading::Reading;
use super::score::LIKELY;
use super::{Statement, StatementKind};

pub(super) const LONGEST_SPAN: usize = 500;

/// The whole sentence if it is short enough, or else the clause `best` and those around it.
pub(super) fn narrow(
    text: &str,
    sentence: Range<usize>,
    reading: &Reading,
    best: usize,
) -> Range<usize> {
    if sentence.len() <= LONGEST_SPAN {
        return sentence;
    }
    let clauses = &reading.clauses;
    let bytes = |index: usize| {
        // A clause is followed by its punctuation, or by the first word of the next.
        let tokens = &clauses[index].tokens;
        let after = &reading.tokens[tokens.end];
        let last = if after.shape.is_break() {
            after
        } else {
            &reading.tokens[tokens.end - 1]
        };
        reading.tokens[tokens.start].span.start..last.span.end
    };
    let mut span = if best < clauses.len() {
        bytes(best)
    } else {
        sentence
    };
    for next in (best + 1..clauses.len()).take_while(|&next| clauses[next].tie != Tie::None) {
        if bytes(next).end - span.start > LONGEST_SPAN {
            break;
        }
        span.end = bytes(next).end;
    }
    for previous in (0..best)
        .rev()
        .take_while(|&index| clauses[index + 1].tie != Tie::None)
    {
        if span.end - bytes(previous).start > LONGEST_SPAN {
            break;
        }
        span.start = bytes(previous).start;
    }
    if span.len() > LONGEST_SPAN {
        let head = &text[span.start..text.floor_char_boundary(span.start + LONGEST_SPAN)];
        span.end = span.start + head.rfind(' ').filter(|&at| at > 0).unwrap_or(head.len());
    }
    span
}

/// Whether two spans are neighbours in one paragraph, and short enough to be one.
pub(super) fn can_join(text: &str, first: &Range<usize>, second: &Range<usize>) -> bool {
    second.end - first.start <= LONGEST_SPAN && {
        let gap = &text[first.end..second.start];
        gap.trim().is_empty() && gap.matches('\n').count() <= 1
    }
}

/// Extends `statement` over the sentence before it, absorbing what was found there.
pub(super) fn take_in_previous(
    text: &str,
    statement: &mut Statement,
    previous: &Range<usize>,
    found: &mut Vec<Statement>,
) {
    let overlapping = found.last().filter(|last| last.span.end > previous.start);
    let before = overlapping.map_or(previous, |last| &last.span).clone();
    // Any other kind keeps its own place, so that it can amend or be amended.
    let absorbable = overlapping.is_none_or(|last| {
        last.kind == StatementKind::Rule || last.confidence < statement.confidence.min(LIKELY)
    });
    if absorbable && can_join(text, &before, &statement.span) {
        statement.span.start = before.start;
        if let Some(absorbed) = found.pop_if(|last| last.span.end > before.start) {
            statement.confidence = statement.confidence.max(absorbed.confidence);
        }
    }
}
