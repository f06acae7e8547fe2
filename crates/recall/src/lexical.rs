//! BM25, taken over passages, turns and sessions.

use std::collections::BTreeMap;

use ctxmem_text::{Kinds, Root, Shape, Term, Token};

use crate::bm25::{idf, term_score};
use crate::coverage::Coverage;
use crate::layout::Layout;
use crate::nearby::Nearby;
use crate::postings::Postings;
use crate::relevance::Relevance;
use crate::speakers::Speakers;

/// The share of a passage's score that comes from its whole turn.
const WHOLE_TURN: f32 = 0.4;
/// The weight of a term's IDF over sessions, added to its IDF over turns.
const TOPICAL: f32 = 0.5;
/// Turns a minimum number of turns into one of sessions.
const TURNS_PER_SESSION: usize = 4;

/// Lighter terms are not spread to nearby turns. They are the commonest, so that would take most of
/// the time and tell little.
const MIN_NEARBY_WEIGHT: f32 = 0.12;

// The weights of a query's terms, where an ordinary word has 1.
const FRAMING: f32 = 0.3;
const CHARACTER: f32 = 0.6;
const PAIR: f32 = 1.5;
const ROOT: f32 = 0.5;
/// The weight of a speaker's name, which in the text is mostly someone else addressing them.
const NAME: f32 = 0.1;
/// A term said n times in the query weighs n to this power, with n at most `MAX_REPEATS`.
const REPEAT: f32 = 0.3;
const MAX_REPEATS: f32 = 8.0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum QueryTerm {
    Term(Term),
    Root(Root),
}

/// Scores every passage and session against `tokens`, in units of one word that occurs only once.
pub(crate) fn score(
    tokens: &[Token],
    names: &[Term],
    postings: &Postings,
    layout: &Layout,
    speakers: &Speakers,
) -> (Relevance, Coverage) {
    let mut passages = Level::new(layout.passages.len(), layout.min_turns, layout);
    let mut turns = Level::new(layout.turns.len(), layout.min_turns, layout);
    let min_sessions = layout.min_turns / TURNS_PER_SESSION;
    let mut sessions = Level::new(layout.sessions.len(), min_sessions, layout);
    let mut nearby = Nearby::new(layout);
    let mut coverage = Coverage::new(layout);
    let shapes: BTreeMap<QueryTerm, Shape> = tokens
        .iter()
        .map(|t| (QueryTerm::Term(t.term), t.shape))
        .collect();
    let unique = turns.idf(1) + TOPICAL * sessions.idf(1);
    for (key, asked) in weigh(tokens, speakers) {
        let occurrences = match key {
            QueryTerm::Term(term) => postings.occurrences(term).collect(),
            QueryTerm::Root(root) => postings.family_occurrences(root),
        };
        let in_passages = tally(&occurrences, |passage| passage);
        let in_turns = tally(&occurrences, |passage| layout.passages[passage].turn);
        let in_sessions = tally(&occurrences, |passage| {
            layout.turns[layout.passages[passage].turn].session
        });
        let topical = asked * sessions.idf(in_sessions.len()) / unique;
        // A proper name counts as rare however common it is: a passage without it is seldom the answer.
        let is_name = matches!(key, QueryTerm::Term(term) if names.binary_search(&term).is_ok() && !speakers.is_name(term));
        let min_weight = if is_name { asked } else { 0.0 };
        let weight = min_weight.max(asked * turns.idf(in_turns.len()) / unique + TOPICAL * topical);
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
        if weight >= MIN_NEARBY_WEIGHT {
            nearby.add(layout, in_turns.iter().map(|(turn, _)| *turn), weight);
        }
        sessions.add(&in_sessions, topical, |at| layout.sessions[at].terms);
    }
    for (score, passage) in passages.scores.iter_mut().zip(&layout.passages) {
        let share = WHOLE_TURN * layout.turns[passage.turn].boost_share();
        *score += share * (turns.scores[passage.turn] - *score);
    }
    let relevance = Relevance {
        passages: passages.scores,
        nearby: nearby.scores,
        sessions: sessions.scores,
    };
    (relevance, coverage)
}

/// The weight of each of the query's terms. They come in a fixed order, so that sums come
/// out the same every time.
pub(crate) fn weigh(
    tokens: &[Token],
    speakers: &Speakers,
) -> impl Iterator<Item = (QueryTerm, f32)> + use<> {
    let mut keys: BTreeMap<QueryTerm, (f32, f32)> = BTreeMap::new();
    let mut count = |key, weight: f32| {
        let (heaviest, repeats) = keys.entry(key).or_default();
        *heaviest = weight.max(*heaviest);
        *repeats = MAX_REPEATS.min(*repeats + 1.0);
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
        count(QueryTerm::Term(token.term), weight);
        if let Some(root) = token.root {
            count(QueryTerm::Root(root), weight * ROOT);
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

/// BM25 with passages, turns or sessions as the documents.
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

    fn idf(&self, frequency: usize) -> f32 {
        idf(frequency as f32, self.scores.len().max(self.min_units))
    }

    fn add(&mut self, counts: &[(usize, f32)], weight: f32, length: impl Fn(usize) -> usize) {
        for &(unit, count) in counts {
            self.scores[unit] += term_score(weight, count, length(unit), self.mean_length);
        }
    }
}
