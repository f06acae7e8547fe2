//! Ranking the results of an explicit search, in messages and in memories.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use ctxmem_message::Message;
use ctxmem_recall::{Hit, Reason, Searchable, fuse, passages};

use super::literal::Literal;
use crate::{Found, SearchOptions};

/// A search rescores this many candidates for each result, since the index ranks only roughly.
const CANDIDATES_PER_RESULT: usize = 4;
const MIN_CANDIDATES: usize = 64;
/// The score of a match that only a scan found. It equals that of one rare word.
const SCANNED: f32 = 1.0;

pub(crate) fn candidates_for(limit: usize) -> usize {
    limit
        .saturating_mul(CANDIDATES_PER_RESULT)
        .max(MIN_CANDIDATES)
}

/// The `limit` best, with scores raised so that all that hold the query literally come first.
pub(crate) fn literal_first<T: Ord>(
    mut scores: BTreeMap<T, f32>,
    literal: impl IntoIterator<Item = T>,
    limit: usize,
) -> Vec<(T, f32)> {
    let literal = BTreeSet::from_iter(literal);
    let others = scores.iter().filter(|(label, _)| !literal.contains(label));
    let lift = others.map(|(_, score)| *score).fold(0.0, f32::max);
    for label in literal {
        *scores.entry(label).or_insert(SCANNED) += lift;
    }
    let mut ranked = Vec::from_iter(scores);
    // Among equal scores, the newest comes first.
    ranked.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then_with(|| b.0.cmp(&a.0)));
    ranked.truncate(limit);
    ranked
}

/// A conversation's id and a message's index.
pub(crate) type Place = (u64, usize);

/// The messages that a search has turned up, by whatever means.
#[derive(Default)]
pub(crate) struct Candidates {
    messages: BTreeMap<Place, Candidate>,
    by_words: BTreeMap<Place, f32>,
}

struct Candidate {
    conversation: String,
    message: Message,
    words: Option<Range<usize>>,
    similar: Option<Hit>,
}

impl Candidates {
    /// Adds a message, which counts only if it has the query's text or is given a score.
    pub(crate) fn add(&mut self, place: Place, conversation: &str, message: Message) {
        self.messages.entry(place).or_insert_with(|| Candidate {
            conversation: conversation.to_owned(),
            message,
            words: None,
            similar: None,
        });
    }

    pub(crate) fn score_words(&mut self, place: Place, span: Range<usize>, score: f32) {
        if let Some(candidate) = self.messages.get_mut(&place) {
            candidate.words = Some(span);
            self.by_words.insert(place, score);
        }
    }

    /// The first hit for a message counts, so give the best first.
    pub(crate) fn score_similar(&mut self, place: Place, hit: Hit) {
        if let Some(candidate) = self.messages.get_mut(&place) {
            candidate.similar.get_or_insert(hit);
        }
    }

    pub(crate) fn ranked(
        mut self,
        literal: Option<&Literal>,
        options: &SearchOptions,
    ) -> Vec<Found> {
        let mut exact = Vec::new();
        for (place, candidate) in &mut self.messages {
            if let Some(span) = literal.and_then(|text| passage_with(text, &candidate.message)) {
                candidate.words = Some(span);
                exact.push(*place);
            }
        }
        // Fusion knows hits by their turn, so each candidate's number stands in for one.
        let places: Vec<Place> = self.messages.keys().copied().collect();
        let hit =
            |place: &Place, score| Hit::new(places.partition_point(|p| p < place), 0..0, score);
        let by_words = literal_first(self.by_words, exact.iter().copied(), usize::MAX);
        let mut words: Vec<Hit> = by_words
            .iter()
            .map(|(place, score)| hit(place, *score))
            .collect();
        words.iter_mut().for_each(|hit| hit.reason = Reason::Words);
        let similar = self
            .messages
            .iter()
            .filter_map(|(place, found)| Some(hit(place, found.similar.as_ref()?.score)));
        let similar: Vec<Hit> = similar.collect();
        let fused = fuse(&[(&words, 1.0 - options.share), (&similar, options.share)]);

        let reasons: BTreeMap<_, _> = fused.iter().map(|h| (places[h.turn], h.reason)).collect();
        let scores = fused
            .iter()
            .map(|hit| (places[hit.turn], hit.score))
            .collect();
        let found = |(place, score): (Place, f32)| {
            let (candidate, reason) = (self.messages.remove(&place)?, *reasons.get(&place)?);
            let span = match reason {
                Reason::Similar => candidate.similar?.span,
                _ => candidate.words?,
            };
            Some(Found {
                conversation: candidate.conversation,
                index: place.1,
                text: candidate.message.text().get(span.clone())?.to_owned(),
                message: candidate.message,
                span,
                score,
                reason,
            })
        };
        let ranked = literal_first(scores, exact, options.limit);
        ranked.into_iter().filter_map(found).collect()
    }
}

/// The passage of `message` that holds `literal`, or the passages that it runs across.
pub(crate) fn passage_with(literal: &Literal, message: &Message) -> Option<Range<usize>> {
    let searchable = Searchable::of(message);
    let found = literal.find(searchable.text())?;
    let touched = passages(searchable.document()).into_iter();
    touched
        .filter(|span| span.start < found.end && found.start < span.end)
        .reduce(|first, last| first.start..last.end)
}
