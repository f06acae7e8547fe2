//! An index of some turns, built for one query.

use rustc_hash::FxHashSet;

use crate::index::content_tokens;
use crate::{Entry, Hit, Index, Query};
use ctxmem_text::{Root, Term};

/// Some turns of a conversation, indexed from their [entries](Entry) for one query.
///
/// Given every turn, it finds what an [`Index`] finds, with the same scores.
///
/// ```
/// use ctxmem_recall::{Entry, Excerpt, Query, Source, Turn, text::Analyzer};
///
/// let mut excerpt = Excerpt::new(Query::new("cello"));
/// for (turn, text) in [(7, "The train was late."), (900, "I bought a cello.")] {
///     excerpt.push(turn, &Entry::new(Turn::new(text, Source::User), &mut Analyzer::default()));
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
            index: Index::default(),
            turns: Vec::new(),
        }
    }

    /// Adds a later turn. A gap in the numbers ends a sitting, and a turn that is not later than
    /// the last is ignored.
    pub fn push(&mut self, turn: usize, entry: &Entry) {
        let last = self.turns.last().copied();
        if last.is_some_and(|last| turn <= last) {
            return;
        }
        let follows_gap = last.is_some_and(|last| turn - last > 1);
        self.turns.push(turn);
        self.index.push_entry(entry, follows_gap, |word| {
            self.terms.contains(&word.term)
                || word.root.is_some_and(|root| self.roots.contains(&root))
        });
    }

    /// As [`Index::search`]. The hits carry the numbers that their turns were pushed with.
    pub fn search(&self) -> Vec<Hit> {
        let query = &self.query;
        let before = self.turns.partition_point(|&turn| turn < query.before);
        let place = |turn| self.turns.binary_search(&turn).ok();
        let mut hits = self.index.search_placed(&query.before(before), place);
        for hit in &mut hits {
            hit.turn = self.turns[hit.turn];
        }
        hits
    }
}
