//! The in-memory index, and the steps of a search.

use jiff::Timestamp;

use crate::entry::Word;
use crate::intent::Intent;
use crate::layout::Layout;
use crate::postings::Postings;
use crate::relevance::Relevance;
use crate::speakers::Speakers;
use crate::{Entry, Hit, Query, Reason, Source, Turn, lexical, passages, priors, similar};
use ctxmem_text::{Analyzer, Token, proper_names};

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
        self.start_turn(turn.source, turn.speaker_name(), turn.at, false);
        for span in passages(turn) {
            let (passage, mut terms) = (self.layout.passages.len(), 0);
            let style = passages::analyse(&turn.text[span.clone()], &mut self.analyzer, |token| {
                self.postings.add(token.term, token.root, passage);
                terms += 1;
            });
            self.layout.add_passage(span, terms, style);
        }
    }

    /// Adds the next turn, in which only the `wanted` words can be found.
    pub(crate) fn push_entry(
        &mut self,
        entry: &Entry,
        follows_gap: bool,
        wanted: impl Fn(&Word) -> bool,
    ) {
        self.start_turn(
            entry.source,
            entry.speaker.as_deref(),
            entry.at,
            follows_gap,
        );
        for (passage, words) in entry.passages() {
            let number = self.layout.passages.len();
            for word in words.iter().filter(|word| wanted(word)) {
                (0..word.count).for_each(|_| self.postings.add(word.term, word.root, number));
            }
            (self.layout).add_passage(passage.span.clone(), passage.terms, passage.style);
        }
    }

    fn start_turn(
        &mut self,
        source: Source,
        name: Option<&str>,
        at: Option<Timestamp>,
        follows_gap: bool,
    ) {
        let speaker = name.map(|name| self.speakers.number(name, &mut self.analyzer));
        self.layout.start_turn(source, speaker, at, follows_gap);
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
        self.search_placed(query, Some)
    }

    /// A search in which `place` finds the turn of each similar passage in this index.
    pub(crate) fn search_placed(
        &self,
        query: &Query<'_>,
        place: impl Fn(usize) -> Option<usize>,
    ) -> Vec<Hit> {
        let tokens = content_tokens(query.text);
        let now = query.now.or(self.layout.newest);
        let intent = Intent::read(query.text, self.speakers.named_in(&tokens), now);
        let (layout, before, share) = (&self.layout, query.before, query.similar_share);
        let mut relevance = self.relevance(&tokens, query);
        let mut reasons = Vec::new();
        if share > 0.0 {
            let similar = similar::score(query.similar, layout, place).normalised(layout, before);
            reasons = relevance.reasons(&similar, share);
            relevance.blend(&similar, share);
            relevance = relevance.normalised(layout, before);
        }
        let found_by = |passage: usize| reasons.get(passage).copied().unwrap_or(Reason::Words);
        let mut hits = priors::apply(&relevance, layout, &intent, before, found_by);
        if hits.len() > query.limit {
            hits.select_nth_unstable_by(query.limit, Hit::by_rank);
            hits.truncate(query.limit);
        }
        hits.sort_unstable_by(Hit::by_rank);
        hits
    }

    fn relevance(&self, tokens: &[Token], query: &Query<'_>) -> Relevance {
        let layout = &self.layout;
        let score = |tokens: &[Token], text| {
            lexical::score(
                tokens,
                &proper_names(text),
                &self.postings,
                layout,
                &self.speakers,
            )
        };
        let own = score(tokens, query.text);
        let strength = own.best_before(layout, query.before) / THIN_MATCH;
        let mut relevance = own.normalised(layout, query.before);
        if query.context.is_empty() {
            return relevance;
        }
        let context =
            score(&content_tokens(query.context), query.context).normalised(layout, query.before);
        // The query keeps a share even when it matches only later turns.
        let share = (1.0 / (1.0 + strength.powi(3))).min(0.8);
        relevance.blend(&context, share);
        relevance.normalised(layout, query.before)
    }
}

pub(crate) fn content_tokens(text: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    Analyzer::default().tokens(text, |token| {
        tokens.extend((!token.is_stop()).then_some(token))
    });
    tokens
}
