//! From text to search terms.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::compounds::{self, Piece};
use crate::lexicon::{self, Kinds};
use crate::stemmer;
use crate::word_key::WordKey;

/// The cache starts afresh at this many words, which bounds its memory.
const MAX_CACHED_WORDS: usize = 100_000;
const MAX_CACHE_GROWTH: usize = 10_000;

/// A word as search sees it: the hash of its lower-cased stem, the same on every platform.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u64);

impl Term {
    fn of(text: &str) -> Self {
        Self(xxh3_64(text.as_bytes()))
    }

    /// The term whose [`get`](Self::get) gave `hash`.
    pub fn from_hash(hash: u64) -> Self {
        Self(hash)
    }

    /// The hash, for use as a key elsewhere.
    pub fn get(self) -> u64 {
        self.0
    }
}

/// The first letters of a stem. They tie "photo" to "photography", and survive many a typo.
pub type Root = [u8; 4];

/// A word with what the lists know about it. Stop words are tokens too.
#[derive(Clone, Copy, Debug)]
pub struct Token {
    /// What search matches.
    pub term: Term,
    /// `None` for a stem that does not start with four Latin letters.
    pub root: Option<Root>,
    /// The lists that the word is on.
    pub kinds: Kinds,
    /// What was cut out of the text.
    pub shape: Shape,
}

/// What a [`Token`] was made from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// A word, a path or an identifier.
    Word,
    /// One CJK character.
    Character,
    /// Two CJK characters.
    Pair,
}

impl Token {
    fn new(stem: &str, kinds: Kinds, shape: Shape) -> Self {
        Self {
            term: Term::of(stem),
            root: None,
            kinds,
            shape,
        }
    }

    fn of_compound(whole: &str) -> Self {
        let is_lower = |byte: u8| byte.is_ascii() && !byte.is_ascii_uppercase();
        if whole.bytes().all(is_lower) {
            return Self::new(whole, Kinds::default(), Shape::Word);
        }
        Self::new(&whole.to_lowercase(), Kinds::default(), Shape::Word)
    }

    fn of_cjk(text: &str, shape: Shape) -> Self {
        Self::new(text, lexicon::kinds(text), shape)
    }

    /// Whether the word is too common to search for.
    #[inline]
    pub fn is_stop(self) -> bool {
        self.kinds.has(Kinds::STOP)
    }
}

/// Turns text into [`Term`]s. Reuse one: it caches stems.
#[derive(Clone, Debug, Default)]
pub struct Analyzer {
    known: FxHashMap<WordKey, Token>,
    /// Room for the stem of a new word.
    stem: String,
}

impl Analyzer {
    /// Calls `emit` with each term of `text`, in order and with repeats.
    ///
    /// Stop words give nothing. Identifiers and paths give the whole and their parts. Chinese,
    /// Japanese and Korean give characters and pairs of characters.
    pub fn terms(&mut self, text: &str, mut emit: impl FnMut(Term)) {
        self.tokens(text, |token| {
            if !token.is_stop() {
                emit(token.term);
            }
        });
    }

    /// As [`terms`](Self::terms), with stop words and with what is known of each word.
    pub fn tokens(&mut self, text: &str, mut emit: impl FnMut(Token)) {
        compounds::split(text, |piece| {
            emit(match piece {
                Piece::Word(word, key) => self.word(word, key),
                Piece::Compound(whole) => Token::of_compound(whole),
                Piece::Character(one) => Token::of_cjk(one, Shape::Character),
                Piece::Pair(two) => Token::of_cjk(two, Shape::Pair),
            });
        });
    }

    #[inline]
    fn word(&mut self, word: &str, key: WordKey) -> Token {
        match self.known.get(&key) {
            Some(token) => *token,
            None => self.new_word(word, key),
        }
    }

    #[cold]
    fn new_word(&mut self, word: &str, key: WordKey) -> Token {
        if self.known.len() >= MAX_CACHED_WORDS {
            self.known.clear();
        }
        if self.known.len() == self.known.capacity() {
            // Doubling would move each word several times while a long history is read.
            self.known
                .reserve((3 * self.known.len()).min(MAX_CACHE_GROWTH));
        }
        let token = if word.bytes().all(|b| b.is_ascii_lowercase()) {
            read_word(word, &mut self.stem)
        } else {
            read_word(&word.to_lowercase(), &mut self.stem)
        };
        self.known.insert(key, token);
        token
    }
}

fn read_word(lower: &str, stem: &mut String) -> Token {
    let mut kinds = lexicon::kinds(lower);
    let bare = match lower.rsplit_once('\'') {
        Some((head, "s" | "m" | "d" | "re" | "ve" | "ll")) => {
            kinds = lexicon::kinds(head);
            head
        }
        _ => lower,
    };
    if kinds.has(Kinds::STOP) || bare.len() > stemmer::MAX_BYTES {
        return Token::new(bare, kinds, Shape::Word);
    }
    let base = lexicon::base_form(bare);
    // Few endings can be a suffix.
    let stem = match base.as_bytes() {
        [.., b's' | b'y' | b'e' | b'i']
        | [.., b'e', b'd']
        | [.., b'i', b'c']
        | [.., b'a' | b'u' | b'l', b'l']
        | [.., b'i', b'n', b'g']
        | [.., b'i', b's', b'm']
        | [.., b'e' | b'o', b'r']
        | [.., b'i', b'o', b'n']
        | [.., b'a' | b'e', b'n', b't'] => {
            stemmer::stem(base, stem);
            stem.as_str()
        }
        _ => base,
    };
    let root = stem
        .as_bytes()
        .first_chunk()
        .copied()
        .filter(|root: &Root| root.iter().all(u8::is_ascii_lowercase));
    Token {
        root,
        ..Token::new(stem, kinds, Shape::Word)
    }
}
