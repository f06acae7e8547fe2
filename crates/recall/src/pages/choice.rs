//! Which pages a search reads.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::keys::intent_keys;
use super::{Lookup, PAGE, Posting, Read, word_keys};
use crate::relevance::best;
use crate::{Query, similar};

/// A search reads at most this many pages. A history that has no more is read whole.
pub const MOST_PAGES: usize = 32;
/// These are always read. The last has no postings until it is full.
const NEWEST_PAGES: usize = 3;
/// The query's context gets one in this many of the keys, the postings and the matching pages.
const CONTEXT_PARTS: usize = 5;

/// The choice of pages for one query. Drive it as a [`Lookup`], then take its [`pages`](Self::pages).
#[derive(Clone, Debug)]
pub struct PageChoice {
    pages: usize,
    own: Lookup,
    context: Lookup,
    is_reading_context: bool,
    /// The pages of the similar passages, best first.
    similar: Vec<usize>,
    similar_share: f32,
}

impl PageChoice {
    /// A choice among turns `0..turns`. `newest` is the time of the last one that has a time.
    pub fn new(query: &Query<'_>, turns: usize, newest: Option<Timestamp>) -> Self {
        let pages = turns.div_ceil(PAGE);
        let (mut own, mut context) = (Vec::new(), Vec::new());
        if pages > MOST_PAGES {
            own = intent_keys(query.text, query.now.or(newest));
            if query.similar_share < 1.0 {
                own.extend(word_keys(query.text));
                context = word_keys(query.context);
            }
        }
        let hits = similar::usable(query.similar).filter(|hit| hit.turn < turns);
        let mut hits: Vec<_> = hits.collect();
        hits.sort_by(|a, b| a.by_rank(b));
        Self {
            pages,
            own: Lookup::of_keys(own, turns, 1),
            context: Lookup::of_keys(context, turns, CONTEXT_PARTS),
            is_reading_context: false,
            similar: hits.iter().map(|hit| hit.turn / PAGE).collect(),
            similar_share: query.similar_share,
        }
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

    /// The pages to read, in ascending order: the newest, and those with the best turns.
    pub fn pages(&self) -> Vec<usize> {
        let newest: Vec<_> = (0..self.pages).rev().take(MOST_PAGES).collect();
        let (own, context) = (ranked(&self.own), ranked(&self.context));
        let open = MOST_PAGES - NEWEST_PAGES;
        let for_similar = (open as f32 * self.similar_share).ceil() as usize;
        let for_context = open.saturating_sub(for_similar) / CONTEXT_PARTS;
        let similar = if for_similar > 0 {
            &self.similar[..]
        } else {
            &[]
        };
        // Each list gets its share, and then whatever the others leave.
        let shares = [
            (&newest[..], NEWEST_PAGES),
            (similar, for_similar),
            (&own, open.saturating_sub(for_similar + for_context)),
            (&context, for_context),
            (&own, MOST_PAGES),
            (similar, MOST_PAGES),
            (&context, MOST_PAGES),
            (&newest, MOST_PAGES),
        ];
        let mut chosen = BTreeSet::new();
        for (pages, share) in shares {
            let full = MOST_PAGES.min(chosen.len() + share);
            for &page in pages {
                if chosen.len() >= full {
                    break;
                }
                chosen.insert(page);
            }
        }
        chosen.into_iter().collect()
    }
}

/// Pages by their best turn. Among equals, the newer first.
fn ranked(lookup: &Lookup) -> Vec<usize> {
    let pages = lookup.pages();
    let mut pages: Vec<_> = (pages.iter().map(|(page, turns)| (*page, best(turns)))).collect();
    pages.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
    pages.into_iter().map(|(page, _)| page).collect()
}
