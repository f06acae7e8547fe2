//! Which passages hold each term.

use std::num::NonZeroUsize;

use ctxmem_text::{Root, Term};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Clone, Debug, Default)]
pub(crate) struct Postings {
    /// In the order in which their terms first came. Kept apart, they make the tables small.
    lists: Vec<List>,
    places: FxHashMap<Term, usize>,
    /// The newest list among the terms that share each root.
    families: FxHashMap<Root, usize>,
}

/// One gap for each occurrence, in LEB128: most take a byte, and most lists need no allocation.
#[derive(Clone, Debug, Default)]
struct List {
    last: usize,
    gaps: SmallVec<[u8; 16]>,
    /// How far back the list before it in its family is.
    to_relative: Option<NonZeroUsize>,
}

impl List {
    fn occurrences(&self) -> impl Iterator<Item = usize> {
        let gaps = self.gaps.split_inclusive(|byte| *byte < 0x80);
        gaps.scan(0, |passage, gap| {
            *passage += gap
                .iter()
                .rfold(0, |sum, byte| sum << 7 | usize::from(byte & 0x7F));
            Some(*passage)
        })
    }
}

impl Postings {
    /// Records one occurrence. Passages arrive in ascending order.
    #[inline]
    pub(crate) fn add(&mut self, term: Term, root: Option<Root>, passage: usize) {
        let place = match self.places.get(&term) {
            Some(place) => *place,
            None => self.new_list(term, root),
        };
        let list = &mut self.lists[place];
        let mut gap = passage - std::mem::replace(&mut list.last, passage);
        while gap >= 0x80 {
            list.gaps.push(gap as u8 | 0x80);
            gap >>= 7;
        }
        list.gaps.push(gap as u8);
    }

    #[cold]
    fn new_list(&mut self, term: Term, root: Option<Root>) -> usize {
        let place = self.lists.len();
        let relative = root.and_then(|root| self.families.insert(root, place));
        self.places.insert(term, place);
        self.lists.push(List {
            to_relative: relative.and_then(|relative| NonZeroUsize::new(place - relative)),
            ..List::default()
        });
        place
    }

    /// The memory of the tables, without the lists that have outgrown them.
    pub(crate) fn table_bytes(&self) -> usize {
        let slots = self.places.capacity() + self.families.capacity();
        slots * size_of::<(Term, usize)>() / 7 * 8 + self.lists.capacity() * size_of::<List>()
    }

    /// The passage of each occurrence of any term with this root, in ascending order.
    pub(crate) fn family_occurrences(&self, root: Root) -> Vec<usize> {
        let relative = |&place: &usize| Some(place - self.lists[place].to_relative?.get());
        let family = std::iter::successors(self.families.get(&root).copied(), relative);
        let mut all: Vec<_> = family
            .flat_map(|place| self.lists[place].occurrences())
            .collect();
        all.sort_unstable();
        all
    }

    /// The passage of each occurrence of `term`, in ascending order.
    pub(crate) fn occurrences(&self, term: Term) -> impl Iterator<Item = usize> {
        let list = self.places.get(&term).map(|&place| &self.lists[place]);
        list.into_iter().flat_map(List::occurrences)
    }
}
