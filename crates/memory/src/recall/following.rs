//! What the user went on to say on the subjects of given memories.

use std::collections::HashSet;

use ctxmem_context::{Handle, PastPassage};
use ctxmem_message::Role;
use ctxmem_recall::{Asks, Matches, Searchable, Source};
use ctxmem_store::{Memory, Timeline, TimelineEntry};
use ctxmem_text::{Analyzer, prose_sentences};

use super::candidates::Candidate;
use super::ranking::Question;
use super::recollection::Reason;
use crate::{Error, LongTermMemory, Place};

/// This many turns are read for each memory.
const TURNS: usize = 24;
/// A sentence is close to a memory if it has this share of its terms, and at least two.
const MIN_SHARED_PERCENT: usize = 60;

impl LongTermMemory {
    /// For each of `memories`, the user's later statements on its subject in the conversations of
    /// the place's project. Whether one changes it is for the reader to say.
    pub async fn follow(
        &self,
        place: &Place,
        memories: Vec<Memory>,
    ) -> Result<Vec<Vec<PastPassage>>, Error> {
        let question = Question {
            text: String::new(),
            asks: Asks::read(""),
            similar: None,
            vector_share: 0.0,
            now: self.now(),
            place: place.clone(),
        };
        let follow = move |mut timeline: Timeline<'_>| {
            let (mut later, mut candidates) = (Vec::new(), Vec::new());
            for memory in &memories {
                timeline.gather_like(&memory.text, TURNS)?;
                later.push(Vec::from_iter(closest(&timeline, memory)?));
                candidates.push(Candidate {
                    memory: memory.clone(),
                    reason: Some(Reason::Rule),
                    current: None,
                    is_reserve: false,
                });
            }
            let past = question.rank(timeline, candidates)?.past;
            for (memory, later) in memories.iter().zip(&mut later) {
                later.extend(past.later_than(&memory.id.to_string()));
                later.retain(|said| said.role == Role::User && !said.text.contains(&memory.text));
            }
            Ok(later)
        };
        let project = place.project.as_deref();
        Ok(self.user.timeline(project, None, follow).await?)
    }
}

/// The later sentence that has most of the memory's terms. Recall links by rare terms alone, and in
/// a project's history "push" and "main" are not rare.
fn closest(timeline: &Timeline<'_>, memory: &Memory) -> ctxmem_store::Result<Option<PastPassage>> {
    let said = |entry: &TimelineEntry| entry.time.map_or(entry.received, |time| time.timestamp());
    let mut matches = Matches::new(&memory.text);
    for entry in timeline.gathered() {
        if entry.entry.source() == Source::User && said(entry) > memory.said {
            matches.push(entry, &entry.entry);
        }
    }
    let mut analyzer = Analyzer::default();
    let mut terms = |text: &str| {
        let mut terms = HashSet::new();
        analyzer.terms(text, |term| _ = terms.insert(term.get()));
        terms
    };
    let (own, mut close) = (terms(&memory.text), Vec::new());
    for found in matches.ranked(None).into_iter().take(TURNS) {
        let (entry, message) = (found.label, timeline.message(found.label)?);
        let searchable = Searchable::of(&message);
        for span in prose_sentences(searchable.text()) {
            let sentence = &searchable.text()[span];
            let shared = terms(sentence).intersection(&own).count();
            let is_close = shared >= 2 && shared * 100 >= own.len() * MIN_SHARED_PERCENT;
            if is_close && !sentence.contains(&memory.text) {
                let passage = PastPassage {
                    conversation: entry.conversation.clone(),
                    handle: Handle::of(entry.index..entry.index + 1, &message, &message),
                    role: Role::User,
                    time: Some(entry.time.unwrap_or(entry.received.into())),
                    text: sentence.to_owned(),
                };
                close.push(((shared, said(entry)), passage));
            }
        }
    }
    let closest = close.into_iter().max_by_key(|(rank, _)| *rank);
    Ok(closest.map(|(_, passage)| passage))
}
