//! Ranking a user's other conversations and memories together, as one history.

use std::collections::{BTreeSet, HashMap};

use ctxmem_context::{Past, Remembered};
use ctxmem_message::Role;
use ctxmem_recall::{Asks, Document, Entry, Excerpt, Hit, Query, Source};
use ctxmem_store::{Result, Timeline};
use ctxmem_text::Analyzer;
use jiff::Timestamp;

use super::candidates::Candidate;
use super::chronology::{Chronology, Item, as_message};
use super::selection::Selection;
use super::{Recalled, Recollection, remarks};
use crate::Place;
use crate::learning::is_off_the_record;

/// More hits than these find no room in any context.
const MAX_HITS: usize = 160;
/// How many of the nearest passages take part in the ranking.
const MAX_NEAREST: usize = 400;
/// In a long history, later statements are looked up for this many hits, and as many memories.
const FOLLOWED: usize = 4;
/// How many turns that lookup reads.
const FOLLOWING_TURNS: usize = 24;

pub(super) struct Question {
    pub text: String,
    pub asks: Asks,
    /// The embedder's name, and the query's vector.
    pub similar: Option<(String, Vec<f32>)>,
    pub vector_share: f32,
    pub now: Timestamp,
    pub place: Place,
}

impl Question {
    pub(super) fn rank(
        &self,
        mut timeline: Timeline<'_>,
        candidates: Vec<Candidate>,
    ) -> Result<Recollection> {
        // Messages have no metadata, so a filter leaves only memories.
        let reads_messages = self.place.metadata.is_empty();
        let mut similar = Vec::new();
        if let Some((model, vector)) = self.similar.as_ref().filter(|_| reads_messages) {
            similar = timeline.nearest(model, vector, MAX_NEAREST)?;
        }
        if reads_messages && !timeline.is_whole() {
            self.gather(&mut timeline, &candidates, &similar)?;
        }
        let mut entries = timeline.gathered();
        entries.retain(|_| reads_messages);
        let chronology = Chronology::new(&timeline, &entries, &candidates)?;
        let (hits, places) = self.search(&chronology, &similar);
        let selection = Selection {
            chronology: &chronology,
            candidates: &candidates,
            hits,
            places,
            matched: Vec::new(),
        };
        self.choose(&timeline, selection)
    }

    fn query<'a>(&'a self, similar: &'a [Hit]) -> Query<'a> {
        let now = self.place.local(self.now);
        let share = if similar.is_empty() {
            0.0
        } else {
            self.vector_share
        };
        Query::new(&self.text)
            .for_quoting()
            .across_conversations()
            .now(now.timestamp())
            .offset(now.offset())
            .similar(similar, share)
            .limit(MAX_HITS)
    }

    /// Reads the parts of a long history that the query points to, and then those that may hold
    /// later statements on what it finds. These need share no word with the query.
    fn gather(
        &self,
        timeline: &mut Timeline<'_>,
        candidates: &[Candidate],
        similar: &[Hit],
    ) -> Result<()> {
        let newest_sources = candidates.iter().filter_map(|c| c.memory.sources.last());
        for source in newest_sources {
            timeline.gather_around(&source.conversation, source.message)?;
        }
        let shown = candidates.iter().filter(|each| each.reason.is_some());
        let mut subjects = Vec::from_iter(shown.take(FOLLOWED).map(|c| c.memory.text.clone()));
        if self.asks.subject {
            timeline.gather_for(&self.query(similar))?;
            let entries = timeline.gathered();
            let chronology = Chronology::new(timeline, &entries, candidates)?;
            for hit in self.search(&chronology, similar).0.iter().take(FOLLOWED) {
                let message = match chronology.turns.get(&hit.turn) {
                    Some(Item::Message(entry)) => timeline.message(entry)?,
                    Some(Item::Note(memory)) => as_message(memory),
                    None => continue,
                };
                subjects.extend(message.text().get(hit.span.clone()).map(str::to_owned));
            }
        }
        timeline.gather_like(&subjects.join("\n"), FOLLOWING_TURNS)
    }

    /// The hits, and each candidate as a hit with its later statements.
    fn search(&self, chronology: &Chronology<'_>, similar: &[Hit]) -> (Vec<Hit>, Vec<Hit>) {
        let turns: HashMap<usize, usize> = chronology
            .turns
            .iter()
            .filter_map(|(turn, item)| match item {
                Item::Message(entry) => Some((entry.number, *turn)),
                Item::Note(_) => None,
            })
            .collect();
        let placed = |hit: &Hit| {
            let turn = *turns.get(&hit.turn)?;
            Some(Hit::new(turn, hit.span.clone(), hit.score))
        };
        let similar = Vec::from_iter(similar.iter().filter_map(placed));
        let (mut excerpt, mut analyzer) = (Excerpt::new(self.query(&similar)), Analyzer::default());
        for (&turn, item) in &chronology.turns {
            match item {
                Item::Message(entry) => excerpt.push(turn, &entry.entry),
                Item::Note(memory) => {
                    let mut said = Document::new(&memory.text, Source::User).at(memory.said);
                    if let Some(name) = &memory.speaker {
                        said = said.speaker(name);
                    }
                    excerpt.push(turn, &Entry::new(said, &mut analyzer));
                }
            }
        }
        let places = chronology.places.iter();
        let mut places = Vec::from_iter(places.map(|(turn, at)| Hit::new(*turn, at.clone(), 0.0)));
        excerpt.link(&mut places);
        let mut hits = Vec::new();
        if self.asks.subject || self.asks.suggestion {
            hits = excerpt.search();
        }
        (hits, places)
    }

    fn choose(
        &self,
        timeline: &Timeline<'_>,
        mut selection: Selection<'_>,
    ) -> Result<Recollection> {
        selection.link();
        selection.filter_superseded(self.asks.past);
        let (chronology, candidates) = (selection.chronology, selection.candidates);
        let answers = |at: &usize| remarks::answers(&candidates[*at].memory.text, &self.text);
        let is_unanswered = self.asks.own_fact && !selection.matched.iter().any(answers);
        let wants_suggestion = self.asks.suggestion && !self.place.is_tool_work;
        // Of a long history, only the parts that the query points to have been read.
        if (is_unanswered || wants_suggestion) && timeline.is_whole() {
            selection
                .hits
                .extend(remarks::newest(timeline, chronology)?);
        }

        let (mut past, mut memories) = (Past::at(self.place.local(self.now)), Vec::new());
        let mut wanted: BTreeSet<usize> = selection.hits.iter().flat_map(turns_read).collect();
        for (at, priority) in selection.offers(is_unanswered) {
            let (memory, why) = (candidates[at].memory.clone(), selection.reason(at));
            let place = selection.places[at].clone();
            wanted.extend(turns_read(&place));
            let shown = Remembered::new(memory.id.to_string(), &memory.text, why.to_string());
            past.offer(shown.said(memory.said), place, priority);
            memories.push(Recalled { memory, why });
        }
        past.set_hits(selection.hits);
        if !self.place.is_tool_work {
            past.set_question(&self.text);
        }
        self.load(&mut past, timeline, chronology, wanted)?;
        Ok(Recollection {
            past,
            memories,
            search: None,
        })
    }

    fn load(
        &self,
        past: &mut Past,
        timeline: &Timeline<'_>,
        chronology: &Chronology<'_>,
        turns: BTreeSet<usize>,
    ) -> Result<()> {
        let (local, mut withheld) = (|time| self.place.local(time), None);
        for turn in turns {
            match chronology.turns.get(&turn) {
                Some(Item::Message(entry)) => {
                    let message = timeline.message(entry)?;
                    // Learning marks such a message, but may be off, or not have got to it yet.
                    if is_off_the_record(&message) {
                        withheld = Some(turn);
                    } else if message.role() == Role::User || withheld != Some(turn - 1) {
                        let time = entry.time.unwrap_or(local(entry.received));
                        past.add_message(turn, &entry.conversation, entry.index, message, time);
                    }
                }
                Some(Item::Note(memory)) => {
                    let held = memory.held_from.map(local)..memory.held_until.map(local);
                    past.add_note(turn, as_message(memory), Some(local(memory.said)), held);
                }
                None => {}
            }
        }
        Ok(())
    }
}

/// The turns that quoting `hit` reads: its own, the later ones, and their neighbours.
fn turns_read(hit: &Hit) -> impl Iterator<Item = usize> {
    let turns = hit.later.iter().map(|(turn, _)| *turn).chain([hit.turn]);
    turns.flat_map(|turn| turn.saturating_sub(1)..=turn + 1)
}
