//! Scoring turns from a bounded number of postings.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{Key, PAGE, Posting, word_keys};
use crate::bm25::relative_idf;

/// Of a longer query, only the heaviest keys are looked up, since each costs a read.
const MAX_KEYS: usize = 192;
/// This many of a key's newest postings are read first, to estimate its IDF.
const PROBE: usize = 8;
/// After the probes, a lookup reads this many postings for each page, within the next two bounds.
const POSTINGS_PER_PAGE: usize = 8;
const MIN_POSTINGS: usize = 512;
const MAX_POSTINGS: usize = 8192;
/// What a key counts for in a long turn.
const IN_LONG_TURN: f32 = 0.6;

/// A request for the newest postings of a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Read {
    /// The key.
    pub key: Key,
    /// Only pages before this one.
    pub before: usize,
    /// At most this many.
    pub limit: usize,
}

/// A search of postings, which does no I/O: answer each [`next_read`](Self::next_read) with
/// [`record`](Self::record) until there is none.
///
/// It probes each key, then reads the rarest in full until its allowance is spent.
#[derive(Clone, Debug)]
pub struct Lookup {
    lists: Vec<List>,
    turns: usize,
    probed: usize,
    allowance: usize,
    /// The list that the last read was for, and its limit.
    awaited: Option<(usize, usize)>,
}

#[derive(Clone, Debug)]
struct List {
    key: Key,
    weight: f32,
    /// Newest first.
    postings: Vec<Posting>,
    is_complete: bool,
    /// How many turns have the key, or an estimate of that while the list is incomplete.
    frequency: f32,
}

impl Lookup {
    /// A search for the words of `text` among the turns numbered below `turns`.
    pub fn new(text: &str, turns: usize) -> Self {
        Self::of_keys(word_keys(text), turns, 1)
    }

    /// A search that gets one in `parts` of the usual keys and postings.
    pub(crate) fn of_keys(mut keys: Vec<(Key, f32)>, turns: usize, parts: usize) -> Self {
        keys.sort_by(|a, b| b.1.total_cmp(&a.1));
        keys.truncate(MAX_KEYS / parts);
        let list = |(key, weight)| List {
            key,
            weight,
            postings: Vec::new(),
            is_complete: false,
            frequency: 0.0,
        };
        let allowance = (turns / PAGE * POSTINGS_PER_PAGE).clamp(MIN_POSTINGS, MAX_POSTINGS);
        Self {
            lists: keys.into_iter().map(list).collect(),
            turns,
            probed: 0,
            allowance: allowance / parts,
            awaited: None,
        }
    }

    /// The reads that come first. None depends on another's answer, so a store can fetch them
    /// all in one round trip.
    pub fn probes(&self) -> impl Iterator<Item = Read> {
        (self.probed..self.lists.len()).map(|at| self.read_of(at, PROBE))
    }

    /// The postings to fetch next, or `None` when the lookup is done.
    pub fn next_read(&mut self) -> Option<Read> {
        let (at, limit) = if self.probed < self.lists.len() {
            (self.probed, PROBE)
        } else {
            let open = (0..self.lists.len()).filter(|&at| !self.lists[at].is_complete);
            let best = open.max_by(|&a, &b| self.weight_of(a).total_cmp(&self.weight_of(b)));
            (best.filter(|_| self.allowance > 0)?, self.allowance)
        };
        self.awaited = Some((at, limit));
        Some(self.read_of(at, limit))
    }

    fn read_of(&self, at: usize, limit: usize) -> Read {
        let list = &self.lists[at];
        let oldest = list.postings.last().map(|posting| posting.page);
        Read {
            key: list.key,
            before: oldest.unwrap_or(self.turns.div_ceil(PAGE)),
            limit,
        }
    }

    /// Takes the answer to the last read, newest first.
    pub fn record(&mut self, postings: Vec<Posting>) {
        let Some((at, limit)) = self.awaited.take() else {
            return;
        };
        if at == self.probed {
            self.probed += 1;
        } else {
            self.allowance = self.allowance.saturating_sub(postings.len());
        }
        let list = &mut self.lists[at];
        list.is_complete = postings.len() < limit;
        list.postings.extend(postings);
        let seen = list.postings.iter().map(|p| p.mask.count_ones() as f32);
        let oldest = list.postings.last().filter(|_| !list.is_complete);
        let unread = oldest.map_or(0, |posting| posting.page.saturating_mul(PAGE));
        let read = self.turns.saturating_sub(unread).max(1);
        list.frequency = seen.sum::<f32>() * self.turns as f32 / read as f32;
    }

    /// At most `count` of the turns that have a key, by the summed IDF of those they have.
    /// Among equals, the newer is first.
    pub fn best(&self, count: usize) -> Vec<usize> {
        self.best_of(count, |_| true)
    }

    /// As [`best`](Self::best), among the turns that are `wanted`.
    pub fn best_of(&self, count: usize, wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        // The bits of positive numbers sort as the numbers do.
        let mut best: Vec<Reverse<(u32, usize)>> = Vec::new();
        let mut threshold = 1;
        for (page, scores) in self.pages() {
            for (turn, score) in (page * PAGE..).zip(scores) {
                if score.to_bits() >= threshold && wanted(turn) {
                    best.push(Reverse((score.to_bits(), turn)));
                }
            }
            if best.len() / 2 > count {
                threshold = best.select_nth_unstable(count).1.0.0;
                best.truncate(count);
            }
        }
        best.sort_unstable();
        best.iter()
            .take(count)
            .map(|Reverse((_, turn))| *turn)
            .collect()
    }

    /// The score of every turn in each page that has a key.
    fn pages(&self) -> FxHashMap<usize, [f32; PAGE]> {
        let mut pages = FxHashMap::default();
        for (at, list) in self.lists.iter().enumerate() {
            let weight = self.weight_of(at);
            for posting in &list.postings {
                let scores = pages.entry(posting.page).or_insert([0.0; PAGE]);
                let short = posting.mask & !posting.long;
                for (mut mask, weight) in [(short, weight), (posting.long, weight * IN_LONG_TURN)] {
                    while mask != 0 {
                        scores[mask.trailing_zeros() as usize] += weight;
                        mask &= mask - 1;
                    }
                }
            }
        }
        pages
    }

    pub(crate) fn idf_of(&self, key: Key) -> Option<f32> {
        let list = self.lists.iter().find(|list| list.key == key)?;
        Some(relative_idf(list.frequency, self.turns))
    }

    fn weight_of(&self, at: usize) -> f32 {
        self.lists[at].weight * relative_idf(self.lists[at].frequency, self.turns)
    }
}
