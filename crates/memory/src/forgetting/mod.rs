//! Forgetting a memory, wherever it has left a trace, and for good.
//!
//! [`wording`] tells the traces of a text by their shape, [`survey`] drops those that are common in
//! the user's history, and [`redactor`] hides the rest in all that [`fields`] reaches. What may be
//! left is shown to the user by [`remaining`], and [`erasing`] takes out what they point at.

mod erasing;
mod fields;
mod history;
mod phrases;
mod redactor;
mod remaining;
mod requested;
mod resent;
mod survey;
mod tombstones;
mod version_1;
mod wording;

use std::sync::Arc;

use ctxmem_store::{Forgetting, Memory, MemoryId, Order};
use jiff::Timestamp;
use serde::Serialize;

use self::fields::{in_message, in_text};
use self::history::History;
use self::phrases::{MARK, Phrases, hidden};
pub use self::remaining::Passage;
use self::survey::Survey;
use self::tombstones::Recogniser;
use self::wording::Wording;
use crate::keeping::wordings;
use crate::learning::MODEL_SAYS;
use crate::{Error, LongTermMemory};

/// What a forgetting changed, and what it leaves to the user.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Forgotten {
    /// The memories that were deleted.
    pub memories: Vec<MemoryId>,
    /// The conversation and index of each message that changed, or whose original did.
    pub messages: Vec<(String, usize)>,
    /// The number of working states that changed.
    pub states: usize,
    /// The number of versions of artifacts that changed.
    pub artifacts: usize,
    /// Whether the deleted bytes are [gone from the files](ctxmem_store::Forgotten::erased).
    pub erased: bool,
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
            memories: changed.memories,
            messages: changed.messages,
            states: changed.states,
            artifacts: changed.artifacts,
            erased: changed.erased,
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
        let mut others = everything(self).await?;
        others.retain(|memory| !ids.contains(&memory.id));
        let mut texts = Vec::from_iter(gone.iter().flat_map(|memory| to_hide(memory, &others)));
        texts.extend(words.map(str::to_owned));
        texts.sort_unstable();
        texts.dedup();

        let (mut survey, mut history) = (Survey::new(&texts), History::of(&self.user).await?);
        while let Some(page) = history.next().await? {
            page.messages
                .iter()
                .for_each(|message| survey.read(message));
        }
        let (redactor, common) = survey.finish();

        // Before the store forgets, since that erases the old bytes of these writes too.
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
                Some(rest) => self.reword(new, rest).await?,
                None if new != old => self.memories.update(&new).await?,
                None => {}
            }
        }

        let redactor = Arc::new(redactor);
        let plain = || {
            let redactor = Arc::clone(&redactor);
            move |text: &str| in_text(text, &mut |text| redactor.text(text))
        };
        let forgetting = Forgetting::new(ids, self.now())
            .tombstones(redactor.tombstones())
            .purge(purge)
            .states(plain())
            .artifacts(plain())
            .messages(move |_, _, message| in_message(message, &mut |text| redactor.text(text)));
        let changed = self.memories.forget(forgetting).await?;
        let report = self.report(changed, &texts).await?;
        Ok(Forgotten { common, ..report })
    }

    async fn reword(&self, mut memory: Memory, text: String) -> Result<(), Error> {
        memory.text = text;
        Ok(self.memories.update(&memory).await?)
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

/// The index would miss a number in another spacing, so every memory is read.
async fn everything(memory: &LongTermMemory) -> Result<Vec<Memory>, Error> {
    let all = memory.current().with_history();
    memory.list(&all, Order::Oldest, 0, usize::MAX).await
}

/// The wordings of `memory`, less the parts that outlived it as memories of their own.
fn to_hide(memory: &Memory, others: &[Memory]) -> Vec<String> {
    let remainders = others
        .iter()
        .filter(|other| memory.superseded_by.is_some() && other.is_remainder_of(memory));
    let outlived = Phrases::of(
        remainders
            .flat_map(wordings)
            .flat_map(|text| text.split(" … ")),
    );
    let pieces = |text: &str| match hidden(text, outlived.spans(text)) {
        Some(rest) => Vec::from_iter(
            rest.split(MARK)
                .filter(|p| !says_nothing(p))
                .map(str::to_owned),
        ),
        None => vec![text.to_owned()],
    };
    wordings(memory).flat_map(pieces).collect()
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
