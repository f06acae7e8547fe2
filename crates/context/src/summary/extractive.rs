//! The extractive summariser: picks the sentences that cover the most of what the source is about.
//!
//! A term weighs more the more messages use it, and nothing once it is covered. A sentence's gain
//! is the weight of its terms for its length, scaled by who said it and what kind of sentence it is.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use ctxmem_budget::Counter;
use ctxmem_message::Role;
use ctxmem_recall::text::{Analyzer, Term, sentences};
use rustc_hash::{FxHashMap, FxHashSet};

use super::source::Passage;
use super::{Depth, Order, Point, Summary, line_cost};
use crate::facts::{error_lines, speaker_of};
use crate::frame;
use crate::statements;
use crate::wording::{is_filler, listed, opening};

const LONGEST_SENTENCE: usize = 280;
const LONGEST_RESULT: usize = 160;
/// Long messages say what they have to say at the start and at the end.
const FIRST_SENTENCES: usize = 10;
const LAST_SENTENCES: usize = 3;
const MOST_CANDIDATES: usize = 2_000;
const LEAST_TERMS: usize = 2;

/// A sentence that gains less than this part of what the best one did is padding.
const LEAST_GAIN: f32 = 0.15;

static FINDINGS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .build(listed(include_str!("findings.txt")))
        .ok()
});

struct Candidate<'a> {
    passage: usize,
    text: &'a str,
    terms: Vec<Term>,
    prior: f32,
}

pub(super) fn summarise(
    counter: &Counter,
    passages: &[Passage],
    previous: Option<&Summary>,
    order: &Order,
) -> Vec<Point> {
    let Some(previous) = previous else {
        return pick(counter, passages, order.depth, order.max_tokens);
    };
    // The earlier summary keeps a share in line with what it covers, so the start never washes out
    // and the newest part is never shut out.
    let new_tokens: usize = passages.iter().map(|passage| passage.tokens).sum();
    let share = previous.source_tokens as f64 / (previous.source_tokens + new_tokens).max(1) as f64;
    let for_previous = previous
        .tokens
        .min((order.max_tokens as f64 * share.clamp(0.3, 0.75)) as usize);
    let new = pick(
        counter,
        passages,
        order.depth,
        order.max_tokens - for_previous,
    );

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

fn pick(counter: &Counter, passages: &[Passage], depth: Depth, mut room: usize) -> Vec<Point> {
    let candidates = candidates(passages, depth);
    let mut weights = term_weights(&candidates);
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

fn candidates<'a>(passages: &'a [Passage], depth: Depth) -> Vec<Candidate<'a>> {
    let mut analyzer = Analyzer::default();
    let mut candidates = Vec::new();
    for (place, passage) in passages.iter().enumerate() {
        let scored = match passage.role {
            Role::Tool => result_lines(&passage.text, depth),
            _ => spoken_sentences(passage, depth),
        };
        // Later messages build on earlier ones, and say where things stand.
        let lateness = 0.75 + 0.25 * (place + 1) as f32 / passages.len() as f32;
        for (text, prior) in scored {
            let prior = prior * lateness;
            let mut terms = Vec::new();
            analyzer.terms(
                &text[..text.floor_char_boundary(LONGEST_SENTENCE)],
                |term| terms.push(term),
            );
            terms.sort_unstable();
            terms.dedup();
            if terms.len() >= LEAST_TERMS {
                candidates.push(Candidate {
                    passage: place,
                    text,
                    terms,
                    prior,
                });
            }
        }
    }
    if candidates.len() > MOST_CANDIDATES {
        let mut priors: Vec<f32> = candidates.iter().map(|candidate| candidate.prior).collect();
        priors.sort_by(|a, b| b.total_cmp(a));
        candidates.retain(|candidate| candidate.prior >= priors[MOST_CANDIDATES]);
    }
    candidates
}

/// Errors, and what a result starts and ends with. A summary of the result itself sees more lines.
fn result_lines(text: &str, depth: Depth) -> Vec<(&str, f32)> {
    let mut lines: Vec<(&str, f32)> = error_lines(text)
        .into_iter()
        .take(4)
        .map(|line| (&text[line], 0.8))
        .collect();
    let is_informative = |line: &&str| line.len() > 16;
    if depth == Depth::ToolOutput {
        let pieces = sentences(text).flat_map(|line| text[line].split_inclusive("},"));
        let pieces = pieces.take(MOST_CANDIDATES / 4).zip(0u16..);
        lines.extend(pieces.map(|(line, place)| (line, 0.6 + 0.4 / f32::from(place + 1))));
    } else if lines.is_empty() {
        lines.extend(
            text.lines()
                .map(str::trim)
                .find(is_informative)
                .map(|line| (line, 0.15)),
        );
    }
    lines
}

fn spoken_sentences<'a>(passage: &'a Passage, depth: Depth) -> Vec<(&'a str, f32)> {
    let text: &str = &passage.text;
    let mut in_code = false;
    let mut spans: Vec<_> = sentences(text)
        .filter(|span| {
            let is_fence = text[span.clone()].starts_with("```");
            in_code ^= is_fence;
            !in_code && !is_fence
        })
        .collect();
    let stated = speaker_of(passage.role)
        .map(|speaker| statements::find(text, speaker))
        .unwrap_or_default();
    let confidence = |start: usize| {
        let holding = stated.get(stated.partition_point(|statement| statement.span.end <= start));
        holding
            .filter(|statement| statement.span.start <= start)
            .map_or(0.0, |statement| statement.confidence)
    };
    let count = spans.len();
    let mut place = 0;
    spans.retain(|span| {
        place += 1;
        place <= FIRST_SENTENCES || place + LAST_SENTENCES > count || confidence(span.start) > 0.0
    });

    let voice = match (passage.role, passage.is_reply, depth) {
        (Role::User, ..) => 1.3,
        (_, true, _) => 1.0,
        (_, false, Depth::Conclusions) => 0.6,
        _ => 0.9,
    };
    let prior = |place: usize, sentence: &str, start: usize| {
        let position = 1.0 / (1.0 + place.min(FIRST_SENTENCES) as f32 / 12.0);
        let is_question = sentence.ends_with(['?', '？']);
        let asks = match (is_question, passage.role) {
            (true, Role::User) => 0.8,
            (true, _) => 0.3,
            _ => 1.0,
        };
        let leads_in = match (
            sentence.ends_with([':', '：']),
            is_filler(sentence) && passage.role != Role::User,
        ) {
            (true, true) => 0.1,
            (false, false) => 1.0,
            _ => 0.3,
        };
        let explains = if FINDINGS
            .as_ref()
            .is_some_and(|cues| cues.is_match(sentence))
        {
            1.6
        } else {
            1.0
        };
        let is_specific = sentence
            .bytes()
            .skip(3)
            .any(|byte| byte.is_ascii_digit() || byte == b'`');
        voice
            * position
            * asks
            * leads_in
            * explains
            * (1.0 + confidence(start))
            * if is_specific { 1.2 } else { 1.0 }
    };
    let scored = spans.into_iter().enumerate();
    scored
        .map(|(place, span)| {
            (
                &text[span.clone()],
                prior(place, &text[span.clone()], span.start),
            )
        })
        .collect()
}
