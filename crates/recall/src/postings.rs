//! Which passages hold each term.

use ctxmem_text::{Root, Term};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Clone, Debug, Default)]
pub(crate) struct Postings {
    lists: FxHashMap<Term, List>,
    /// The terms that share each root.
    families: FxHashMap<Root, SmallVec<[Term; 2]>>,
}

/// One gap for each occurrence, in LEB128: most take a byte, and most lists need no allocation.
#[derive(Clone, Debug, Default)]
struct List {
    last: usize,
    gaps: SmallVec<[u8; 16]>,
}

impl Postings {
    /// Records one occurrence. Passages arrive in ascending order.
    #[inline]
    pub(crate) fn add(&mut self, term: Term, root: Option<Root>, passage: usize) {
        let list = self.lists.entry(term).or_insert_with(|| {
            if let Some(root) = root {
                self.families.entry(root).or_default().push(term);
            }
            List::default()
        });
        let mut gap = passage - std::mem::replace(&mut list.last, passage);
        while gap >= 0x80 {
            list.gaps.push(gap as u8 | 0x80);
            gap >>= 7;
        }
        list.gaps.push(gap as u8);
    }

    /// The memory of the tables, without the lists that have outgrown them.
    pub(crate) fn table_bytes(&self) -> usize {
        let lists = self.lists.capacity() * size_of::<(Term, List)>();
        let families = self.families.capacity() * size_of::<(Root, SmallVec<[Term; 2]>)>();
        (lists + families) / 7 * 8 + self.lists.len() * size_of::<Term>()
    }

    /// The passage of each occurrence of any term with this root, in ascending order.
    pub(crate) fn family_occurrences(&self, root: Root) -> Vec<usize> {
        let family = self.families.get(&root).into_iter().flatten();
        let mut all: Vec<_> = family.flat_map(|term| self.occurrences(*term)).collect();
        all.sort_unstable();
        all
    }

    /// The passage of each occurrence of `term`, in ascending order.
    pub(crate) fn occurrences(&self, term: Term) -> impl Iterator<Item = usize> {
        let gaps = self.lists.get(&term).map_or(&[][..], |list| &list.gaps);
        gaps.split_inclusive(|byte| *byte < 0x80)
            .scan(0, |passage, gap| {
                *passage += gap
                    .iter()
                    .rfold(0, |sum, byte| sum << 7 | usize::from(byte & 0x7F));
                Some(*passage)
            })
    }
}
