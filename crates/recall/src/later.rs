//! Later statements on the subject of a hit, found by the rare terms that they share with it.
//!
//! Whether a later one corrects the hit is for the reader to say. This only keeps them together.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use ctxmem_text::Term;
use rustc_hash::FxHashMap;

use crate::bm25::relative_idf;
use crate::layout::Layout;
use crate::postings::Postings;
use crate::relevance::ramp;

/// A term that is in more statements than this is too common to identify a subject.
const MAX_FREQUENCY: usize = 48;
/// Weights fall steeply with frequency, or small talk would all be on one subject.
const IDF_POWER: i32 = 3;
/// The factor on the weight of a term that the query has.
const ASKED: f32 = 2.0;
/// The weight that two statements must share, where a term that only they hold has 1.
const MIN_SHARED: f32 = 0.5;
/// A floor on a statement's total term weight, so that one shared word is never a full overlap.
const MIN_TOTAL: f32 = 2.0;
/// The factor on what two speakers share: one often just repeats the other.
const OTHER_SPEAKER: f32 = 0.4;
/// The overlap needed to link a later statement to a weak hit, and to a strong one. It is lower for
/// strong hits: the model relies on those, so a missed correction costs more than a needless link.
const WEAK_SHARE: f32 = 0.6;
const STRONG_SHARE: f32 = 0.15;
/// From weak to strong.
const STRENGTH: Range<f32> = 0.5..0.9;
/// The newest statements on a subject that follow a hit, beside the one that is most like it.
const NEWEST: usize = 2;
/// A chain of later statements is followed until it has this many.
const MAX_CHAIN: usize = 5;

/// The distinct terms of each statement: a passage by a person, or a model's short reply.
#[derive(Clone, Debug, Default)]
pub(crate) struct Statements {
    terms: Vec<Term>,
    /// Where the terms of each passage end, up to the last statement.
    ends: Vec<usize>,
    count: usize,
}

impl Statements {
    pub(crate) fn add(&mut self, passage: usize, terms: &mut Vec<Term>) {
        terms.sort_unstable();
        terms.dedup();
        self.ends.resize(passage, self.terms.len());
        self.terms.append(terms);
        self.ends.push(self.terms.len());
        self.count += 1;
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        size_of_val(&self.terms[..]) + size_of_val(&self.ends[..])
    }

    pub(crate) fn terms(&self, passage: usize) -> &[Term] {
        let Some(&end) = self.ends.get(passage) else {
            return &[];
        };
        let start = passage.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.terms[start..end]
    }
}

/// The links between statements for one query, worked out as they are asked for.
pub(crate) struct Links<'a> {
    statements: &'a Statements,
    postings: &'a Postings,
    layout: &'a Layout,
    /// The query's terms, sorted.
    asked: Vec<Term>,
    /// The first passage that may not be a hit.
    end: usize,
    weighted: FxHashMap<Term, (f32, Rc<[usize]>)>,
}

impl<'a> Links<'a> {
    pub(crate) fn new(
        statements: &'a Statements,
        postings: &'a Postings,
        layout: &'a Layout,
        mut asked: Vec<Term>,
        before: usize,
    ) -> Self {
        asked.sort_unstable();
        Self {
            statements,
            postings,
            layout,
            asked,
            end: layout.passages_before(before),
            weighted: FxHashMap::default(),
        }
    }

    /// The turn and span of each later statement on the subject of `passage`, and on theirs.
    /// `strength` is 1 for the best hit.
    pub(crate) fn later(&mut self, passage: usize, strength: f32) -> Vec<(usize, Range<usize>)> {
        let mut min_share = WEAK_SHARE + (STRONG_SHARE - WEAK_SHARE) * ramp(strength, STRENGTH);
        let mut chain = BTreeSet::new();
        let mut next = Some(passage);
        while let Some(at) = next.filter(|_| chain.len() < MAX_CHAIN) {
            let mut found = self.overlapping(at);
            found.retain(|(_, share)| *share >= min_share);
            let closest = found.iter().max_by(|a, b| a.1.total_cmp(&b.1));
            let newest = found.iter().rev().take(NEWEST);
            chain.extend(newest.chain(closest).map(|(other, _)| *other));
            next = chain.range(at + 1..).next().copied();
            min_share = WEAK_SHARE;
        }
        let passages = chain.into_iter().map(|at| &self.layout.passages[at]);
        passages.map(|at| (at.turn, at.span.clone())).collect()
    }

    /// The later statements that share rare terms with `passage`, in order, each with the share of
    /// the shorter one that those terms make up.
    fn overlapping(&mut self, passage: usize) -> Vec<(usize, f32)> {
        let layout = self.layout;
        let turn = layout.passages[passage].turn;
        let mut shared: BTreeMap<usize, f32> = BTreeMap::new();
        for &term in self.statements.terms(passage) {
            let (weight, holders) = self.weighted(term);
            for &other in holders.iter().filter(|&&other| other < self.end) {
                let later = layout.passages[other].turn;
                // A model's echo of what a person said is no news.
                let counts =
                    layout.turns[later].is_from_person() || !layout.turns[turn].is_from_person();
                if later > turn && counts {
                    *shared.entry(other).or_default() += weight;
                }
            }
        }
        shared.retain(|_, weight| *weight >= MIN_SHARED);
        let own = self.total(passage);
        let share = |(other, weight): (usize, f32)| {
            let share = weight / own.min(self.total(other)).max(MIN_TOTAL);
            let speaker = layout.turns[layout.passages[other].turn].speaker;
            if speaker == layout.turns[turn].speaker {
                (other, share)
            } else {
                (other, share * OTHER_SPEAKER)
            }
        };
        shared.into_iter().map(share).collect()
    }

    fn total(&mut self, passage: usize) -> f32 {
        let terms = self.statements.terms(passage).iter();
        terms.map(|&term| self.weighted(term).0).sum()
    }

    /// The term's weight, and the statements that hold it.
    fn weighted(&mut self, term: Term) -> (f32, Rc<[usize]>) {
        let weigh = || {
            let mut last = None;
            let holders = self.postings.occurrences(term).filter(|&at| {
                last.replace(at) != Some(at) && !self.statements.terms(at).is_empty()
            });
            let holders: Rc<[usize]> = holders.take(MAX_FREQUENCY + 1).collect();
            if holders.len() > MAX_FREQUENCY {
                return (0.0, Rc::default());
            }
            // Subtract one, so that a term in just two statements gets the full weight of 1.
            let among = self.statements.count.max(self.layout.min_turns);
            let weight = relative_idf(holders.len() as f32 - 1.0, among).powi(IDF_POWER);
            match self.asked.binary_search(&term) {
                Ok(_) => (weight * ASKED, holders),
                Err(_) => (weight, holders),
            }
        };
        self.weighted.entry(term).or_insert_with(weigh).clone()
    }
}
