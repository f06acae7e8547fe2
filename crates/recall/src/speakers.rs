//! The named speakers of a conversation.

use ctxmem_text::{Analyzer, Shape, Term, Token};
use rustc_hash::FxHashMap;

#[derive(Clone, Debug, Default)]
pub(crate) struct Speakers {
    numbers: FxHashMap<Box<str>, usize>,
    by_term: FxHashMap<Term, Vec<usize>>,
}

impl Speakers {
    /// The speaker's number, which is new if the name is.
    pub(crate) fn number(&mut self, name: &str, analyzer: &mut Analyzer) -> usize {
        if let Some(&known) = self.numbers.get(name) {
            return known;
        }
        let number = self.numbers.len();
        self.numbers.insert(name.into(), number);
        analyzer.tokens(name, |token| {
            // One character of a Chinese name turns up in too many other words.
            if !token.is_stop() && token.shape != Shape::Character {
                self.by_term.entry(token.term).or_default().push(number);
            }
        });
        number
    }

    pub(crate) fn is_name(&self, term: Term) -> bool {
        self.by_term.contains_key(&term)
    }

    /// The speakers with a part of their name among `tokens`, in ascending order.
    pub(crate) fn named_in(&self, tokens: &[Token]) -> Vec<usize> {
        let mut terms: Vec<_> = tokens.iter().map(|token| token.term).collect();
        terms.sort_unstable();
        terms.dedup();
        let named = terms.iter().filter_map(|term| self.by_term.get(term));
        let mut named: Vec<_> = named.flatten().copied().collect();
        named.sort_unstable();
        named
    }
}
