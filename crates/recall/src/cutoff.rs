//! The relevance threshold for automatic recall. Explicit searches have none.
//!
//! Scores are relative to the best match, however poor that is. So the best coverage of the query
//! gives a confidence from 0 to 1, and the confidence says how far down the list to go.
//!
//! The thresholds were set on the development halves of the public conversation sets, with
//! model-written unrelated questions.

use std::ops::Range;

use crate::coverage::Coverage;
use crate::intent::Intent;
use crate::layout::Layout;
use crate::relevance::ramp;
use crate::{Hit, Query, Reason, Source, similar};

/// The confidence rises from 0 to 1 over this range of coverage.
const COVERAGE: Range<f32> = 0.3..0.65;
/// The same for closeness in meaning. It was set with the default embedder.
const CLOSENESS: Range<f32> = 0.3..0.55;
/// The part of the best score that a hit needs, with hardly any confidence and with full.
const DOUBTFUL_FLOOR: f32 = 0.85;
const SURE_FLOOR: f32 = 0.3;
/// The floor with full confidence, when the query names a speaker. That narrows the search, and
/// its answer is often in other words.
const SPEAKER_FLOOR: f32 = 0.2;
/// The rest of a match's session is worth quoting only when no match stands far above it.
const SESSION_FLOOR: f32 = 0.45;

/// The factor on coverage when the query speaks of the user or of what the assistant said.
const PERSONAL: f32 = 2.0;
/// The factor for a model's long answers, which hold a few words of almost any query.
const LONG_ANSWER: f32 = 0.55;
/// Over this range of rare words in one passage, chance stops being a likely cause.
const BEYOND_CHANCE: Range<f32> = 1.0..2.0;
/// The minimum coverage of a query with a proper name that a person has said.
const SHARED_NAME: f32 = 0.4;
/// A query of up to this many rare words may be a follow-up.
const MAX_FOLLOW_UP_WORDS: f32 = 1.2;
const MAX_FOLLOW_UP_WORDS_WITH_PRONOUN: f32 = 4.0;
/// What a passage must share with [a new matter](Intent::is_new_matter): rare words, or closeness in
/// meaning. In a long history, dozens of passages share a little with any message.
const NEW_MATTER_WORDS: f32 = 0.8;
const NEW_MATTER_CLOSENESS: f32 = 0.25;
/// The turns after such a passage that may come with it: a reply, and the answer to that.
const FOLLOWING_TURNS: usize = 2;
/// Advice brings this many preferences, whatever they are about.
const MAX_PREFERENCES: usize = 16;

/// What is known of one query, beside its hits.
pub(crate) struct Cutoff<'a> {
    pub(crate) query: &'a Query<'a>,
    pub(crate) intent: &'a Intent,
    pub(crate) layout: &'a Layout,
    pub(crate) own: &'a Coverage,
    pub(crate) context: Option<&'a Coverage>,
    /// How near each passage is in meaning, where the nearest has 1. Empty without vectors.
    pub(crate) similar: &'a [f32],
}

impl Cutoff<'_> {
    /// Drops the `hits` that do not bear on the query. They are sorted, best first.
    pub(crate) fn apply(&self, hits: &mut Vec<Hit>) {
        let follows_up = self.context.filter(|_| self.is_follow_up());
        let exchange = self.last_exchange();
        let by_context = follows_up.map_or(0.0, |context| {
            // The context was taken from the last exchange, so a match there says nothing.
            ramp(self.best(context, exchange.start), COVERAGE)
        });
        let best_coverage = self.best(self.own, self.query.before);
        let confidence = self
            .by_words(best_coverage)
            .max(by_context)
            .max(self.by_meaning())
            .max(self.by_date(hits));
        let best = hits.first().map_or(0.0, |hit| hit.score);
        let mut floor = best * (DOUBTFUL_FLOOR + (SURE_FLOOR - DOUBTFUL_FLOOR) * confidence);
        if !self.intent.speakers.is_empty() {
            floor = best * SPEAKER_FLOOR;
        }
        let takes_surroundings = !self.query.is_across_conversations || self.is_about_people();
        let is_new_matter = self.intent.is_new_matter && follows_up.is_none();
        let strong = if is_new_matter {
            self.strong_matches()
        } else {
            Vec::new()
        };
        let mut preferences = 0;
        hits.retain(|hit| {
            let is_preference = self.is_wanted_preference(hit);
            preferences += usize::from(is_preference);
            let passage = self.layout.passage_at(hit.turn, hit.span.start);
            let is_relevant = match hit.reason {
                Reason::Background => false,
                Reason::Date | Reason::Preference => true,
                _ if is_new_matter && !self.stands_by(hit, passage, &strong) => false,
                Reason::Neighbour | Reason::Session if !takes_surroundings => false,
                Reason::Session => hit.score >= best * SESSION_FLOOR,
                _ => true,
            };
            // The priors may rank a tool or the assistant far below a person who matches no better.
            let has_best_coverage =
                best_coverage > COVERAGE.start && self.weighted(self.own, passage) >= best_coverage;
            confidence > 0.0 && is_relevant && hit.score >= floor
                || has_best_coverage
                || is_preference && preferences <= MAX_PREFERENCES
                || follows_up.is_some() && exchange.contains(&hit.turn)
        });
    }

    /// The passages that share enough with a new matter, in order.
    fn strong_matches(&self) -> Vec<usize> {
        let closeness = similar::closeness(self.query.similar);
        let is_strong = |&passage: &usize| {
            let similar = self.similar.get(passage).copied().unwrap_or(0.0);
            self.own.words_in(passage) >= NEW_MATTER_WORDS
                || similar * closeness >= NEW_MATTER_CLOSENESS
        };
        let passages = 0..self.layout.passages_before(self.query.before);
        passages.filter(is_strong).collect()
    }

    /// Whether `hit`, which is this `passage`, is one of the `strong` ones or goes on from one.
    fn stands_by(&self, hit: &Hit, passage: usize, strong: &[usize]) -> bool {
        let last = strong[..strong.partition_point(|&at| at <= passage)].last();
        last.is_some_and(|&at| {
            let goes_on = hit.turn - self.layout.passages[at].turn <= FOLLOWING_TURNS;
            at == passage || hit.reason == Reason::Neighbour && goes_on
        })
    }

    /// Whether the query asks about those who spoke. Only such a query gets the turns around a
    /// match in another conversation.
    fn is_about_people(&self) -> bool {
        let intent = self.intent;
        !intent.has_material
            && (intent.is_personal || intent.wants_assistant || !intent.speakers.is_empty())
    }

    /// The confidence, given the best `coverage` of the query.
    fn by_words(&self, mut coverage: f32) -> f32 {
        let intent = self.intent;
        if !intent.speakers.is_empty() {
            return 1.0;
        }
        let end = self.layout.passages_before(self.query.before);
        let is_from_person =
            |at: usize| self.layout.turns[self.layout.passages[at].turn].is_from_person();
        if self
            .own
            .with_name
            .iter()
            .any(|&at| at < end && is_from_person(at))
        {
            coverage = coverage.max(SHARED_NAME);
        }
        if intent.is_personal || intent.wants_assistant {
            coverage *= PERSONAL;
        }
        ramp(coverage, COVERAGE)
    }

    /// The best coverage in the turns before `turn`.
    fn best(&self, coverage: &Coverage, turn: usize) -> f32 {
        let passages = 0..self.layout.passages_before(turn);
        passages
            .map(|at| self.weighted(coverage, at))
            .fold(0.0, f32::max)
    }

    fn weighted(&self, coverage: &Coverage, passage: usize) -> f32 {
        let turn = &self.layout.turns[self.layout.passages[passage].turn];
        let mut factor = 1.0;
        if turn.is_long_answer() && !self.intent.wants_assistant {
            factor =
                LONG_ANSWER + (1.0 - LONG_ANSWER) * ramp(coverage.words_in(passage), BEYOND_CHANCE);
        }
        coverage.of(passage) * factor
    }

    fn by_meaning(&self) -> f32 {
        if self.query.similar_share > 0.0 {
            ramp(similar::closeness(self.query.similar), CLOSENESS)
        } else {
            0.0
        }
    }

    /// Full confidence if the query looks back and a hit matches its date. "Today" alone gets none.
    fn by_date(&self, hits: &[Hit]) -> f32 {
        let intent = self.intent;
        let looks_back = intent.names_the_past || intent.is_personal || intent.wants_assistant;
        f32::from(looks_back && hits.iter().any(|hit| hit.reason == Reason::Date))
    }

    /// Whether the query leaves its subject to the context.
    fn is_follow_up(&self) -> bool {
        let max_words = if self.intent.points_back {
            MAX_FOLLOW_UP_WORDS_WITH_PRONOUN
        } else {
            MAX_FOLLOW_UP_WORDS
        };
        self.own.words() <= max_words
    }

    /// The turns from the user's message that the assistant last replied to.
    fn last_exchange(&self) -> Range<usize> {
        let turns = &self.layout.turns[..self.query.before.min(self.layout.turns.len())];
        let last = |source, end: usize| turns[..end].iter().rposition(|turn| turn.source == source);
        let reply = last(Source::Assistant, turns.len());
        let Some(reply) = reply.filter(|_| !self.query.is_across_conversations) else {
            return turns.len()..turns.len();
        };
        last(Source::User, reply).unwrap_or(reply)..turns.len()
    }

    fn is_wanted_preference(&self, hit: &Hit) -> bool {
        let layout = self.layout;
        self.intent.wants_advice
            && layout.turns[hit.turn].source == Source::User
            && (hit.reason == Reason::Preference
                || layout.passages[layout.passage_at(hit.turn, hit.span.start)]
                    .style
                    .states_preference)
    }
}
