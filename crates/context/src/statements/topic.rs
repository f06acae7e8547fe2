//! What a statement is about, and whether a later statement amends it.

use ctxmem_text::Analyzer;

use super::StatementKind;
use super::lexicon::{Class, LEXICON, Signal};
use super::reading::Reading;
use super::tokens::Shape;

/// The content words of a statement. Its numbers are stable across runs and platforms.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Topic {
    /// Sorted hashes of stems, and of Chinese characters and their pairs.
    pub(crate) terms: Vec<u64>,
    /// Sorted families of alternatives, such as languages or currencies, that it names.
    pub(crate) families: Vec<u64>,
    /// Sorted hashes of the numbers and dates in it.
    pub(crate) figures: Vec<u64>,
    /// It says that something changes: "instead", "no longer", 改成.
    pub(crate) changes: bool,
    pub(crate) negated: bool,
}

/// A bit for each term and family of a topic.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Sketch {
    bits: [u64; 4],
    has_terms: bool,
}

impl Sketch {
    /// False only if [`amends`] is. A statement with no terms, such as a bare figure, may amend any.
    pub(crate) fn may_amend(self, earlier: Self) -> bool {
        let common = self.bits.iter().zip(earlier.bits).map(|(a, b)| a & b);
        !self.has_terms || common.fold(0, |all, bits| all | bits) != 0
    }
}

impl Topic {
    pub(crate) fn of(text: &str) -> Self {
        let reading = Reading::of(text);
        let mut topic = Self {
            changes: reading.has(Class::CHANGE)
                || reading
                    .clauses
                    .iter()
                    .any(|clause| clause.cues[Signal::Retraction] > 0.0),
            negated: reading.has(Class::NEGATION),
            ..Self::default()
        };
        let grammar = Class::FILLER
            | Class::FUNCTION
            | Class::NEGATION
            | Class::CHANGE
            | Class::FINITE
            | Class::SUBORDINATOR
            | Class::DETERMINER
            | Class::MANNER
            | Class::SPEAKER
            | Class::GROUP
            | Class::ADDRESSEE
            | Class::POINTING
            | Class::ANAPHOR
            | Class::LIGHT;
        let (mut content, mut figures) = (String::new(), String::new());
        let mut previous_end = 0;
        for (index, token) in reading.tokens.iter().enumerate() {
            let (word, class) = (&text[token.span.clone()], reading.classes[index]);
            let family = LEXICON.longest(&reading.tokens[index..], |entry| entry.family > 0);
            topic
                .families
                .extend(family.map(|(entry, _)| u64::from(entry.family)));
            let kept = match token.shape {
                Shape::Number => &mut figures,
                _ if class.any(Class::DATE) => &mut figures,
                _ if class.any(grammar) || token.shape.is_break() => continue,
                _ => &mut content,
            };
            if token.span.start != previous_end || token.shape != Shape::Han {
                kept.push(' ');
            }
            kept.push_str(word);
            previous_end = token.span.end;
        }
        Analyzer::default().terms(&content, |term| topic.terms.push(term.get()));
        let hash = |figure: &str| {
            figure.bytes().fold(0_u64, |hash, byte| {
                hash.wrapping_mul(257).wrapping_add(byte.into())
            })
        };
        topic.figures = figures.split_whitespace().map(hash).collect();
        for set in [&mut topic.terms, &mut topic.families, &mut topic.figures] {
            set.sort_unstable();
            set.dedup();
        }
        topic
    }

    pub(crate) fn sketch(&self) -> Sketch {
        let mut bits = [0; 4];
        for key in self.terms.iter().chain(&self.families) {
            bits[(key / 64 % 4) as usize] |= 1 << (key % 64);
        }
        let has_terms = !self.terms.is_empty();
        Sketch { bits, has_terms }
    }

    /// The share of the smaller topic's terms that the other has too, from 0 to 1.
    pub(crate) fn overlap(&self, other: &Self) -> f32 {
        let smaller = self.terms.len().min(other.terms.len());
        shared(&self.terms, &other.terms) as f32 / smaller.max(1) as f32
    }
}

/// The family and the place of each phrase in `text` that belongs to a family.
pub(crate) fn alternatives(text: &str) -> Vec<(u64, std::ops::Range<usize>)> {
    let tokens = Reading::of(text).tokens;
    let starting_at = |index: usize| {
        let (entry, length) = LEXICON.longest(&tokens[index..], |entry| entry.family > 0)?;
        let span = tokens[index].span.start..tokens[index + length - 1].span.end;
        Some((u64::from(entry.family), span))
    };
    (0..tokens.len()).filter_map(starting_at).collect()
}

fn shared(a: &[u64], b: &[u64]) -> usize {
    a.iter()
        .filter(|term| b.binary_search(term).is_ok())
        .count()
}

/// Whether `later` lifts, changes or closes `earlier`.
///
/// It errs towards yes: a wrong link shows one more line, and a missed one shows a stale rule.
pub(crate) fn amends(earlier: (StatementKind, &Topic), later: (StatementKind, &Topic)) -> bool {
    use StatementKind::{
        Decision, Done, Failure, Figure, Permission, Preference, Rejected, Rule, Todo,
    };

    let ((earlier_kind, earlier), (later_kind, later)) = (earlier, later);
    let overlap = earlier.overlap(later);
    let same_family = shared(&earlier.families, &later.families) > 0;
    let (touches, matches) = (
        same_family || overlap >= 0.15,
        same_family || overlap >= 0.5,
    );
    let new_figure = !earlier.figures.is_empty()
        && !later.figures.is_empty()
        && earlier.figures != later.figures;
    match (earlier_kind, later_kind) {
        (Todo | Failure, Done) | (Done, Failure | Todo) | (Decision, Failure) => overlap >= 0.3,
        (Todo, Permission | Rejected | Decision | Rule) => overlap >= 0.3,
        (Figure, Done | Todo) | (Todo, Todo | Figure) => touches && (new_figure || later.changes),
        (Todo | Done | Failure, _) | (_, Todo | Done | Failure) => false,
        (Rule | Preference | Rejected, Permission) | (Permission, Rule) => touches,
        (Decision, Rejected) | (Rejected, Decision) => touches,
        // "Actually, make it 800" names nothing but the new figure.
        _ if later.changes && new_figure && later.terms.is_empty() => true,
        _ if later.changes || new_figure => touches,
        _ => matches && (earlier.terms != later.terms || earlier.negated != later.negated),
    }
}
