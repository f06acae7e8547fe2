//! Base scores from embeddings, and their blend with those from words.

use std::ops::Range;

use crate::coverage::Coverage;
use crate::layout::Layout;
use crate::nearby::reached;
use crate::relevance::{Relevance, Shares, ramp};
use crate::{Hit, Reason};

// Factors on the weight of vectors against words.
/// When a passage has all the query's words, and when none has any.
const SURE_OF_WORDS: f32 = 0.5;
const NO_WORDS: f32 = 8.0;
/// Words add up over an exchange, which cosines do not.
const NEARBY: f32 = 0.4;

/// Over this range of coverage, a passage that no person said comes to keep its score by words.
/// A row of a log has no vector or a vague one, and its words are all that can find it.
const KEEPS_SCORE: Range<f32> = 0.15..0.4;
/// Fewer hits than this may all be on the query's subject, so the worst need not be unrelated.
const MIN_SAMPLE: f32 = 16.0;
/// If even the worst hit has this cosine, the model puts all texts close together.
const COMPRESSED: f32 = 0.65;

/// Blends `similar` into `words`, and says which gave each passage more. Both are normalised.
pub(crate) fn blend(
    words: &mut Relevance,
    similar: &Relevance,
    shares: Shares,
    coverage: &Coverage,
    layout: &Layout,
) -> Vec<Reason> {
    let by_words = words.passages.clone();
    words.blend(similar, shares);
    let mut reasons = Vec::with_capacity(by_words.len());
    for (at, (score, own)) in words.passages.iter_mut().zip(by_words).enumerate() {
        if shares.passages < 1.0 && !layout.turns[layout.passages[at].turn].is_from_person() {
            *score = score.max(own * ramp(coverage.of(at), KEEPS_SCORE));
        }
        if 2.0 * shares.passages * similar.passages[at] > *score {
            reasons.push(Reason::Similar);
        } else {
            reasons.push(Reason::Words);
        }
    }
    reasons
}

/// What vectors get at each level, from the caller's `share` and the `doubt` about the best match
/// by words. A share of 0 or 1 stays so.
pub(crate) fn shares(share: f32, doubt: f32) -> Shares {
    let weight = share * SURE_OF_WORDS * (NO_WORDS / SURE_OF_WORDS).powf(doubt);
    let scaled = |factor: f32| weight * factor / (weight * factor + (1.0 - share));
    Shares {
        passages: scaled(1.0),
        nearby: scaled(NEARBY),
        sessions: scaled(1.0),
    }
}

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
            let score = hit.score - floor;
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
/// is one average step below the worst hit, or lower if there are few hits.
fn floor(hits: &[Hit]) -> f32 {
    let scores = usable(hits).map(|hit| hit.score);
    let high = scores.clone().fold(0.0, f32::max);
    let low = scores.clone().fold(high, f32::min);
    if high <= low {
        return 0.0;
    }
    let count = scores.count() as f32;
    let floor = (low - (high - low) / (count - 1.0)).max(0.0);
    if low < COMPRESSED {
        floor * (count / MIN_SAMPLE).min(1.0)
    } else {
        floor
    }
}
