//! BM25, taken over passages, turns and sittings.

use std::collections::BTreeMap;

use crate::coverage::Coverage;
use crate::layout::Layout;
use crate::nearby::Nearby;
use crate::postings::Postings;
use crate::relevance::Relevance;
use crate::speakers::Speakers;
use ctxmem_text::{Kinds, Root, Shape, Term, Token};

/// BM25's k1.
const SATURATION: f32 = 1.0;
/// BM25's b.
const LENGTH_BIAS: f32 = 0.5;
/// The share of a passage's score that comes from its whole turn.
const WHOLE_TURN: f32 = 0.4;
/// How much it adds to a term's IDF that few sittings hold it.
const TOPICAL: f32 = 0.5;
const TURNS_IN_A_SITTING: usize = 4;

/// Lighter words are the commonest, so spreading them takes most of the time and tells little.
const LEAST_NEARBY: f32 = 0.12;

// The weights of a query's terms, where an ordinary word has 1.
const FRAMING: f32 = 0.3;
const CHARACTER: f32 = 0.6;
const PAIR: f32 = 1.5;
const ROOT: f32 = 0.5;
/// In the text, a speaker's name is mostly someone else greeting them.
const NAME: f32 = 0.1;
/// A term said n times in the query weighs n to this power.
const REPEAT: f32 = 0.3;
const MOST_REPEATS: f32 = 8.0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key {
    Term(Term),
    Root(Root),
}

/// Scores every passage and sitting against `tokens`, in units of one word that occurs only once.
pub(crate) fn score(
    tokens: &[Token],
    names: &[Term],
    postings: &Postings,
    layout: &Layout,
    speakers: &Speakers,
) -> (Relevance, Coverage) {
    let mut passages = Level::new(layout.passages.len(), layout.min_turns, layout);
    let mut turns = Level::new(layout.turns.len(), layout.min_turns, layout);
    let min_sittings = layout.min_turns / TURNS_IN_A_SITTING;
    let mut sittings = Level::new(layout.sittings.len(), min_sittings, layout);
    let mut nearby = Nearby::new(layout);
    let mut coverage = Coverage::new(layout);
    let shapes: BTreeMap<Key, Shape> = tokens
        .iter()
        .map(|t| (Key::Term(t.term), t.shape))
        .collect();
    let unique = turns.idf(1) + TOPICAL * sittings.idf(1);
    for (key, asked) in weigh(tokens, speakers) {
        let occurrences = match key {
            Key::Term(term) => postings.occurrences(term).collect(),
            Key::Root(root) => postings.family_occurrences(root),
        };
        let in_passages = tally(&occurrences, |passage| passage);
        let in_turns = tally(&occurrences, |passage| layout.passages[passage].turn);
        let in_sittings = tally(&occurrences, |passage| {
            layout.turns[layout.passages[passage].turn].sitting
        });
        let topical = asked * sittings.idf(in_sittings.len()) / unique;
        // However often a name comes up, a passage about someone else is seldom the one.
        let is_name = matches!(key, Key::Term(term) if names.binary_search(&term).is_ok() && !speakers.is_name(term));
        let least = if is_name { asked } else { 0.0 };
        let weight = least.max(asked * turns.idf(in_turns.len()) / unique + TOPICAL * topical);
        let shape = shapes.get(&key).copied().unwrap_or(Shape::Word);
        // A term that nothing holds is no rarer than one that a single turn does.
        coverage.add(&in_passages, weight.min(asked), shape);
        if is_name {
            coverage
                .with_name
                .extend(in_passages.iter().map(|(at, _)| at));
        }
        passages.add(&in_passages, weight, |at| layout.passages[at].terms);
        turns.add(&in_turns, weight, |at| layout.turns[at].terms);
        if weight >= LEAST_NEARBY {
            nearby.add(layout, in_turns.iter().map(|(turn, _)| *turn), weight);
        }
        sittings.add(&in_sittings, topical, |at| layout.sittings[at].terms);
    }
    for (score, passage) in passages.scores.iter_mut().zip(&layout.passages) {
        let share = WHOLE_TURN * layout.turns[passage.turn].share_of_lift();
        *score += share * (turns.scores[passage.turn] - *score);
    }
    let relevance = Relevance {
        passages: passages.scores,
        nearby: nearby.scores,
        sittings: sittings.scores,
    };
    (relevance, coverage)
}

/// In a fixed order, so that sums come out the same every time.
pub(crate) fn weigh(
    tokens: &[Token],
    speakers: &Speakers,
) -> impl Iterator<Item = (Key, f32)> + use<> {
    let mut keys: BTreeMap<Key, (f32, f32)> = BTreeMap::new();
    let mut count = |key, weight: f32| {
        let (heaviest, repeats) = keys.entry(key).or_default();
        *heaviest = weight.max(*heaviest);
        *repeats = MOST_REPEATS.min(*repeats + 1.0);
    };
    for token in tokens {
        let weight = if speakers.is_name(token.term) {
            NAME
        } else if token.kinds.has(Kinds::FRAMING) {
            FRAMING
        } else if token.shape == Shape::Pair {
            PAIR
        } else if token.shape == Shape::Character {
            CHARACTER
        } else {
            1.0
        };
        count(Key::Term(token.term), weight);
        if let Some(root) = token.root {
            count(Key::Root(root), weight * ROOT);
        }
    }
    keys.into_iter()
        .map(|(key, (weight, repeats))| (key, weight * repeats.powf(REPEAT)))
}

/// How many of the ascending `occurrences` fall in each unit that has any.
fn tally(occurrences: &[usize], unit_of: impl Fn(usize) -> usize) -> Vec<(usize, f32)> {
    let runs = occurrences.chunk_by(|a, b| unit_of(*a) == unit_of(*b));
    runs.map(|run| (unit_of(run[0]), run.len() as f32))
        .collect()
}

/// What a term of this `weight` adds by occurring `count` times among `length` terms.
pub(crate) fn saturated(weight: f32, count: f32, length: usize, mean_length: f32) -> f32 {
    let size = 1.0 - LENGTH_BIAS + LENGTH_BIAS * length as f32 / mean_length;
    weight * count * (SATURATION + 1.0) / (count + SATURATION * size)
}

/// BM25 with passages, turns or sittings as the documents.
struct Level {
    scores: Vec<f32>,
    mean_length: f32,
    min_units: usize,
}

impl Level {
    fn new(units: usize, min_units: usize, layout: &Layout) -> Self {
        Self {
            scores: vec![0.0; units],
            min_units,
            mean_length: layout.terms as f32 / units.max(1) as f32,
        }
    }

    fn idf(&self, holders: usize) -> f32 {
        let others = self
            .scores
            .len()
            .max(self.min_units)
            .saturating_sub(holders);
        ((others as f32 + 0.5) / (holders as f32 + 0.5)).ln_1p()
    }

    fn add(&mut self, counts: &[(usize, f32)], weight: f32, length: impl Fn(usize) -> usize) {
        for &(unit, count) in counts {
            self.scores[unit] += saturated(weight, count, length(unit), self.mean_length);
        }
    }
}
