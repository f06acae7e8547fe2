//! What a question for a count, an order or a list is told about the matches that it does not get.

use ctxmem_recall::{Hit, Reason};

use super::source::{Passage, Source};

/// A match counts if it has this part of the best hit's score. Weaker ones share a word by chance.
const MIN_SCORE: f32 = 0.45;

/// How many of `hits` match the question, and are neither among the `quoted` nor shown elsewhere.
pub(super) fn left_out(source: &dyn Source, hits: &[Hit], quoted: &[&Passage]) -> usize {
    let is_left_out = |hit: &&Hit| {
        let is_it = |each: &&Passage| each.turn == hit.turn && each.overlaps(&hit.span);
        source.is_new(hit.turn, &hit.span) && !quoted.iter().any(is_it)
    };
    matches(hits).filter(is_left_out).count()
}

/// The hits that count as matches.
pub(super) fn matches(hits: &[Hit]) -> impl Iterator<Item = &Hit> {
    let floor = hits.first().map_or(0.0, |best| best.score * MIN_SCORE);
    hits.iter().filter(move |hit| {
        matches!(hit.reason, Reason::Words | Reason::Similar) && hit.score >= floor
    })
}

/// The line under the quotes. A search returns only so many hits, so the number is a lower bound.
pub(super) fn notice(left_out: usize) -> String {
    match left_out {
        0 => "(Found by a search, which can miss mentions in other words.)".to_owned(),
        1 => "(Not shown: at least 1 more passage that matched the search.)".to_owned(),
        _ => format!("(Not shown: at least {left_out} more passages that matched the search.)"),
    }
}
