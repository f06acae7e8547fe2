//! The word lists of `words/`, as one trie over tokens.
//!
//! A section opens with `[class …]` or `[signal weight]` and lists phrases, separated by commas or
//! line breaks. In a phrase, `{a|b|}` is a choice, `#` any number, `@` any code or path, `.`
//! the end of a clause, and a leading `^` the start of one. The longest phrase wins, so listing 别人
//! under `[plain]` hides the 别 in it.

use std::ops::{BitOr, Index, IndexMut};
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::tokens::{Token, tokens};

pub(super) const WORD_LISTS: [&str; 5] = [
    include_str!("words/grammar_en.txt"),
    include_str!("words/grammar_zh.txt"),
    include_str!("words/cues_en.txt"),
    include_str!("words/cues_zh.txt"),
    include_str!("words/families.txt"),
];

pub(super) static LEXICON: LazyLock<Lexicon> = LazyLock::new(Lexicon::load);

/// A set of word classes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Class(u32);

macro_rules! classes {
    ($($(#[$doc:meta])* $name:ident = $bit:literal,)*) => {
        impl Class {
            $($(#[$doc])* pub(super) const $name: Self = Self(1 << $bit);)*
            const NAMES: &[(&str, Self)] = &[$((stringify!($name), Self::$name)),*];
        }
    };
}

classes! {
    /// May stand before the first word that counts: "also", "by the way".
    FILLER = 0,
    /// Announces an imperative: "please".
    APPEAL = 1,
    /// An appeal in the form of a question: "could you".
    POLITE = 2,
    VERB = 3,
    /// A verb about how to behave: "keep", "avoid".
    CONDUCT = 4,
    /// A verb that asks for one piece of work: "write", "explain".
    REQUEST = 5,
    SPEAKER = 6,
    GROUP = 7,
    ADDRESSEE = 8,
    POINTING = 9,
    SUBORDINATOR = 10,
    ASKING = 11,
    FINITE = 12,
    COPULA = 13,
    PAST = 14,
    REPORTED = 15,
    HEDGE = 16,
    DETERMINER = 17,
    /// Opens an object that is one particular thing: "a", "this".
    SINGLE = 18,
    MANNER = 19,
    FUNCTION = 20,
    NEGATION = 21,
    CHANGE = 22,
    ANAPHOR = 23,
    UNIT = 24,
    DATE = 25,
    REASON = 26,
    /// A set phrase of small talk: "don't worry".
    IDIOM = 27,
    /// Only hides the shorter phrases within it.
    PLAIN = 28,
    /// Says how binding a statement is, and nothing of its topic: "use", "必须".
    LIGHT = 29,
    /// Praises, describes or guesses, which rules seldom do: "lovely", "seems", 觉得.
    REMARK = 30,
}

impl Class {
    pub(super) const NONE: Self = Self(0);

    pub(super) fn any(self, of: Self) -> bool {
        self.0 & of.0 != 0
    }
}

impl BitOr for Class {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What a cue phrase is evidence of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Signal {
    Rule,
    /// A rule, unless the clause is narrative.
    Policy,
    Permission,
    Retraction,
    Preference,
    Decision,
    Rejected,
    Failure,
    Todo,
    Done,
    /// A figure that binds the work.
    Binding,
}

impl Signal {
    pub(super) fn needs_user(self) -> bool {
        matches!(
            self,
            Self::Rule | Self::Policy | Self::Permission | Self::Retraction | Self::Preference
        )
    }
}

const SIGNALS: [(&str, Signal); 11] = [
    ("rule", Signal::Rule),
    ("policy", Signal::Policy),
    ("permission", Signal::Permission),
    ("retraction", Signal::Retraction),
    ("preference", Signal::Preference),
    ("decision", Signal::Decision),
    ("rejected", Signal::Rejected),
    ("failure", Signal::Failure),
    ("todo", Signal::Todo),
    ("done", Signal::Done),
    ("binding", Signal::Binding),
];

/// Two independent pieces of evidence, each from 0 to 1, taken together.
pub(super) fn either(a: f32, b: f32) -> f32 {
    a + b - a * b
}

/// The evidence for each signal.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cues([f32; SIGNALS.len()]);

impl Index<Signal> for Cues {
    type Output = f32;

    fn index(&self, signal: Signal) -> &f32 {
        &self.0[signal as usize]
    }
}

impl IndexMut<Signal> for Cues {
    fn index_mut(&mut self, signal: Signal) -> &mut f32 {
        &mut self.0[signal as usize]
    }
}

/// What the lists say of one phrase. It is small, since there are thousands.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Entry {
    pub(super) class: Class,
    /// Signals with their weights in hundredths: anywhere in a clause, and at its start.
    cues: [Option<(Signal, u8)>; 2],
    /// Words of one family are alternatives to each other. Zero is no family.
    pub(super) family: u8,
    continues: bool,
}

impl Entry {
    pub(super) fn cue(&self, opens_clause: bool) -> Option<(Signal, f32)> {
        let [anywhere, opening] = self.cues;
        let (signal, weight) = opening.filter(|_| opens_clause).or(anywhere)?;
        Some((signal, f32::from(weight) / 100.0))
    }

    /// The entry that a section's heading gives to its phrases.
    pub(super) fn from_heading(heading: &str) -> Option<Self> {
        let mut entry = Self::default();
        let (name, value) = heading.split_once(' ').unwrap_or((heading, ""));
        if name == "family" {
            entry.family = value.parse().ok()?;
        } else if let Some(&(_, signal)) = SIGNALS.iter().find(|(known, _)| *known == name) {
            let weight = value.parse::<f32>().ok()? * 100.0;
            entry.cues[0] = Some((signal, weight.round() as u8));
        } else {
            for name in heading.split(' ') {
                let mut known = Class::NAMES.iter();
                let (_, class) = known.find(|(known, _)| known.eq_ignore_ascii_case(name))?;
                entry.class = entry.class | *class;
            }
        }
        Some(entry)
    }
}

pub(super) struct Lexicon {
    /// Keyed by the hash of a phrase's tokens. Every prefix of a phrase is present.
    entries: FxHashMap<u64, Entry>,
}

const ROOT: u64 = 0;

pub(super) fn step(state: u64, key: u64) -> u64 {
    let mixed = (state.rotate_left(23) ^ key).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    mixed ^ (mixed >> 29)
}

impl Lexicon {
    fn load() -> Self {
        let mut lexicon = Self {
            entries: FxHashMap::with_capacity_and_hasher(14_000, Default::default()),
        };
        let mut section = Entry::default();
        for line in WORD_LISTS.iter().flat_map(|list| list.lines()) {
            if let Some(heading) = line.strip_prefix('[') {
                section = Entry::from_heading(heading.trim_end_matches(']')).unwrap_or_default();
            } else if !line.is_empty() && !line.starts_with("# ") {
                for phrase in line.split(',').map(str::trim) {
                    let mut entry = section;
                    if phrase.starts_with('^') {
                        entry.cues.reverse();
                    }
                    lexicon.insert(ROOT, phrase, &entry);
                }
            }
        }
        lexicon
    }

    /// Adds every phrase that `pattern` stands for, after `prefix`.
    fn insert(&mut self, prefix: u64, pattern: &str, new: &Entry) {
        let (fixed, choice) = pattern.split_once('{').unwrap_or((pattern, ""));
        let prefix = self.extend(prefix, fixed);
        if let Some((options, rest)) = choice.split_once('}') {
            for option in options.split('|') {
                let prefix = self.extend(prefix, option);
                self.insert(prefix, rest, new);
            }
            return;
        }
        let entry = self.entries.entry(prefix).or_default();
        entry.class = entry.class | new.class;
        entry.family = entry.family.max(new.family);
        entry.cues = [0, 1].map(|place| entry.cues[place].or(new.cues[place]));
    }

    fn extend(&mut self, mut prefix: u64, words: &str) -> u64 {
        for token in tokens(words, 0..words.len()) {
            self.entries.entry(prefix).or_default().continues = true;
            prefix = step(prefix, token.key);
        }
        prefix
    }

    /// The longest `wanted` phrase that `tokens` start with, and its length.
    pub(super) fn longest(
        &self,
        tokens: &[Token],
        wanted: impl Fn(&Entry) -> bool,
    ) -> Option<(&Entry, usize)> {
        let (mut state, mut found) = (ROOT, None);
        for (index, token) in tokens.iter().enumerate() {
            state = step(state, token.key);
            let Some(entry) = self.entries.get(&state) else {
                break;
            };
            if wanted(entry) {
                found = Some((entry, index + 1));
            }
            if !entry.continues {
                break;
            }
        }
        found
    }
}
