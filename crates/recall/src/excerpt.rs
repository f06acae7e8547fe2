//! An index of some turns, built for one query.

use std::collections::BTreeSet;

use ctxmem_text::{Root, Term};
use rustc_hash::FxHashSet;

use crate::pages::{Key, Lookup};
use crate::passages::content_tokens;
use crate::{Entry, Hit, Index, Query};

/// Later statements are looked up for this many of the best hits.
const MAX_FOLLOWED_HITS: usize = 4;
/// That lookup gets one in this many of the usual keys and postings.
const FOLLOWING_PARTS: usize = 3;

/// Some turns of a conversation, indexed from their [entries](Entry) for one query.
///
/// Given every turn, it finds what an [`Index`] finds, with the same scores.
///
/// ```
/// use ctxmem_recall::{Entry, Excerpt, Query, Source, Document};
/// use ctxmem_text::Analyzer;
///
/// let mut excerpt = Excerpt::new(Query::new("cello"));
/// for (turn, text) in [(7, "The train was late."), (900, "I bought a cello.")] {
///     excerpt.push(turn, &Entry::new(Document::new(text, Source::User), &mut Analyzer::default()));
/// }
/// assert_eq!(excerpt.search()[0].turn, 900);
/// ```
#[derive(Clone, Debug)]
pub struct Excerpt<'a> {
    query: Query<'a>,
    terms: FxHashSet<Term>,
    roots: FxHashSet<Root>,
    index: Index,
    /// The number in the conversation of each turn in the index.
    turns: Vec<usize>,
}

impl<'a> Excerpt<'a> {
    /// An excerpt with no turns yet.
    pub fn new(query: Query<'a>) -> Self {
        let tokens = [query.text, query.context].map(content_tokens).concat();
        Self {
            query,
            terms: tokens.iter().map(|token| token.term).collect(),
            roots: tokens.iter().filter_map(|token| token.root).collect(),
            index: Index::for_query(&query),
            turns: Vec::new(),
        }
    }

    /// Adds a later turn. A gap in the numbers ends a session, and a turn that is not later than
    /// the last is ignored.
    pub fn push(&mut self, turn: usize, entry: &Entry) {
        let last = self.turns.last().copied();
        if last.is_some_and(|last| turn <= last) {
            return;
        }
        let follows_gap = last.is_some_and(|last| turn - last > 1);
        self.turns.push(turn);
        self.index
            .push_entry(entry, follows_gap, self.query.is_for_quoting, |word| {
                self.terms.contains(&word.term())
                    || word.root.is_some_and(|root| self.roots.contains(&root))
            });
    }

    /// As [`Index::search`]. The hits carry the numbers that their turns were pushed with.
    pub fn search(&self) -> Vec<Hit> {
        let query = &self.query;
        let before = self.turns.partition_point(|&turn| turn < query.before);
        let place = |turn| self.turns.binary_search(&turn).ok();
        let mut hits = self.index.search_placed(&query.before(before), place);
        self.renumber(&mut hits);
        hits
    }

    /// Fills in the [later](Hit::later) statements of `hits` that were chosen in another way. The
    /// query must be [for quoting](Query::for_quoting), and their turns must have been pushed.
    pub fn link(&self, hits: &mut [Hit]) {
        let last = self.turns.len().saturating_sub(1);
        for hit in hits.iter_mut() {
            hit.turn = last.min(self.turns.partition_point(|&turn| turn < hit.turn));
            hit.later.clear();
        }
        if !self.turns.is_empty() {
            self.index.link_given(hits);
            self.renumber(hits);
        }
    }

    fn renumber(&self, hits: &mut [Hit]) {
        for hit in hits {
            hit.turn = self.turns[hit.turn];
            for (turn, _) in &mut hit.later {
                *turn = self.turns[*turn];
            }
        }
    }

    /// A lookup of the terms of the best `hits` among `turns` turns, unless this excerpt has them
    /// all. A [later](Hit::later) statement need share no word with the query, so the query may
    /// not have chosen it: search again with the best turns of this lookup added.
    pub fn subjects(&self, hits: &[Hit], turns: usize) -> Option<Lookup> {
        let stated = hits.iter().take(MAX_FOLLOWED_HITS).filter_map(|hit| {
            let turn = self.turns.binary_search(&hit.turn).ok()?;
            Some(self.index.stated_in(turn, hit.span.start))
        });
        let mut seen = BTreeSet::new();
        let terms = stated.flatten().filter(|term| seen.insert(**term));
        let keys: Vec<_> = terms.map(|term| (Key::term(*term), 1.0)).collect();
        (!keys.is_empty() && self.turns.len() < turns)
            .then(|| Lookup::of_keys(keys, turns, FOLLOWING_PARTS))
    }
}
