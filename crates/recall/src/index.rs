//! The in-memory index, and the steps of a search.

use crate::intent::Intent;
use crate::layout::Layout;
use crate::postings::Postings;
use crate::relevance::Relevance;
use crate::speakers::Speakers;
use crate::style::Style;
use crate::text::{Analyzer, Token};
use crate::{Hit, Query, Source, Turn, lexical, passages, priors};

/// The query and its context count equally when the query's best match has this score, where a
/// word that occurs only once scores 1.
const THIN_MATCH: f32 = 0.5;

/// A searchable conversation. It keeps terms and byte ranges, not the text.
#[derive(Clone, Debug, Default)]
pub struct Index {
    analyzer: Analyzer,
    postings: Postings,
    layout: Layout,
    speakers: Speakers,
}

impl Index {
    /// Adds the next turn. Turns are numbered from 0, empty ones included.
    pub fn push(&mut self, turn: Turn<'_>) {
        // A tool's name is an ordinary word, such as "search", and names nobody.
        let name = turn
            .speaker
            .filter(|name| !name.is_empty() && turn.source != Source::Tool);
        let speaker = name.map(|name| self.speakers.number(name, &mut self.analyzer));
        self.layout.start_turn(turn.source, speaker, turn.at);
        for span in passages::split(turn.text, turn.source) {
            let (passage, text) = (self.layout.passages.len(), &turn.text[span.clone()]);
            let mut style = Style::of_punctuation(text);
            let mut terms = 0;
            self.analyzer.tokens(text, |token| {
                style.note(token);
                if !token.is_stop() {
                    self.postings.add(token, passage);
                    terms += 1;
                }
            });
            self.layout.add_passage(span, terms, style);
        }
    }

    /// The number of turns.
    pub fn len(&self) -> usize {
        self.layout.turns.len()
    }

    /// Whether no turn has been pushed.
    pub fn is_empty(&self) -> bool {
        self.layout.turns.is_empty()
    }

    /// The passages worth quoting for `query`, by expected value per token, best first.
    ///
    /// The list runs on past the matches into their surroundings, so take hits until the room is
    /// full. It is empty if the query matches no word, speaker or date.
    pub fn search(&self, query: &Query<'_>) -> Vec<Hit> {
        let tokens = content_tokens(query.text);
        let now = query.now.or(self.layout.newest);
        let intent = Intent::read(query.text, self.speakers.named_in(&tokens), now);
        let relevance = self.relevance(&tokens, query);
        let mut hits = priors::apply(&relevance, &self.layout, &intent, query.before);
        if hits.len() > query.limit {
            hits.select_nth_unstable_by(query.limit, Hit::by_rank);
            hits.truncate(query.limit);
        }
        hits.sort_unstable_by(Hit::by_rank);
        hits
    }

    fn relevance(&self, tokens: &[Token], query: &Query<'_>) -> Relevance {
        let layout = &self.layout;
        let score =
            |tokens: &[Token]| lexical::score(tokens, &self.postings, layout, &self.speakers);
        let own = score(tokens);
        let strength = own.best_before(layout, query.before) / THIN_MATCH;
        let mut relevance = own.normalised(layout, query.before);
        if query.context.is_empty() {
            return relevance;
        }
        let context = score(&content_tokens(query.context)).normalised(layout, query.before);
        // The query keeps a share even when it matches only later turns.
        let share = (1.0 / (1.0 + strength.powi(3))).min(0.8);
        relevance.blend(&context, share);
        relevance.normalised(layout, query.before)
    }
}

fn content_tokens(text: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    Analyzer::default().tokens(text, |token| {
        tokens.extend((!token.is_stop()).then_some(token))
    });
    tokens
}
