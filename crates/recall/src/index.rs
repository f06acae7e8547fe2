//! The in-memory index.

use std::ops::Range;

use crate::postings::Postings;
use crate::text::Analyzer;
use crate::{Hit, Query, Reason, Turn, passages};

/// A searchable conversation. It keeps terms and byte ranges, not the text.
#[derive(Clone, Debug, Default)]
pub struct Index {
    analyzer: Analyzer,
    postings: Postings,
    passages: Vec<(usize, Range<usize>)>,
    turns: usize,
}

impl Index {
    /// Adds the next turn. Turns are numbered from 0, empty ones included.
    pub fn push(&mut self, turn: Turn<'_>) {
        let _ = (turn.speaker, turn.at);
        for span in passages::split(turn.text, turn.source) {
            let id = self.passages.len();
            self.analyzer
                .terms(&turn.text[span.clone()], |term| self.postings.add(term, id));
            self.passages.push((self.turns, span));
        }
        self.turns += 1;
    }

    /// The number of turns.
    pub fn len(&self) -> usize {
        self.turns
    }

    /// Whether no turn has been pushed.
    pub fn is_empty(&self) -> bool {
        self.turns == 0
    }

    /// The passages worth quoting for `query`, best first.
    pub fn search(&self, query: &Query<'_>) -> Vec<Hit> {
        let _ = (query.context, query.now);
        let mut scores = vec![0.0; self.passages.len()];
        Analyzer::default().terms(query.text, |term| {
            let mut found: Vec<_> = self.postings.occurrences(term).collect();
            found.dedup();
            let rarity = (1.0 + scores.len() as f32 / found.len() as f32).ln();
            found.iter().for_each(|&passage| scores[passage] += rarity);
        });
        let mut hits: Vec<_> = (self.passages.iter().zip(scores))
            .filter(|((turn, _), score)| *turn < query.before && *score > 0.0)
            .map(|((turn, span), score)| Hit {
                reason: Reason::Words,
                ..Hit::new(*turn, span.clone(), score)
            })
            .collect();
        hits.sort_by(Hit::by_rank);
        hits.truncate(query.limit);
        hits
    }
}
