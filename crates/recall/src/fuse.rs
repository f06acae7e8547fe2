//! Combining the hits of several searches.

use std::collections::BTreeMap;

use crate::Hit;

/// Combines weighted lists of hits into one, best first.
///
/// Each list's scores are scaled so that its best is 1 and both absence and 0 (or its worst
/// score, if that is negative) are 0. Hits with the same turn and span are one hit: their weighted
/// scores add up, and the largest gives the reason. Scores that are not finite, and lists whose
/// weight is not a positive number, are ignored.
///
/// ```
/// use ctxmem_recall::{Hit, fuse};
///
/// let words = [Hit::new(0, 0..9, 12.0), Hit::new(1, 0..5, 9.0)];
/// let vectors = [Hit::new(1, 0..5, 0.8)];
/// assert_eq!(fuse(&[(&words, 0.6), (&vectors, 0.4)])[0].turn, 1);
/// ```
pub fn fuse(lists: &[(&[Hit], f32)]) -> Vec<Hit> {
    let unscored = |hit: &Hit| Hit {
        score: 0.0,
        ..hit.clone()
    };
    let mut shares: BTreeMap<_, (Hit, f32)> = BTreeMap::new();
    for &(hits, weight) in lists.iter().filter(|(_, w)| w.is_finite() && *w > 0.0) {
        let hits = hits.iter().filter(|hit| hit.score.is_finite());
        let scores = hits.clone().map(|hit| f64::from(hit.score));
        let low = scores.clone().fold(0.0, f64::min);
        let range = scores.fold(low, f64::max) - low;
        for hit in hits {
            let scaled = if range > 0.0 {
                (f64::from(hit.score) - low) / range
            } else {
                1.0
            };
            let share = weight * scaled as f32;
            let (fused, largest) = shares
                .entry((hit.turn, hit.span.start, hit.span.end))
                .or_insert_with(|| (unscored(hit), share));
            fused.score += share;
            if share > *largest {
                (fused.reason, *largest) = (hit.reason, share);
            }
        }
    }
    let mut fused: Vec<Hit> = shares.into_values().map(|(hit, _)| hit).collect();
    fused.sort_by(Hit::by_rank);
    fused
}
