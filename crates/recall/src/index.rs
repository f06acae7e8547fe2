//! The in-memory index, and the steps of a search.

use ctxmem_message::LocalTime;
use ctxmem_text::{Analyzer, Kinds, Term, Token, proper_names};

use crate::coverage::Coverage;
use crate::cutoff::Cutoff;
use crate::entry::Word;
use crate::intent::{Intent, discount_counting_words};
use crate::later::{Links, Statements};
use crate::layout::Layout;
use crate::novelty::Vocabulary;
use crate::passages::content_tokens;
use crate::postings::Postings;
use crate::relevance::{Relevance, Shares};
use crate::speakers::Speakers;
use crate::style::Style;
use crate::{Document, Entry, Hit, Query, Reason, Source, lexical, passages, priors, similar};

/// The query and its context count equally when the query's best match has this score, where a
/// word that occurs only once scores 1.
const WEAK_MATCH: f32 = 0.5;
/// A hit's strength for linking is its relative score, capped at its relative coverage plus this.
const COVERAGE_SLACK: f32 = 0.2;
/// The strength of a hit that no query found. It is low, so that only close statements are linked.
const GIVEN_STRENGTH: f32 = 0.6;
/// The minimum size for IDF across conversations, where a new user's whole past may be two lines.
const MIN_TURNS_ACROSS: usize = 200;

/// A searchable conversation. It keeps terms and byte ranges, not the text.
#[derive(Clone, Debug, Default)]
pub struct Index {
    analyzer: Analyzer,
    postings: Postings,
    layout: Layout,
    speakers: Speakers,
    statements: Statements,
    vocabulary: Vocabulary,
}

impl Index {
    pub(crate) fn for_query(query: &Query<'_>) -> Self {
        let mut index = Self::default();
        if query.is_across_conversations {
            index.layout.min_turns = MIN_TURNS_ACROSS;
        }
        index
    }

    /// Adds the next turn. Turns are numbered from 0, empty ones included.
    pub fn push(&mut self, document: Document<'_>) {
        self.start_turn(
            document.source,
            document.speaker_name(),
            document.local_time(),
            false,
        );
        let spans = passages(document);
        let is_statement = self.is_statement(spans.len());
        let mut stated = Vec::new();
        for span in spans {
            let (passage, mut terms) = (self.layout.passages.len(), 0);
            let style = Style::analyse(&document.text[span.clone()], &mut self.analyzer, |token| {
                self.postings.add(token.term, token.root, passage);
                terms += 1;
                if is_statement {
                    stated.push(token.term);
                }
            });
            self.layout.add_passage(span, terms, style);
            if is_statement {
                self.set_novelty(stated.iter().copied());
                self.statements.add(passage, &mut stated);
            }
        }
    }

    /// Adds the next turn, in which only the `wanted` words can be found. A search for
    /// quoting needs every word of a statement.
    pub(crate) fn push_entry(
        &mut self,
        entry: &Entry,
        follows_gap: bool,
        for_quoting: bool,
        wanted: impl Fn(&Word) -> bool,
    ) {
        self.start_turn(
            entry.source,
            entry.speaker.as_deref(),
            entry.local_time(),
            follows_gap,
        );
        let is_statement = for_quoting && self.is_statement(entry.passages.len());
        for passage in &entry.passages {
            let (number, words) = (self.layout.passages.len(), &passage.words);
            if is_statement {
                self.statements
                    .add(number, &mut words.iter().map(Word::term).collect());
            }
            for word in words.iter().filter(|word| is_statement || wanted(word)) {
                for _ in 0..word.count {
                    self.postings.add(word.term(), word.root, number);
                }
            }
            self.layout
                .add_passage(passage.span.clone(), passage.terms(), passage.style);
            self.set_novelty(words.iter().map(Word::term));
        }
    }

    /// Gives the newest passage its novelty, if a person said it.
    fn set_novelty(&mut self, terms: impl Iterator<Item = Term>) {
        let layout = &mut self.layout;
        if let (Some(turn), Some(passage)) = (layout.turns.last(), layout.passages.last_mut())
            && turn.is_from_person()
        {
            passage.novelty = self.vocabulary.add(terms, passage.terms, turn.session);
        }
    }

    fn start_turn(
        &mut self,
        source: Source,
        name: Option<&str>,
        at: Option<LocalTime>,
        follows_gap: bool,
    ) {
        let speaker = name.map(|name| self.speakers.number(name, &mut self.analyzer));
        self.layout.start_turn(source, speaker, at, follows_gap);
    }

    /// Whether the turn just started, of this many passages, states something.
    fn is_statement(&self, passages: usize) -> bool {
        let turn = self.layout.turns.last();
        turn.is_some_and(|turn| {
            turn.is_from_person() || turn.source == Source::Assistant && passages == 1
        })
    }

    /// The number of turns.
    pub fn len(&self) -> usize {
        self.layout.turns.len()
    }

    /// About how much memory it holds, in bytes, beside its analyzer's cache.
    pub fn heap_bytes(&self) -> usize {
        let layout = &self.layout;
        let places = size_of_val(&layout.passages[..]) + size_of_val(&layout.turns[..]);
        let gaps = 2 * layout.terms;
        let stated = self.statements.heap_bytes() + self.vocabulary.heap_bytes();
        self.postings.table_bytes() + gaps + places + stated
    }

    /// Whether no turn has been pushed.
    pub fn is_empty(&self) -> bool {
        self.layout.turns.is_empty()
    }

    /// The passages worth quoting for `query`, by expected value per token, best first.
    ///
    /// The list runs on past the matches into their surroundings, so take hits until the room is
    /// full, or search [`for_quoting`](Query::for_quoting). It is empty if the query matches no
    /// word, speaker, date or preference.
    pub fn search(&self, query: &Query<'_>) -> Vec<Hit> {
        self.search_placed(query, Some)
    }

    /// A search in which `place` finds the turn of each similar passage in this index.
    pub(crate) fn search_placed(
        &self,
        query: &Query<'_>,
        place: impl Fn(usize) -> Option<usize>,
    ) -> Vec<Hit> {
        let mut tokens = content_tokens(query.text);
        discount_counting_words(query.text, &mut tokens);
        let today = query.today(self.layout.newest);
        let intent = Intent::read(query, self.speakers.named_in(&tokens), today);
        let (layout, before, share) = (&self.layout, query.before, query.similar_share);
        let (mut relevance, own, context) = self.relevance(&tokens, query);
        let doubt = 1.0 - own.best(layout.passages_before(before)).min(1.0);
        let (mut reasons, mut nearness) = (Vec::new(), Vec::new());
        if share > 0.0 {
            let similar = similar::score(query.similar, layout, place).normalised(layout, before);
            let shares = similar::shares(share, doubt);
            reasons = similar::blend(&mut relevance, &similar, shares, &own, layout);
            relevance = relevance.normalised(layout, before);
            nearness = similar.passages;
        }
        let found_by = |passage: usize| reasons.get(passage).copied().unwrap_or(Reason::Words);
        let mut hits = priors::apply(&relevance, layout, &intent, doubt, before, found_by);
        if hits.len() > query.limit {
            hits.select_nth_unstable_by(query.limit, Hit::by_rank);
            hits.truncate(query.limit);
        }
        hits.sort_unstable_by(Hit::by_rank);
        if query.is_for_quoting {
            let cutoff = Cutoff {
                query,
                intent: &intent,
                layout,
                own: &own,
                context: context.as_ref(),
                similar: &nearness,
            };
            cutoff.apply(&mut hits);
            self.link(&mut hits, &tokens, &own, before);
        }
        hits
    }

    /// The terms of a hit that is a statement.
    pub(crate) fn stated_in(&self, turn: usize, at: usize) -> &[Term] {
        self.statements.terms(self.layout.passage_at(turn, at))
    }

    /// Names the later statements on the subject of each of `hits`, which no query found.
    pub(crate) fn link_given(&self, hits: &mut [Hit]) {
        let (layout, asked) = (&self.layout, Vec::new());
        let mut links = Links::new(&self.statements, &self.postings, layout, asked, usize::MAX);
        for hit in hits {
            let passage = layout.passage_at(hit.turn, hit.span.start);
            if layout
                .passages
                .get(passage)
                .is_some_and(|found| found.turn == hit.turn)
            {
                hit.later = links.later(passage, GIVEN_STRENGTH);
            }
        }
    }

    fn link(&self, hits: &mut [Hit], tokens: &[Token], coverage: &Coverage, before: usize) {
        let layout = &self.layout;
        let asked = tokens
            .iter()
            .filter(|token| !token.kinds.has(Kinds::FRAMING) && !self.speakers.is_name(token.term));
        let asked = asked.map(|token| token.term).collect();
        let mut links = Links::new(&self.statements, &self.postings, layout, asked, before);
        let best = hits.first().map_or(1.0, |hit| hit.score);
        let passage = |hit: &Hit| layout.passage_at(hit.turn, hit.span.start);
        let best_coverage = hits
            .iter()
            .map(|hit| coverage.of(passage(hit)))
            .fold(0.0, f32::max);
        for hit in hits {
            let mut strength = hit.score / best;
            if hit.reason != Reason::Similar && best_coverage > 0.0 {
                strength = strength.min(coverage.of(passage(hit)) / best_coverage + COVERAGE_SLACK);
            }
            hit.later = links.later(passage(hit), strength);
        }
    }

    /// The base scores by words, and the coverage of the query and of its context.
    fn relevance(
        &self,
        tokens: &[Token],
        query: &Query<'_>,
    ) -> (Relevance, Coverage, Option<Coverage>) {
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
        let (own, coverage) = score(tokens, query.text);
        let strength = own.best_before(layout, query.before) / WEAK_MATCH;
        let mut relevance = own.normalised(layout, query.before);
        if query.context.is_empty() {
            return (relevance, coverage, None);
        }
        let (context, of_context) = score(&content_tokens(query.context), query.context);
        let context = context.normalised(layout, query.before);
        // The query keeps a share even when it matches only later turns.
        let share = (1.0 / (1.0 + strength.powi(3))).min(0.8);
        relevance.blend(&context, Shares::all(share));
        (
            relevance.normalised(layout, query.before),
            coverage,
            Some(of_context),
        )
    }
}
