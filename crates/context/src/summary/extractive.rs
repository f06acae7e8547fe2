//! The extractive summariser: picks the sentences that cover the most of what the source is about.
//!
//! A term weighs more the more messages use it, and nothing once it is covered. A sentence's gain
//! is the weight of its terms for its length, scaled by who said it and what kind of sentence it is.

use ctxmem_budget::Counter;
use ctxmem_message::Role;
use ctxmem_text::{Analyzer, Term, opening};
use rustc_hash::{FxHashMap, FxHashSet};

use super::candidates::{Candidate, MAX_SENTENCE_BYTES, candidates};
use super::source::Passage;
use crate::types::frame::{self, line_cost};
use crate::types::summary::{Depth, Point, Summary, SummarySpec, points_cost};
use crate::types::wording::BULLETS;

const MAX_RESULT_BYTES: usize = 160;
/// After this many sentences that do not fit, the room is as good as full.
const MAX_MISSES: usize = 12;
/// A sentence that gains less than this part of what the best one did is padding.
const MIN_GAIN: f32 = 0.15;

pub(crate) fn summarise(
    counter: &Counter,
    analyzer: &mut Analyzer,
    passages: &[Passage],
    previous: Option<&Summary>,
    spec: &SummarySpec,
) -> Vec<Point> {
    let candidates = candidates(analyzer, passages, spec);
    let pick = |room| pick(counter, passages, &candidates, spec.depth, room);
    let Some(previous) = previous else {
        return pick(spec.max_tokens);
    };
    // The earlier summary keeps a share in line with what it covers. The share is bounded, so that
    // both the start and the newest part always have room.
    let new_tokens: usize = passages.iter().map(|passage| passage.tokens).sum();
    let share = previous.source_tokens as f64 / (previous.source_tokens + new_tokens).max(1) as f64;
    let for_previous = previous
        .tokens
        .min((spec.max_tokens as f64 * share.clamp(0.3, 0.75)) as usize);
    let new = pick(spec.max_tokens - for_previous);

    let mut room = spec.max_tokens - points_cost(counter, &new);
    let mut by_rank: Vec<&Point> = previous.points.iter().collect();
    by_rank.sort_by_key(|point| point.rank);
    by_rank.retain(|point| {
        let left = room.checked_sub(line_cost(counter, &point.text));
        left.inspect(|left| room = *left).is_some()
    });
    let kept = previous.points.iter().filter_map(|point| {
        let rank = by_rank.iter().position(|kept| std::ptr::eq(*kept, point))?;
        Some((rank as f32 / by_rank.len() as f32, point.clone()))
    });
    let added = |point: &Point| ((point.rank as f32 + 0.5) / new.len() as f32, point.clone());
    let (places, mut points): (Vec<f32>, Vec<Point>) = kept.chain(new.iter().map(added)).unzip();
    let mut ranking: Vec<usize> = (0..points.len()).collect();
    ranking.sort_by(|&a, &b| places[a].total_cmp(&places[b]));
    for (rank, place) in ranking.into_iter().enumerate() {
        points[place].rank = rank;
    }
    points
}

fn pick(
    counter: &Counter,
    passages: &[Passage],
    candidates: &[Candidate],
    depth: Depth,
    mut room: usize,
) -> Vec<Point> {
    let mut weights = term_weights(candidates);
    let gain = |candidate: &Candidate, weights: &FxHashMap<Term, f32>| {
        let terms = candidate.terms.iter();
        let covered: f32 = terms.filter_map(|term| weights.get(term)).sum();
        candidate.prior * covered / (candidate.terms.len() as f32 + 4.0).sqrt()
    };
    let gains = candidates.iter().map(|candidate| gain(candidate, &weights));
    let mut queue: Vec<(f32, usize)> = gains.zip(0..).collect();
    queue.sort_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)));
    let mut picked: Vec<(usize, Point)> = Vec::new();
    let mut misses = 0;
    let least = queue.last().map_or(0.0, |(best, _)| best * MIN_GAIN);
    while let Some((hoped, place)) = queue.pop()
        && hoped > least
        && misses < MAX_MISSES
    {
        let candidate = &candidates[place];
        // Gains only fall, so a candidate whose gain has not fallen is still the best.
        let now = gain(candidate, &weights);
        if now < hoped {
            let at = queue.partition_point(|(other, _)| *other < now);
            queue.insert(at, (now, place));
            continue;
        }
        let passage = &passages[candidate.passage];
        let point = point(passage, candidate.text, depth, picked.len());
        let Some(left) = room.checked_sub(line_cost(counter, &point.text)) else {
            misses += 1;
            continue;
        };
        room = left;
        for term in &candidate.terms {
            weights.remove(term);
        }
        picked.push((place, point));
    }
    picked.sort_by_key(|(place, _)| *place);
    picked.into_iter().map(|(_, point)| point).collect()
}

fn point(passage: &Passage, sentence: &str, depth: Depth, rank: usize) -> Point {
    let unlisted = BULLETS.iter().find_map(|mark| sentence.strip_prefix(mark));
    let words = unlisted.unwrap_or(sentence).trim_start_matches(['#', ' ']);
    let words = match passage.role {
        Role::Tool => opening(sentence, MAX_RESULT_BYTES),
        _ => opening(words, MAX_SENTENCE_BYTES),
    };
    let label = match depth {
        Depth::ToolOutput => String::new(),
        _ => format!("{}: ", passage.label),
    };
    let text = frame::entry(&(label + &words));
    let words_start = text.len().saturating_sub(frame::entry(&words).len());
    Point {
        text,
        rank,
        words_start,
    }
}

fn term_weights(candidates: &[Candidate]) -> FxHashMap<Term, f32> {
    let mut seen = FxHashSet::default();
    let mut weights: FxHashMap<Term, f32> = FxHashMap::default();
    for candidate in candidates {
        for &term in &candidate.terms {
            if seen.insert((term, candidate.passage)) {
                *weights.entry(term).or_default() += 1.0;
            }
        }
    }
    for messages in weights.values_mut() {
        *messages = messages.min(9.0).sqrt();
    }
    weights
}
