//! Forgetting a memory, wherever it has left a trace, and for good.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use ctxmem_store::{Forgetting, Forgotten, Memory, MemoryId};
use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_128;

use super::LongTermMemory;
use super::keeping::is_remainder;
use super::reading::{Meaning, Part, Terms, bare, is_copy, parts_of_note};
use super::redaction::{MARK, Redactor};
use super::relation::{Relation, relate};
use super::statement::{Said, Statement, subject, wordings};
use crate::Error;

/// How many of the memories that share a wording's words are checked for copies of it.
const MOST_COPIES: usize = 200;

impl LongTermMemory {
    /// Deletes a memory and all that it superseded, and hides it as `[forgotten]` in the user's
    /// messages, working states and artifacts. Old messages cannot teach it again.
    ///
    /// Without `purge`, the original of each message is kept aside for the conversation's export.
    pub async fn forget(&self, id: MemoryId, purge: bool) -> Result<Forgotten, Error> {
        let _writing = self.writing.lock().await;
        let lineage = self.get(id).await?;
        let successor = lineage.memory.superseded_by;
        let mut gone = lineage.predecessors;
        gone.push(lineage.memory);
        let mut ids: Vec<MemoryId> = gone.iter().map(|memory| memory.id).collect();
        let mut others = self.others(&gone, successor).await?;
        others.retain(|id, _| !ids.contains(id));
        let texts: Vec<String> = gone
            .iter()
            .flat_map(|memory| to_hide(memory, &others))
            .collect();
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        let mut redactor = Redactor::new(texts.iter().copied());

        // Before the store forgets, since that erases the old bytes of these writes too.
        let parts: Vec<Part> = texts.iter().flat_map(|text| parts_of_note(text)).collect();
        for old in others.into_values() {
            match scrubbed(&old, &texts, &parts, &mut redactor) {
                Some(new) if new == old => {}
                Some(new) => self.memories.update(&new).await?,
                None => ids.push(old.id),
            }
        }

        let redactor = Arc::new(Mutex::new(redactor));
        let for_text = || {
            let redactor = Arc::clone(&redactor);
            move |text: &str| {
                redactor
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .string(text)
            }
        };
        let forgetting = Forgetting::new(ids, self.now())
            .tombstones(texts.iter().flat_map(|text| tombstones(text)).collect())
            .purge(purge)
            .states(for_text())
            .artifacts(for_text())
            .messages(move |_, _, message| {
                redactor
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .message(message)
            });
        Ok(self.memories.forget(forgetting).await?)
    }

    /// The memories that may hold a trace of `gone`: their successors, and those with their words.
    async fn others(
        &self,
        gone: &[Memory],
        mut successor: Option<MemoryId>,
    ) -> Result<BTreeMap<MemoryId, Memory>, Error> {
        let mut others = BTreeMap::new();
        while let Some(id) = successor.filter(|id| !others.contains_key(id)) {
            let memory = match self.memories.get(id).await {
                Err(ctxmem_store::Error::NoSuchMemory(_)) => break,
                found => found?,
            };
            successor = memory.superseded_by;
            others.insert(id, memory);
        }
        let all = self.current().with_history();
        for text in gone.iter().flat_map(wordings) {
            let hits = self.memories.search(text, &all, MOST_COPIES).await?;
            others.extend(hits.into_iter().map(|hit| (hit.memory.id, hit.memory)));
        }
        Ok(others)
    }

    pub(super) async fn was_forgotten(&self, statement: &Statement) -> Result<bool, Error> {
        let said = match statement.said {
            Said::At(time) => time,
            Said::JustNow | Said::Undated => Timestamp::MIN,
        };
        for text in statement.quote.iter().chain([&statement.text]) {
            if self.forgotten_since(text, said).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether `text`, or any fact in it, was forgotten at `time` or later.
    pub(super) async fn forgotten_since(&self, text: &str, time: Timestamp) -> Result<bool, Error> {
        for tombstone in tombstones(text) {
            if self
                .memories
                .forgotten_at(tombstone)
                .await?
                .is_some_and(|at| at >= time)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The wordings of `memory`, less the parts that outlived it as memories of their own.
fn to_hide(memory: &Memory, others: &BTreeMap<MemoryId, Memory>) -> Vec<String> {
    let remainders = others
        .values()
        .filter(|other| memory.superseded_by.is_some() && is_remainder(other, memory));
    let outlived: Vec<&str> = remainders.flat_map(wordings).collect();
    let has_outlived = |part: &Part| outlived.iter().any(|text| is_copy(text, &part.text));
    let pieces = |text: &str| {
        let parts = parts_of_note(text);
        if !parts.iter().any(has_outlived) {
            return vec![text.to_owned()];
        }
        let rest = parts.into_iter().filter(|part| !has_outlived(part));
        rest.map(|part| part.text).collect()
    };
    wordings(memory).flat_map(pieces).collect()
}

/// Another memory without its traces of the forgotten one. `None` if it says nothing else.
fn scrubbed(
    old: &Memory,
    texts: &[&str],
    forgotten: &[Part],
    redactor: &mut Redactor,
) -> Option<Memory> {
    let is_forgotten = |part: &Part| {
        forgotten
            .iter()
            .any(|gone| relate(gone, part) == Relation::Repeats)
    };
    let parts = parts_of_note(&old.text);
    if texts.iter().any(|text| is_copy(text, &old.text)) || parts.iter().all(is_forgotten) {
        return None;
    }
    let mut new = old.clone();
    // A current memory that only resembles the forgotten one is a fact of its own.
    if old.superseded_by.is_some() || parts.iter().any(is_forgotten) {
        new.text = redactor.text(&old.text).unwrap_or(new.text);
        new.subject = subject(&parts_of_note(&new.text));
    }
    for event in &mut new.history {
        if event.why.starts_with(super::model::MODEL_SAYS) && redactor.is_mentioned_in(&event.why) {
            event.why = MARK.to_owned();
        }
        if let Some(hidden) = event.text.as_deref().and_then(|text| redactor.text(text)) {
            event.text = Some(hidden);
        }
    }
    Some(new)
}

/// Hashes of the wording of `text`, and of each fact in it however that is worded.
pub(super) fn tombstones(text: &str) -> Vec<u128> {
    let terms = |terms: &Terms| {
        let words = terms.words.iter().map(u64::to_string);
        words
            .chain(terms.figures.iter().cloned())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let mut keys = vec![bare(text)];
    for part in parts_of_note(text) {
        if let Some(read) = &part.particular {
            let about = Terms::union([&read.subject, &read.verb]);
            let (about, gist) = (terms(&about), terms(&read.gist()));
            keys.push(format!("{about}={gist}|{}", read.is_denied));
        }
        keys.push(match &part.meaning {
            Meaning::Claim(claim) if !claim.value.is_empty() => {
                let (key, value) = (terms(&claim.key), terms(&claim.value));
                format!("{}|{key}|{value}|{}", claim.subject(), claim.is_denied)
            }
            Meaning::Rule(rule) if !rule.topic.is_empty() => {
                format!("{}|{}|{}", terms(&rule.topic), rule.forbids, rule.permits)
            }
            _ => bare(&part.text),
        });
    }
    keys.iter().map(|key| xxh3_128(key.as_bytes())).collect()
}
