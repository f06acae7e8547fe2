//! From text to search terms.

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::lexicon;
use super::words::{self, Piece};

/// The cache starts afresh at this many words, which bounds its memory.
const CACHED_WORDS: usize = 100_000;
const LONGEST_STEMMED: usize = 32;

/// A word as search sees it: the hash of its lower-cased stem, the same on every platform.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u64);

impl Term {
    fn of(text: &str) -> Self {
        Self(xxh3_64(text.as_bytes()))
    }

    /// The hash, for use as a key elsewhere.
    pub fn get(self) -> u64 {
        self.0
    }
}

/// Turns text into [`Term`]s. Reuse one: it caches stems.
#[derive(Clone, Debug, Default)]
pub struct Analyzer {
    known: FxHashMap<Term, Option<Term>>,
}

impl Analyzer {
    /// Calls `emit` with each term of `text`, in order and with repeats.
    ///
    /// Stop words give nothing. Identifiers and paths give the whole and their parts. Chinese,
    /// Japanese and Korean give characters and pairs of characters.
    pub fn terms(&mut self, text: &str, mut emit: impl FnMut(Term)) {
        words::split(text, |piece| match piece {
            Piece::Word(word) => self.word(word).into_iter().for_each(&mut emit),
            Piece::Compound(whole) => emit(Term::of(&whole.to_lowercase())),
            Piece::Gram(gram) if lexicon::is_stop(gram) => {}
            Piece::Gram(gram) => emit(Term::of(gram)),
        });
    }

    fn word(&mut self, word: &str) -> Option<Term> {
        if self.known.len() >= CACHED_WORDS {
            self.known.clear();
        }
        *self.known.entry(Term::of(word)).or_insert_with(|| {
            let lower = word.to_lowercase();
            let head = lower.split('\'').next().unwrap_or(&lower);
            if lexicon::is_stop(&lower) || lexicon::is_stop(head) {
                return None;
            }
            if head.len() > LONGEST_STEMMED {
                return Some(Term::of(head));
            }
            let base = lexicon::base_form(head);
            Some(Term::of(&Stemmer::create(Algorithm::English).stem(base)))
        })
    }
}
