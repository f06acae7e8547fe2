//! Which turns a search reads.

use std::collections::BTreeSet;
use std::ops::Range;

use ctxmem_message::LocalTime;
use jiff::Timestamp;

use super::keys::intent_keys;
use super::{Lookup, PAGE, Posting, Read, word_keys};
use crate::{Query, similar};

/// A history of up to this many turns is read whole.
pub const READ_WHOLE: usize = 2048;
/// Of a longer one, this many turns are read at most, in blocks.
const MAX_TURNS: usize = 1280;
const BLOCK: usize = 8;
const MAX_BLOCKS: usize = MAX_TURNS / BLOCK;
/// The newest turns are always read. The last page has no postings until it is full.
const NEWEST_BLOCKS: usize = 2 * PAGE / BLOCK;
/// A chosen turn brings this many blocks on either side of its own, for the priors.
const BLOCKS_AROUND: usize = 2;
/// The query's context gets one in this many of the keys, the postings and the turns.
const CONTEXT_PARTS: usize = 5;

/// The choice of turns for one query. Drive it as a [`Lookup`], then take its
/// [`ranges`](Self::ranges).
#[derive(Clone, Debug)]
pub struct Choice {
    turns: usize,
    own: Lookup,
    context: Lookup,
    is_reading_context: bool,
    /// The turns of the similar passages, best first.
    similar: Vec<usize>,
    similar_share: f32,
}

impl Choice {
    /// A choice among turns `0..turns`. `newest` is the time of the last one that has a time.
    pub fn new(query: &Query<'_>, turns: usize, newest: Option<Timestamp>) -> Self {
        let (mut own, mut context) = (Vec::new(), Vec::new());
        if turns > READ_WHOLE {
            own = intent_keys(query, query.today(newest.map(LocalTime::from)));
            if query.similar_share < 1.0 {
                own.extend(word_keys(query.text));
                context = word_keys(query.context);
            }
        }
        let hits = similar::usable(query.similar).filter(|_| query.similar_share > 0.0);
        let mut hits: Vec<_> = hits.filter(|hit| hit.turn < turns).collect();
        hits.sort_by(|a, b| a.by_rank(b));
        Self {
            turns,
            own: Lookup::of_keys(own, turns, 1),
            context: Lookup::of_keys(context, turns, CONTEXT_PARTS),
            is_reading_context: false,
            similar: hits.iter().map(|hit| hit.turn).collect(),
            similar_share: query.similar_share,
        }
    }

    /// The reads that are known in advance, as [`Lookup::probes`].
    pub fn probes(&self) -> impl Iterator<Item = Read> {
        self.own.probes().chain(self.context.probes())
    }

    /// The postings to fetch next, or `None` when the choice can be made.
    pub fn next_read(&mut self) -> Option<Read> {
        let own = self.own.next_read();
        self.is_reading_context = own.is_none();
        own.or_else(|| self.context.next_read())
    }

    /// Takes the answer to the last read, newest first.
    pub fn record(&mut self, postings: Vec<Posting>) {
        if self.is_reading_context {
            self.context.record(postings);
        } else {
            self.own.record(postings);
        }
    }

    /// The turns to read, in ascending order: the newest, and those around the best.
    pub fn ranges(&self) -> Vec<Range<usize>> {
        if self.turns <= READ_WHOLE {
            return std::iter::once(0..self.turns).collect();
        }
        let blocks = self.blocks();
        let runs = blocks.chunk_by(|a, b| a + 1 == *b);
        runs.map(|run| run[0] * BLOCK..self.turns.min((run[0] + run.len()) * BLOCK))
            .collect()
    }

    fn blocks(&self) -> Vec<usize> {
        let end = self.turns.div_ceil(BLOCK);
        let (own, context) = (self.best_turns(&self.own), self.best_turns(&self.context));
        let open = MAX_BLOCKS - NEWEST_BLOCKS;
        let for_similar = (open as f32 * self.similar_share) as usize;
        let for_context = (open - for_similar) / CONTEXT_PARTS;
        // Each list gets its share, and then whatever the others leave.
        let shares = [
            (&self.similar, for_similar),
            (&own, open - for_similar - for_context),
            (&context, for_context),
            (&own, open),
            (&self.similar, open),
            (&context, open),
        ];
        let mut chosen: BTreeSet<_> = (end - NEWEST_BLOCKS..end).collect();
        for (turns, share) in shares {
            let full = MAX_BLOCKS.min(chosen.len() + share);
            for block in turns.iter().map(|turn| turn / BLOCK) {
                let around =
                    block.saturating_sub(BLOCKS_AROUND)..end.min(block + BLOCKS_AROUND + 1);
                if chosen.len() + around.len() > full {
                    break;
                }
                chosen.extend(around);
            }
        }
        let spare = (0..end).rev().filter(|block| !chosen.contains(block));
        let spare: Vec<_> = spare.take(MAX_BLOCKS - chosen.len()).collect();
        chosen.extend(spare);
        chosen.into_iter().collect()
    }

    /// As many as could be read, best first. Among equals, the newer first.
    fn best_turns(&self, lookup: &Lookup) -> Vec<usize> {
        let best = lookup.best(MAX_TURNS).into_iter();
        best.filter(|turn| *turn < self.turns).collect()
    }
}
