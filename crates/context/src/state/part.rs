//! The parts of a working state, and the headings that name them.

use std::sync::LazyLock;

use ctxmem_text::WordLists;
use rustc_hash::FxHashMap;

const HEADINGS: WordLists = WordLists::new(include_str!("../../words/state_headings.txt"));

/// A part of a [`WorkingState`](crate::WorkingState).
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum StatePart {
    /// What the task is for.
    Goal,
    /// The user's rules for it.
    Constraints,
    /// Decisions, rejected options, errors and other conclusions.
    Findings,
    /// The turns of earlier phases. A hand-off writes this part again.
    Log,
    /// What the tool calls of those phases did. A hand-off writes this part again.
    Work,
    /// Finished work.
    Done,
    /// Open work.
    Todo,
    /// What comes next.
    Next,
}

impl StatePart {
    /// Every part, in the order in which they are written.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// The name in JSON.
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// The part with this heading, in English or Chinese and in any usual spelling.
    pub fn named(heading: &str) -> Option<Self> {
        static PARTS: LazyLock<FxHashMap<String, StatePart>> = LazyLock::new(|| {
            let names = |&part: &StatePart| part.headings().map(move |name| (letters(name), part));
            StatePart::ALL.iter().rev().flat_map(names).collect()
        });
        PARTS.get(&letters(heading)).copied()
    }

    /// The English heading, the Chinese one, and then others that mean this part.
    pub(super) fn headings(self) -> impl Iterator<Item = &'static str> {
        let lines = HEADINGS.lines(self.as_str());
        lines.flat_map(|line| line.split(", "))
    }

    pub(super) fn is_list(self) -> bool {
        !matches!(self, Self::Goal | Self::Next)
    }
}

fn letters(text: &str) -> String {
    let letters = text.chars().filter(|c| c.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}
