//! The word lists under `words/`, read on first use.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// The lines of a word list, without its comments and blank lines.
pub fn lines(file: &'static str) -> impl Iterator<Item = &'static str> {
    file.lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn words(file: &'static str) -> impl Iterator<Item = &'static str> {
    lines(file).flat_map(str::split_whitespace)
}

/// The lists that a word is on, as a set.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Kinds(u8);

impl Kinds {
    /// Too common to search for.
    pub const STOP: Self = Self(1);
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
    pub fn has(self, kind: Self) -> bool {
        self.0 & kind.0 != 0
    }

    fn with(self, kind: Self) -> Self {
        Self(self.0 | kind.0)
    }
}

pub(crate) fn kinds(word: &str) -> Kinds {
    static KINDS: LazyLock<FxHashMap<&str, Kinds>> = LazyLock::new(|| {
        let mut all: FxHashMap<_, _> = words(include_str!("../words/stop.txt"))
            .map(|word| (word, Kinds::STOP))
            .collect();
        for (name, kind) in [
            ("speaker", Kinds::SPEAKER),
            ("stance", Kinds::STANCE),
            ("time", Kinds::TIME),
            ("framing", Kinds::FRAMING),
            ("number", Kinds::NUMBER),
        ] {
            let listed =
                lines(include_str!("../words/cues.txt")).filter_map(|line| line.strip_prefix(name));
            for word in listed.flat_map(str::split_whitespace) {
                let kinds = all.entry(word).or_default();
                *kinds = kinds.with(kind);
            }
        }
        all
    });
    KINDS.get(word).copied().unwrap_or_default()
}

pub(crate) fn base_form(word: &str) -> &str {
    static BASES: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
        lines(include_str!("../words/irregular.txt"))
            .filter_map(|line| line.split_once(' '))
            .flat_map(|(base, forms)| forms.split(' ').map(move |form| (form, base)))
            .collect()
    });
    BASES.get(word).copied().unwrap_or(word)
}

pub(crate) fn is_abbreviation(word: &str) -> bool {
    static KNOWN: LazyLock<Vec<&str>> =
        LazyLock::new(|| words(include_str!("../words/abbreviations.txt")).collect());
    KNOWN.iter().any(|known| known.eq_ignore_ascii_case(word))
}
