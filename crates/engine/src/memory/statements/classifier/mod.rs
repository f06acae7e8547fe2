//! Tells rules and permissions from other sentences, by logistic regression over [`features`].
//!
//! `weights.tsv` was learned from model-written, model-labelled sentences, and is fixed. Each row holds a
//! feature's weight for a rule, its weight for a permission, and its terms.

mod features;
mod wording;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::clause::{Clause, Tie};
use super::reading::Reading;
pub(super) use features::cue_strength;
use features::{Term, describe, key};

const WEIGHTS: &str = include_str!("weights.tsv");
/// In a longer sentence, the words of one clause are drowned by the rest.
const LONGEST_WHOLE: usize = 22;
/// A shorter part of a sentence is a fragment.
const SHORTEST_PART: usize = 3;
/// A clause with cues this strong is judged apart from a long sentence.
const STRONG_CUE: f32 = 0.8;

/// For a rule and for a permission, each against any other sentence.
type LogOdds = [f32; 2];

static MODEL: LazyLock<FxHashMap<u64, LogOdds>> = LazyLock::new(|| {
    let mut model = FxHashMap::with_capacity_and_hasher(WEIGHTS.len() / 20, Default::default());
    model.extend(WEIGHTS.lines().filter_map(parse_row));
    model
});

fn parse_row(row: &str) -> Option<(u64, LogOdds)> {
    let mut cells = row.split(['\t', ' ']);
    let weights = [cells.next()?.parse().ok()?, cells.next()?.parse().ok()?];
    Some((key(cells.map(Term::parse)), weights))
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Chances {
    pub(super) rule: f32,
    pub(super) permission: f32,
}

impl Chances {
    fn from_log_odds(log_odds: LogOdds) -> Self {
        let most = log_odds[0].max(log_odds[1]).max(0.0);
        let [rule, permission] = log_odds.map(|value| (value - most).exp());
        let all = rule + permission + (-most).exp();
        Self {
            rule: rule / all,
            permission: permission / all,
        }
    }

    pub(super) fn either(self) -> f32 {
        self.rule + self.permission
    }
}

/// The chances of a sentence.
///
/// Sentences that run together with no full stop between them count as the likeliest of them.
pub(super) fn classify(text: &str, reading: &Reading) -> Chances {
    let clauses = &reading.clauses;
    let mut best = Chances::default();
    let mut consider = |part: &[Clause]| {
        let chances = weigh(text, reading, part);
        if chances.either() > best.either() {
            best = chances;
        }
    };
    if clauses.is_empty() {
        return best;
    }
    consider(clauses);
    for part in clauses.chunk_by(|_, next| next.tie != Tie::None) {
        let length: usize = part.iter().map(|clause| clause.tokens.len()).sum();
        if part.len() < clauses.len() && length >= SHORTEST_PART {
            consider(part);
        }
        let cued = most_cued(part);
        if length > LONGEST_WHOLE && cue_strength(&part[cued]) >= STRONG_CUE {
            consider(&part[cued..=cued]);
        }
    }
    best
}

fn most_cued(clauses: &[Clause]) -> usize {
    let strengths = clauses.iter().map(cue_strength).enumerate();
    strengths
        .fold((0, 0.0), |a, b| if b.1 > a.1 { b } else { a })
        .0
}

fn weigh(text: &str, reading: &Reading, clauses: &[Clause]) -> Chances {
    let model = &*MODEL;
    let mut sum = [0.0; 2];
    describe(text, reading, clauses, |feature, value| {
        if let Some(weights) = model.get(&key(feature.iter().copied())) {
            sum = [sum[0] + weights[0] * value, sum[1] + weights[1] * value];
        }
    });
    Chances::from_log_odds(sum)
}
