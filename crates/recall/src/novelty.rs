//! How much a person's passage adds to what people have said. A report of something brings new
//! words, whereas small talk and the rest of an exchange repeat old ones.

use ctxmem_text::Term;
use rustc_hash::FxHashMap;

/// Added to a passage's length, so that "Wow!" is not all news.
const SMOOTHING: f32 = 3.0;
/// A passage with this many new terms has a novelty of 1.
const MANY_TERMS: f32 = 19.0;

/// The novelty of one passage. Each part is from 0 to about 1.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Novelty {
    /// The share of its terms that nobody had said in its session.
    pub(crate) in_session: f32,
    /// How many of its terms nobody had said at all, on a log scale.
    pub(crate) overall: f32,
}

/// The terms that people have said, each with the last session in which it was said.
#[derive(Clone, Debug, Default)]
pub(crate) struct Vocabulary(FxHashMap<Term, usize>);

impl Vocabulary {
    /// Adds the `terms` of the next passage, which has `length` of them with repeats.
    pub(crate) fn add(
        &mut self,
        terms: impl Iterator<Item = Term>,
        length: usize,
        session: usize,
    ) -> Novelty {
        let (mut in_session, mut overall) = (0.0, 0.0_f32);
        for term in terms {
            let last = self.0.insert(term, session);
            in_session += f32::from(last != Some(session));
            overall += f32::from(last.is_none());
        }
        Novelty {
            in_session: in_session / (length as f32 + SMOOTHING),
            overall: (overall.ln_1p() / MANY_TERMS.ln_1p()).min(1.0),
        }
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.0.capacity() * size_of::<(Term, usize)>() / 7 * 8
    }
}
