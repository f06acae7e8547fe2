//! Tying the hits of a search to the candidate memories, and ordering the memories for room.

use std::collections::HashSet;

use ctxmem_context::Priority;
use ctxmem_recall::Hit;

use super::Reason;
use super::candidates::Candidate;
use super::chronology::{Chronology, Item};
use crate::statement::overlap;

/// This many matches among the notes get their room before the quotes.
const LEADING_NOTES: usize = 4;

/// Candidates are known here by their index.
pub(super) struct Selection<'a> {
    pub chronology: &'a Chronology<'a>,
    pub candidates: &'a [Candidate],
    pub hits: Vec<Hit>,
    /// Each candidate as a hit, with its later statements.
    pub places: Vec<Hit>,
    /// The candidates that a hit has found, best first.
    pub matched: Vec<usize>,
}

impl Selection<'_> {
    /// Finds the matched candidates. A statement is followed by the memory that superseded it, even
    /// if the two share no word.
    pub(super) fn link(&mut self) {
        let (chronology, candidates) = (self.chronology, self.candidates);
        let successor = |candidate: &Candidate| {
            let is_current = |other: &Candidate| Some(other.memory.id) == candidate.current;
            candidates.iter().position(is_current)
        };
        let place_of = |at: usize| chronology.places[at].clone();
        for hit in &mut self.hits {
            for (at, candidate) in candidates.iter().enumerate() {
                let sources = candidate.memory.sources.iter();
                let mut said_at = sources
                    .filter_map(|source| Some((chronology.turn_of(source)?, source.span.clone())))
                    .chain([place_of(at)]);
                if !said_at.any(|(turn, span)| turn == hit.turn && overlap(&span, &hit.span)) {
                    continue;
                }
                let next = successor(candidate);
                hit.later.extend(next.map(place_of));
                if is_match(hit) {
                    self.matched.push(at);
                    self.matched.extend(next);
                }
            }
        }
        for (place, candidate) in self.places.iter_mut().zip(candidates) {
            place.later.extend(successor(candidate).map(place_of));
        }
    }

    /// Drops superseded notes unless they are `wanted`. Their successors stand for them.
    pub(super) fn filter_superseded(&mut self, wanted: bool) {
        let turns = &self.chronology.turns;
        let is_kept = |turn: usize| match turns.get(&turn) {
            Some(Item::Note(memory)) => wanted || memory.superseded_by.is_none(),
            _ => true,
        };
        for hit in self.hits.iter_mut().chain(&mut self.places) {
            hit.later.retain(|(turn, _)| is_kept(*turn));
            hit.later.sort_by_key(|(turn, span)| (*turn, span.start));
            hit.later.dedup();
        }
        self.hits.retain(|hit| is_kept(hit.turn));
        self.matched.retain(|&at| is_kept(self.places[at].turn));
    }

    /// The candidates to offer, each once, in the order of their claims to room.
    pub(super) fn offers(&self, with_reserve: bool) -> Vec<(usize, Priority)> {
        let all = |is_wanted: fn(&Candidate) -> bool| {
            (0..self.candidates.len()).filter(move |&at| is_wanted(&self.candidates[at]))
        };
        let turns = &self.chronology.turns;
        let is_note = |at: &usize| matches!(turns.get(&self.places[*at].turn), Some(Item::Note(_)));
        let matched = self.matched.iter().copied();

        let mut offers = Vec::new();
        for at in all(|each| each.reason == Some(Reason::Pinned)) {
            offers.push((at, Priority::First));
        }
        let leading = matched.clone().filter(is_note).take(LEADING_NOTES);
        for at in leading.chain(all(|each| each.reason.is_some())) {
            offers.push((at, Priority::BeforeHits));
        }
        offers.extend(matched.map(|at| (at, Priority::AfterHits)));
        if with_reserve {
            offers.extend(all(|each| each.is_reserve).map(|at| (at, Priority::AfterHits)));
        }
        let mut seen = HashSet::new();
        offers.retain(|(at, _)| seen.insert(*at));
        offers
    }

    pub(super) fn reason(&self, at: usize) -> Reason {
        if self.matched.contains(&at) {
            return Reason::Matched;
        }
        self.candidates[at].reason.unwrap_or(Reason::Background)
    }
}

/// Whether a hit was found by the query itself, and is not only background.
fn is_match(hit: &Hit) -> bool {
    use ctxmem_recall::Reason;
    !matches!(hit.reason, Reason::Session | Reason::Preference)
}
