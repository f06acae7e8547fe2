//! The words and figures of a piece of text, as sets.

use std::collections::BTreeSet;

use ctxmem_text::Analyzer;

use super::phrases::phrase;

const SPELLED: [&str; 12] = [
    "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve",
];

/// What a text says, whatever its word order and inflection.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(in crate::memory) struct Terms {
    pub words: BTreeSet<u64>,
    pub figures: BTreeSet<String>,
}

impl Terms {
    pub(in crate::memory) fn of(text: &str) -> Self {
        let mut terms = Self::default();
        let rest = phrase!("figure").replace_all(text, |found: &regex::Captures<'_>| {
            let part = ["digits", "spelled", "numerals", "large"]
                .into_iter()
                .find_map(|name| found.name(name));
            let figure = part.map_or("", |part| part.as_str());
            let spelled = SPELLED.iter().position(|n| n.eq_ignore_ascii_case(figure));
            let figure = spelled.map_or_else(|| figure.replace(',', ""), |n| (n + 1).to_string());
            terms.figures.insert(figure);
            " "
        });
        Analyzer::default().terms(&rest, |term| {
            terms.words.insert(term.get());
        });
        terms
    }

    pub(in crate::memory) fn union<'a>(all: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut union = Self::default();
        for terms in all {
            union.words.extend(&terms.words);
            union.figures.extend(terms.figures.iter().cloned());
        }
        union
    }

    pub(in crate::memory) fn len(&self) -> usize {
        self.words.len() + self.figures.len()
    }

    pub(in crate::memory) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether there is something here, and `other` has all of it.
    pub(in crate::memory) fn is_within(&self, other: &Self) -> bool {
        !self.is_empty()
            && self.words.is_subset(&other.words)
            && self.figures.is_subset(&other.figures)
    }

    /// Whether either is within the other.
    pub(in crate::memory) fn nests_with(&self, other: &Self) -> bool {
        self.is_within(other) || other.is_within(self)
    }
}

/// `text` without its case, spacing and punctuation, which two copies of it may differ in.
pub(in crate::memory) fn bare(text: &str) -> String {
    let kept = |c: &char| c.is_alphanumeric() || "+#".contains(*c);
    let letters: String = text.to_lowercase().chars().filter(kept).collect();
    if letters.is_empty() {
        return text.trim().to_owned();
    }
    letters
}

/// Whether two texts differ in nothing but case, spacing and punctuation. 1.5 is not 15.
pub(in crate::memory) fn is_copy(a: &str, b: &str) -> bool {
    bare(a) == bare(b) && Terms::of(a).figures == Terms::of(b).figures
}
