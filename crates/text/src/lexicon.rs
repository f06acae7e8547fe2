//! What `words/lexicon.txt` says about a word.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::WordLists;

const LEXICON: WordLists = WordLists::new(include_str!("../words/lexicon.txt"));

/// The lists that a word is on, as a set.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Kinds(u8);

impl Kinds {
    /// Too common to search for.
    pub(crate) const STOP: Self = Self(1);
    /// "I", "my" and the like.
    pub const SPEAKER: Self = Self(1 << 1);
    /// Liking, disliking or ruling out.
    pub const STANCE: Self = Self(1 << 2);
    /// Tells a time.
    pub const TIME: Self = Self(1 << 3);
    /// Part of asking, more often than the thing asked about.
    pub const FRAMING: Self = Self(1 << 4);
    /// A number that is written out.
    pub const NUMBER: Self = Self(1 << 5);

    /// Whether the set holds `kind`.
    #[inline]
    pub fn has(self, kind: Self) -> bool {
        self.0 & kind.0 != 0
    }
}

pub(crate) fn kinds(word: &str) -> Kinds {
    static KINDS: LazyLock<FxHashMap<&str, Kinds>> = LazyLock::new(|| {
        let mut all: FxHashMap<_, Kinds> = FxHashMap::default();
        for (list, kind) in [
            ("stop", Kinds::STOP),
            ("speaker", Kinds::SPEAKER),
            ("stance", Kinds::STANCE),
            ("time", Kinds::TIME),
            ("framing", Kinds::FRAMING),
            ("number", Kinds::NUMBER),
        ] {
            for word in LEXICON.words(list) {
                all.entry(word).or_default().0 |= kind.0;
            }
        }
        all
    });
    KINDS.get(word).copied().unwrap_or_default()
}

pub(crate) fn base_form(word: &str) -> &str {
    static BASES: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
        LEXICON
            .lines("irregular")
            .filter_map(|line| line.split_once(' '))
            .flat_map(|(base, forms)| forms.split(' ').map(move |form| (form, base)))
            .collect()
    });
    BASES.get(word).copied().unwrap_or(word)
}

pub(crate) fn is_abbreviation(word: &str) -> bool {
    static KNOWN: LazyLock<Vec<&str>> = LazyLock::new(|| LEXICON.words("abbreviations").collect());
    KNOWN.iter().any(|known| known.eq_ignore_ascii_case(word))
}
