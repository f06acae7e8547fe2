//! The extractive summariser: picks the sentences that cover the most of what the source is about.
//!
//! A term weighs more the more messages use it, and nothing once it is covered. A sentence's gain
//! is the weight of its terms for its length, scaled by who said it and what kind of sentence it is.

use ctxmem_budget::Counter;
use ctxmem_message::Role;
use ctxmem_text::{Analyzer, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use super::candidates::{Candidate, LONGEST_SENTENCE, candidates};
use super::source::Passage;
use super::{Depth, Order, Point, Summary, line_cost};
use crate::frame;
use ctxmem_text::opening;

const LONGEST_RESULT: usize = 160;

/// A sentence that gains less than this part of what the best one did is padding.
const LEAST_GAIN: f32 = 0.15;

pub(super) fn summarise(
    counter: &Counter,
    analyzer: &mut Analyzer,
    passages: &[Passage],
    previous: Option<&Summary>,
    order: &Order,
) -> Vec<Point> {
    let candidates = candidates(analyzer, passages, order);
    let pick = |room| pick(counter, passages, &candidates, order.depth, room);
    let Some(previous) = previous else {
        return pick(order.max_tokens);
    };
    // The earlier summary keeps a share in line with what it covers, so the start never washes out
    // and the newest part is never shut out.
    let new_tokens: usize = passages.iter().map(|passage| passage.tokens).sum();
    let share = previous.source_tokens as f64 / (previous.source_tokens + new_tokens).max(1) as f64;
    let for_previous = previous
        .tokens
        .min((order.max_tokens as f64 * share.clamp(0.3, 0.75)) as usize);
    let new = pick(order.max_tokens - for_previous);

    let mut room = order.max_tokens - super::cost(counter, &new);
    let mut by_rank: Vec<&Point> = previous.points.iter().collect();
    by_rank.sort_by_key(|point| point.rank);
    by_rank.retain(|point| {
        let left = room.checked_sub(line_cost(counter, &point.text));
        left.inspect(|left| room = *left).is_some()
    });
    let kept = previous.points.iter().filter_map(|point| {
        let rank = by_rank.iter().position(|kept| std::ptr::eq(*kept, point))?;
        Some((rank as f32 / by_rank.len() as f32, &point.text))
    });
    let added = new
        .iter()
        .map(|point| ((point.rank as f32 + 0.5) / new.len() as f32, &point.text));
    let merged: Vec<(f32, &String)> = kept.chain(added).collect();
    let mut ranking: Vec<usize> = (0..merged.len()).collect();
    ranking.sort_by(|&a, &b| merged[a].0.total_cmp(&merged[b].0));
    let mut points: Vec<Point> = merged
        .iter()
        .map(|(_, text)| Point {
            text: (*text).clone(),
            rank: 0,
        })
        .collect();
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
        let covered: f32 = candidate
            .terms
            .iter()
            .filter_map(|term| weights.get(term))
            .sum();
        candidate.prior * covered / (candidate.terms.len() as f32 + 4.0).sqrt()
    };
    let mut queue: Vec<(f32, usize)> = candidates
        .iter()
        .map(|c| gain(c, &weights))
        .zip(0..)
        .collect();
    queue.sort_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)));
    let mut picked: Vec<(usize, Point)> = Vec::new();
    let mut misses = 0;
    let least = queue.last().map_or(0.0, |(best, _)| best * LEAST_GAIN);
    while let Some((hoped, place)) = queue
        .pop()
        .filter(|(hoped, _)| *hoped > least && misses < 12)
    {
        let candidate = &candidates[place];
        // Gains only fall, so one that still holds is the best.
        let now = gain(candidate, &weights);
        if now < hoped {
            queue.insert(
                queue.partition_point(|(other, _)| *other < now),
                (now, place),
            );
            continue;
        }
        let text = point(&passages[candidate.passage], candidate.text, depth);
        let Some(left) = room.checked_sub(line_cost(counter, &text)) else {
            misses += 1;
            continue;
        };
        room = left;
        candidate
            .terms
            .iter()
            .for_each(|term| _ = weights.remove(term));
        picked.push((
            place,
            Point {
                text,
                rank: picked.len(),
            },
        ));
    }
    picked.sort_by_key(|(place, _)| *place);
    picked.into_iter().map(|(_, point)| point).collect()
}

fn point(passage: &Passage, sentence: &str, depth: Depth) -> String {
    let unlisted = ["- ", "* ", "• "]
        .iter()
        .find_map(|bullet| sentence.strip_prefix(bullet));
    let words = unlisted.unwrap_or(sentence).trim_start_matches(['#', ' ']);
    frame::entry(&match passage.role {
        Role::Tool if depth == Depth::ToolOutput => opening(sentence, LONGEST_RESULT),
        Role::Tool => format!("{}: {}", passage.label, opening(sentence, LONGEST_RESULT)),
        _ => format!("{}: {}", passage.label, opening(words, LONGEST_SENTENCE)),
    })
}

fn term_weights(candidates: &[Candidate]) -> FxHashMap<Term, f32> {
    let mut seen = FxHashSet::default();
    let mut messages: FxHashMap<Term, f32> = FxHashMap::default();
    for candidate in candidates {
        for &term in candidate
            .terms
            .iter()
            .filter(|&&term| seen.insert((term, candidate.passage)))
        {
            *messages.entry(term).or_default() += 1.0;
        }
    }
    messages
        .values_mut()
        .for_each(|count| *count = count.min(9.0).sqrt());
    messages
}
