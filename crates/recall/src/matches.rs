//! Plain BM25, for texts that do not form one conversation.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::Entry;
use crate::bm25::{relative_idf, term_score};
use crate::pages::{Key, Lookup, word_keys};

/// Ranks entries by the words they share with a query, with no priors.
///
/// ```
/// use ctxmem_recall::{Entry, Matches, Source, Document};
/// use ctxmem_text::Analyzer;
///
/// let mut matches = Matches::new("green tea");
/// for text in ["I like tea.", "I like trains.", "I like green tea."] {
///     matches.push(text, &Entry::new(Document::new(text, Source::User), &mut Analyzer::default()));
/// }
/// let found: Vec<_> = matches.ranked(None).into_iter().map(|found| found.label).collect();
/// assert_eq!(found, ["I like green tea.", "I like tea."]);
/// ```
#[derive(Clone, Debug)]
pub struct Matches<T> {
    keys: Vec<(Key, f32)>,
    places: FxHashMap<Key, usize>,
    /// How many passages have each key.
    frequencies: Vec<usize>,
    passages: usize,
    terms: usize,
    found: Vec<(T, Vec<Counted>)>,
}

#[derive(Clone, Debug)]
struct Counted {
    span: Range<usize>,
    terms: usize,
    /// The place of each key that the passage has, and how often it has it.
    counts: Vec<(usize, f32)>,
}

/// The best passage of an entry that shares a word with the query.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Match<T> {
    /// What the entry was pushed with.
    pub label: T,
    /// The passage, in bytes of the entry's text.
    pub span: Range<usize>,
    /// About 1 to 1.5 for each shared word that no other passage has, and less for a common one.
    pub score: f32,
}

impl<T> Matches<T> {
    /// A search for the words of `text`, with no entries yet.
    pub fn new(text: &str) -> Self {
        let keys = word_keys(text);
        Self {
            places: keys.iter().map(|(key, _)| *key).zip(0..).collect(),
            frequencies: vec![0; keys.len()],
            keys,
            passages: 0,
            terms: 0,
            found: Vec::new(),
        }
    }

    /// Whether the query has any term. Stop words and punctuation give none.
    pub fn has_terms(&self) -> bool {
        !self.keys.is_empty()
    }

    /// Adds an entry.
    pub fn push(&mut self, label: T, entry: &Entry) {
        let mut matching = Vec::new();
        for passage in &entry.passages {
            self.passages += 1;
            self.terms += passage.terms();
            let mut counts: Vec<(usize, f32)> = Vec::new();
            for word in &passage.words {
                for &place in Key::of_word(word).filter_map(|key| self.places.get(&key)) {
                    match counts.iter_mut().find(|(known, _)| *known == place) {
                        Some((_, count)) => *count += f32::from(word.count),
                        None => counts.push((place, word.count.into())),
                    }
                }
            }
            for (place, _) in &counts {
                self.frequencies[*place] += 1;
            }
            if !counts.is_empty() {
                let (span, terms) = (passage.span.clone(), passage.terms());
                matching.push(Counted {
                    span,
                    terms,
                    counts,
                });
            }
        }
        if !matching.is_empty() {
            self.found.push((label, matching));
        }
    }

    /// The entries that match, best first and otherwise in the order of pushing.
    ///
    /// If they are the candidates of a `lookup`, its IDF is used, which covers all the turns.
    pub fn ranked(self, lookup: Option<&Lookup>) -> Vec<Match<T>> {
        let weigh = |(&(key, weight), &frequency): (&(Key, f32), &usize)| {
            let known = lookup.and_then(|lookup| lookup.idf_of(key));
            weight * known.unwrap_or_else(|| relative_idf(frequency as f32, self.passages))
        };
        let weights: Vec<f32> = self.keys.iter().zip(&self.frequencies).map(weigh).collect();
        let mean_length = self.terms as f32 / self.passages.max(1) as f32;
        let score = |passage: &Counted| -> f32 {
            let parts = passage.counts.iter().map(|&(place, count)| {
                term_score(weights[place], count, passage.terms, mean_length)
            });
            parts.sum()
        };
        let best = |(label, passages): (T, Vec<Counted>)| {
            let scored = passages.into_iter().rev().map(|p| (score(&p), p.span));
            let (score, span) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
            Some(Match { label, span, score })
        };
        let mut matches: Vec<_> = self.found.into_iter().filter_map(best).collect();
        matches.sort_by(|a, b| b.score.total_cmp(&a.score));
        matches
    }
}
