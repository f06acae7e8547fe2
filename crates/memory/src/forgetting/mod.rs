//! Forgetting a memory, wherever it has left a trace, and for good.
//!
//! [`wording`] finds a text's traces, which are the phrases that would give it away. [`survey`]
//! drops those that are common in the user's history, and [`redactor`] hides the rest in every text
//! that [`fields`] reaches. [`remaining`] shows the user what may be left, and [`erasure`] takes
//! out what they point at.

mod erasure;
mod fields;
mod history;
mod incoming;
mod redactor;
mod remaining;
mod requests;
mod survey;
mod tombstones;
mod version_1;
mod wording;

use std::sync::Arc;

use ctxmem_store::{Forgetting, Memory, MemoryId};
use jiff::Timestamp;
use serde::Serialize;

use self::fields::{in_message, in_text};
use self::history::History;
pub use self::remaining::Passage;
use self::survey::Survey;
use self::tombstones::Recogniser;
use self::wording::Wording;
use crate::learning::MODEL_SAYS;
use crate::phrases::{MARK, Phrases, hidden};
use crate::{Error, LongTermMemory};

/// What a forgetting changed, and what it leaves to the user.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Forgotten {
    /// What changed in the store.
    #[serde(flatten)]
    pub changed: ctxmem_store::Forgotten,
    /// The memories that stay, with the words taken out of them.
    pub reworded: Vec<MemoryId>,
    /// Its names and short numbers that were left, since many other messages have them.
    pub common: Vec<String>,
    /// The passages that may still hold it, the likeliest first.
    pub remaining: Vec<Passage>,
    /// How many more such passages there are.
    pub more_remaining: usize,
}

impl From<ctxmem_store::Forgotten> for Forgotten {
    fn from(changed: ctxmem_store::Forgotten) -> Self {
        Self {
            changed,
            ..Self::default()
        }
    }
}

impl LongTermMemory {
    /// Deletes a memory and all that it superseded, and hides its wording and its values as
    /// `[forgotten]` in all that the user has stored. Old messages cannot teach it again.
    ///
    /// Without `purge`, the original of each message is kept aside for the conversation's export.
    pub async fn forget(&self, id: MemoryId, purge: bool) -> Result<Forgotten, Error> {
        self.forget_all(&[id], None, purge).await
    }

    /// The same for several memories, and for `words` that may be no memory.
    pub(crate) async fn forget_all(
        &self,
        ids: &[MemoryId],
        words: Option<&str>,
        purge: bool,
    ) -> Result<Forgotten, Error> {
        let _writing = self.locks.writing.lock().await;
        let mut gone = Vec::new();
        for &id in ids {
            let lineage = self.get(id).await?;
            gone.extend(lineage.predecessors);
            gone.push(lineage.memory);
        }
        let mut ids: Vec<MemoryId> = gone.iter().map(|memory| memory.id).collect();
        // The index would miss a number in another spacing, so every memory is read.
        let mut others = self.memories.all().await?;
        others.retain(|memory| !ids.contains(&memory.id));
        let mut texts = Vec::from_iter(gone.iter().flat_map(|memory| to_hide(memory, &others)));
        texts.extend(words.map(str::to_owned));
        texts.sort_unstable();
        texts.dedup();

        let (mut survey, mut history) = (Survey::new(&texts), History::of(&self.user).await?);
        while let Some(page) = history.next().await? {
            for message in &page.messages {
                survey.read(message);
            }
        }
        let (redactor, common) = survey.finish();

        // Other memories are rewritten first, since the store's `forget` then erases their old
        // bytes too.
        let mut reworded = Vec::new();
        for old in others {
            let rest = match old.superseded_by {
                Some(_) => redactor.text(&old.text),
                None => redactor.memory(&old.text),
            };
            let mut new = old.clone();
            scrub_history(&mut new, &|text| match rest {
                None if text == old.text => None,
                _ => redactor.text(text),
            });
            match rest {
                _ if texts.contains(&old.text) => ids.push(old.id),
                Some(rest) if says_nothing(&rest) => ids.push(old.id),
                Some(rest) => reworded.push(self.reword(new, rest).await?),
                None if new != old => self.memories.update(&new).await?,
                None => {}
            }
        }

        let redactor = Arc::new(redactor);
        let shared = Arc::clone(&redactor);
        let plain = move |text: &str| in_text(text, &mut |text| shared.text(text));
        let forgetting = Forgetting::new(ids, self.now())
            .tombstones(redactor.tombstones())
            .purge(purge)
            .states(plain.clone())
            .artifacts(plain)
            .messages(move |_, _, message| in_message(message, &mut |text| redactor.text(text)));
        let changed = self.memories.forget(forgetting).await?;
        let report = self.report(changed, &texts).await?;
        Ok(Forgotten {
            reworded,
            common,
            ..report
        })
    }

    async fn reword(&self, mut memory: Memory, text: String) -> Result<MemoryId, Error> {
        memory.text = text;
        self.memories.update(&memory).await?;
        Ok(memory.id)
    }

    async fn report(
        &self,
        changed: ctxmem_store::Forgotten,
        texts: &[String],
    ) -> Result<Forgotten, Error> {
        let (remaining, more_remaining) = self.remaining(texts, &changed.messages).await?;
        Ok(Forgotten {
            remaining,
            more_remaining,
            ..changed.into()
        })
    }

    /// Whether `text`, or any fact in it, was forgotten at `time` or later.
    pub(super) async fn forgotten_since(&self, text: &str, time: Timestamp) -> Result<bool, Error> {
        let tombstones = self.memories.tombstones().await?;
        Ok(Recogniser::new(&tombstones).knows(text, time))
    }
}

/// The wordings of `memory`, without the parts that schema 1 kept as memories of their own.
fn to_hide(memory: &Memory, others: &[Memory]) -> Vec<String> {
    let is_remainder =
        |other: &&Memory| memory.superseded_by.is_some() && other.is_remainder_of(memory);
    let remainders = others
        .iter()
        .filter(is_remainder)
        .flat_map(Memory::wordings);
    let outlived = Phrases::of(remainders.flat_map(|text| text.split(" … ")));
    let pieces = |text: &str| {
        let Some(rest) = hidden(text, outlived.spans(text)) else {
            return vec![text.to_owned()];
        };
        let pieces = rest.split(MARK).filter(|piece| !says_nothing(piece));
        pieces.map(str::to_owned).collect()
    };
    memory.wordings().flat_map(pieces).collect()
}

/// Whether nothing but function words is left between the marks.
fn says_nothing(text: &str) -> bool {
    Wording::new(&text.replace(MARK, " "))
        .content_words()
        .next()
        .is_none()
}

fn scrub_history(memory: &mut Memory, hide: &dyn Fn(&str) -> Option<String>) {
    for event in &mut memory.history {
        // A model's reason may put it in other words, so none of it stays.
        if event.why.starts_with(MODEL_SAYS) && hide(&event.why).is_some() {
            event.why = MARK.to_owned();
        }
        if let Some(rest) = event.text.as_deref().and_then(hide) {
            event.text = Some(rest);
        }
    }
}
