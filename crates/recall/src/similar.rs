//! Base scores from embeddings.

use crate::Hit;
use crate::layout::Layout;
use crate::nearby::reached;
use crate::relevance::Relevance;

/// Cosines fall off more slowly than keyword scores do. This power makes the two alike.
const CONTRAST: f32 = 1.5;

/// The hits that say anything: those with a positive, finite score.
pub(crate) fn usable(hits: &[Hit]) -> impl Iterator<Item = &Hit> + Clone {
    hits.iter()
        .filter(|hit| hit.score.is_finite() && hit.score > 0.0)
}

/// Scores the passages that `hits` name, and each session by its best passage. `place` finds a
/// hit's turn in `layout`.
pub(crate) fn score(
    hits: &[Hit],
    layout: &Layout,
    place: impl Fn(usize) -> Option<usize>,
) -> Relevance {
    let mut relevance = Relevance {
        passages: vec![0.0; layout.passages.len()],
        nearby: vec![0.0; layout.turns.len()],
        sessions: vec![0.0; layout.sessions.len()],
    };
    let floor = floor(hits);
    for hit in usable(hits) {
        let Some(turn) = place(hit.turn) else {
            continue;
        };
        let at = layout.passage_at(turn, hit.span.start);
        let found = layout.passages.get(at);
        if found.is_some_and(|passage| passage.turn == turn && passage.span.start < hit.span.end) {
            let session = layout.turns[turn].session;
            let score = (hit.score - floor).powf(CONTRAST);
            for best in [
                &mut relevance.passages[at],
                &mut relevance.sessions[session],
            ] {
                *best = best.max(score);
            }
            for (other, share) in reached(layout, turn) {
                let best = &mut relevance.nearby[other];
                *best = best.max(share * score);
            }
        }
    }
    relevance
}

/// How far the best hit stands above no match, where the same meaning is 1.
pub(crate) fn closeness(hits: &[Hit]) -> f32 {
    let best = usable(hits).map(|hit| hit.score).fold(0.0, f32::max);
    let floor = floor(hits);
    if best >= 1.0 {
        1.0
    } else {
        (best - floor) / (1.0 - floor)
    }
}

/// The cosine of unrelated texts is well above 0, and differs by model. So what counts as no match
/// is one average step below the worst hit.
fn floor(hits: &[Hit]) -> f32 {
    let scores = usable(hits).map(|hit| hit.score);
    let high = scores.clone().fold(0.0, f32::max);
    let low = scores.clone().fold(high, f32::min);
    if high > low {
        (low - (high - low) / (scores.count() - 1) as f32).max(0.0)
    } else {
        0.0
    }
}
