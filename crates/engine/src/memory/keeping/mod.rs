//! Storing one statement: finding the memories that it bears on, and writing the verdict.

mod judging;

use std::collections::{BTreeMap, HashSet};

use ctxmem_store::{Action, Event, Kind, Memory, MemoryId, Order, Scope};
use jiff::Timestamp;

use self::judging::{Judgement, Replaced, judge};
use super::reading::{Claim, Part, bare, parts_of_note};
use super::statement::{MIXED, Said, Statement, subject, wordings};
use super::{Decision, LongTermMemory, Place, Verdict};
use crate::Error;

/// How many memories each way of looking for related ones brings.
const RELATED: usize = 24;
/// A memory that is repeated more often keeps its first and its latest sources and events.
const MOST_RECORDS: usize = 200;

/// The memories that one call has stored or confirmed. They were said before what comes next,
/// whatever the dates say.
#[derive(Debug, Default)]
pub(super) struct Run {
    seen: HashSet<MemoryId>,
    /// The user has been seen in the store, and so was deleted if they are not there now.
    pub had_user: bool,
}

impl LongTermMemory {
    /// Reads and writes in one transaction, so that nothing is stored from what another process
    /// has just deleted.
    pub(super) async fn keep(
        &self,
        place: &Place,
        statement: Statement,
        run: &mut Run,
    ) -> Result<Decision, Error> {
        let _writing = self.writing.lock().await;
        let (transaction, inside) = self.transaction()?;
        let decision = inside.decide(place, statement, run).await?;
        transaction.commit().await?;
        Ok(decision)
    }

    async fn decide(
        &self,
        place: &Place,
        statement: Statement,
        run: &mut Run,
    ) -> Result<Decision, Error> {
        let now = self.now();
        let ignore = |why: &str| Ok(Decision::ignore(&statement.text, why));
        if self.origin_is_gone(&statement, run).await? {
            return ignore("the message that said it is no longer stored");
        }
        if statement.expires.is_some_and(|expires| expires <= now) {
            return ignore("it was true only for a time, which has passed");
        }
        if statement.given.is_none() && self.was_forgotten(&statement).await? {
            return ignore("it was forgotten, and this message is not newer than that");
        }
        self.clear_expired().await?;
        let related = self.related(place, &statement).await?;
        let decision = match judge(&statement, &related, run, now) {
            Judgement::Ignore(why) => return ignore(&why),
            Judgement::Merge { into, reword } => self.merge(&statement, into, reword, now).await?,
            Judgement::Store {
                scope,
                replaced,
                why,
            } => {
                let stored = self.store(&statement, scope, replaced, why, now).await?;
                self.make_room(stored, statement.given.is_some()).await?
            }
        };
        run.had_user = true;
        run.seen
            .extend(decision.memory.iter().map(|memory| memory.id));
        Ok(decision)
    }

    /// The memories, superseded ones too, that `statement` might repeat or replace.
    async fn related(&self, place: &Place, statement: &Statement) -> Result<Vec<Memory>, Error> {
        let current = self.visible_from(place);
        let claims = statement.parts.iter().filter_map(Part::claim);
        let mut subjects: HashSet<String> = claims.flat_map(Claim::related_subjects).collect();
        subjects.extend((!subjects.is_empty()).then(|| MIXED.to_owned()));
        let mut found = Vec::new();
        for filter in [current.clone().with_history(), current] {
            let mut lists: Vec<_> = subjects.iter().map(|s| filter.clone().subject(s)).collect();
            if statement.parts.iter().any(|part| part.kind() == Kind::Rule) {
                lists.push(filter.clone().kind(Kind::Rule));
            }
            for list in lists {
                found.extend(self.memories.list(&list, Order::Newest, 0, RELATED).await?);
            }
            // A note such as "*" has no words to find its copy by.
            let (memories, text) = (&self.memories, &statement.text);
            let hits = match statement.given {
                Some(_) => memories.search(text, &filter, RELATED).await?,
                None => memories.search_indexed(text, &filter, RELATED).await?,
            };
            found.extend(hits.into_iter().map(|hit| hit.memory));
        }
        if let Some(ruling) = &statement.ruling {
            for &id in ruling.repeats.iter().chain(&ruling.replaces) {
                match self.memories.get(id).await {
                    Err(ctxmem_store::Error::NoSuchMemory(_)) => {}
                    named => found.push(named?),
                }
            }
        }
        let by_id: BTreeMap<_, _> = found
            .into_iter()
            .map(|memory| (memory.id, memory))
            .collect();
        Ok(by_id.into_values().rev().collect())
    }

    async fn merge(
        &self,
        statement: &Statement,
        into: &Memory,
        reword: bool,
        now: Timestamp,
    ) -> Result<Decision, Error> {
        let mut memory = into.clone();
        let why = match (&statement.ruling, reword) {
            (Some(ruling), _) if ruling.repeats.contains(&into.id) => ruling.why.clone(),
            (_, true) => "a fuller wording of the same".to_owned(),
            (_, false) => "it is already known".to_owned(),
        };
        if statement.said != Said::Undated {
            memory.said = memory.said.max(statement.time(now));
        }
        memory.pinned |= statement.pinned;
        memory.importance = memory.importance.max(statement.importance);
        memory.expires = memory.expires.zip(statement.expires).map(|(a, b)| a.max(b));
        if let Some(given) = statement.given {
            memory.expires = statement.expires;
            memory.kind = if given.kind {
                statement.kind
            } else {
                memory.kind
            };
            if given.importance {
                memory.importance = statement.importance;
            }
        }
        // Once a memory has sources, it goes with them unless its history says otherwise.
        let given = match statement.source {
            Some(_) => memory.given_text(),
            None if memory.sources.is_empty() => None,
            None => Some(statement.text.as_str()),
        };
        if let Some(text) = given.map(str::to_owned) {
            memory.mark_given(text, now);
        }
        memory.sources.extend(statement.source.clone());
        // Forgetting finds a passage by its words, so each wording is kept.
        let mut texts = Vec::from_iter(statement.quote.clone());
        if reword {
            texts.push(std::mem::replace(&mut memory.text, statement.text.clone()));
            memory.subject = subject(&statement.parts);
        } else {
            texts.push(statement.text.clone());
        }
        texts.retain(|text| wordings(&memory).all(|known| bare(known) != bare(text)));
        if memory != *into || !texts.is_empty() {
            let event = Event::new(now, Action::Merged, &why);
            memory
                .history
                .extend(texts.is_empty().then(|| event.clone()));
            memory
                .history
                .extend(texts.into_iter().map(|text| event.clone().with_text(text)));
            thin_out(&mut memory.sources);
            thin_out(&mut memory.history);
            (memory.updated, memory.last_used) = (now, now);
            self.memories.update(&memory).await?;
        }
        Ok(Decision {
            verdict: Verdict::Merge,
            memory: Some(memory),
            ..Decision::ignore(&statement.text, why)
        })
    }

    async fn store(
        &self,
        statement: &Statement,
        scope: Scope,
        replaced: Vec<Replaced<'_>>,
        why: String,
        now: Timestamp,
    ) -> Result<Decision, Error> {
        for Replaced { memory, rest } in &replaced {
            for text in rest {
                self.memories
                    .insert(remainder(memory, text, now), &[])
                    .await?;
            }
        }
        let mut memory = statement.to_memory(scope, &why, now);
        memory.pinned |= !statement.only_permits() && replaced.iter().any(|old| old.memory.pinned);
        let replaced: Vec<MemoryId> = replaced.iter().map(|old| old.memory.id).collect();
        Ok(Decision {
            verdict: if replaced.is_empty() {
                Verdict::Add
            } else {
                Verdict::Supersede
            },
            memory: Some(self.memories.insert(memory, &replaced).await?),
            replaced,
            ..Decision::ignore(&statement.text, why)
        })
    }
}

/// What still holds of a memory that is superseded in part.
fn remainder(old: &Memory, text: &str, now: Timestamp) -> Memory {
    let mut rest = old.remainder(text, now);
    rest.subject = subject(&parts_of_note(text));
    rest
}

/// Whether `memory` is what was left of `whole` when that was superseded in part.
pub(super) fn is_remainder(memory: &Memory, whole: &Memory) -> bool {
    memory.is_remainder_of(whole)
}

fn thin_out<T>(records: &mut Vec<T>) {
    let excess = records.len().saturating_sub(MOST_RECORDS);
    if excess > 0 {
        records.drain(MOST_RECORDS / 2..MOST_RECORDS / 2 + excess);
    }
}
