//! Erasing the messages or the passage that a user points at.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use ctxmem_context::Handle;
use ctxmem_message::Message;
use ctxmem_store::limits::MEMORY_BYTES;
use ctxmem_store::{Forgetting, Memory};
use ctxmem_text::NormalForm;

use super::fields::{emptied, in_message, in_text};
use super::phrases::{MARK, Phrases, hash, hidden};
use super::tombstones::of_message;
use super::wording::MIN_CERTAIN_BYTES;
use super::{Forgotten, everything, says_nothing, scrub_history};
use crate::Error;
use crate::LongTermMemory;
use crate::keeping::wordings;

/// A text to erase, in any case and spacing.
struct Text {
    /// For one with no letter or digit, which has no normal form.
    literal: Option<String>,
    phrases: Phrases,
    normal: String,
}

impl Text {
    fn new(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        if !(1..=MEMORY_BYTES).contains(&text.len()) {
            return Err(Error::Input(format!(
                "a passage to erase has 1 to {MEMORY_BYTES} bytes, and this has {}",
                text.len()
            )));
        }
        let normal = NormalForm::of(text).as_str().to_owned();
        // A passage that is copied from a listing may start or end with a mark.
        let is_literal = normal.is_empty() || text.contains(MARK);
        Ok(Self {
            literal: is_literal.then(|| text.to_owned()),
            phrases: Phrases::of([text, &text.replace(MARK, " ")]),
            normal,
        })
    }

    fn hide(&self, text: &str) -> Option<String> {
        let mut spans = self.phrases.spans(text);
        if let Some(literal) = &self.literal {
            spans.extend(
                text.match_indices(literal)
                    .map(|(at, _)| at..at + literal.len()),
            );
        }
        hidden(text, spans)
    }

    fn in_message(&self, message: &Message) -> Option<Message> {
        in_message(message, &mut |text| self.hide(text))
    }
}

impl LongTermMemory {
    /// Erases `text`, in any case and spacing, from all the user's messages, working states,
    /// artifacts and memories. No original is kept.
    pub async fn erase_text(&self, text: &str) -> Result<Forgotten, Error> {
        let passage = Arc::new(Text::new(text)?);
        let _writing = self.locks.writing.lock().await;
        let (mut ids, hide) = (Vec::new(), |text: &str| passage.hide(text));
        for memory in everything(self).await? {
            let mut new = memory.clone();
            scrub_history(&mut new, &hide);
            match hide(&memory.text) {
                Some(rest) if says_nothing(&rest) => ids.push(memory.id),
                Some(rest) => self.reword(new, rest).await?,
                None if new != memory => self.memories.update(&new).await?,
                None => {}
            }
        }
        let plain = || {
            let passage = Arc::clone(&passage);
            move |text: &str| in_text(text, &mut |text| passage.hide(text))
        };
        let tombstone = (!passage.normal.is_empty()).then(|| hash(&passage.normal));
        let forgetting = Forgetting::new(ids, self.now())
            .tombstones(Vec::from_iter(tombstone))
            .purge(true)
            .states(plain())
            .artifacts(plain())
            .messages(move |_, _, message| passage.in_message(message));
        let changed = self.memories.forget(forgetting).await?;
        self.report(changed, &[text.to_owned()]).await
    }

    /// Erases the messages that `handle` names in the conversation `name`, or only `text` in them,
    /// with their copies in other branches and the memories that were learned from that alone. No
    /// original is kept.
    pub async fn erase(
        &self,
        name: &str,
        handle: Handle,
        text: Option<&str>,
    ) -> Result<Forgotten, Error> {
        let refuse = |cause: &str| Error::Input(format!("cannot erase {name}/{handle}: {cause}"));
        let passage = text.map(Text::new).transpose()?;

        let _writing = self.locks.writing.lock().await;
        let conversation = self.user.open(name).await?;
        let shown = conversation.messages(handle.range()).await?;
        handle.check(&shown)?;
        let originals = conversation.originals(handle.range()).await?;
        let replace = move |passage: &Option<Text>, message: &Message| match passage {
            Some(passage) => passage.in_message(message),
            None => Some(emptied(message)),
        };
        let targets = handle
            .range()
            .zip(shown)
            .chain(handle.range().zip(originals));
        let targets = Vec::from_iter(targets.filter(|(_, m)| replace(&passage, m).is_some()));
        if targets.is_empty() {
            return Err(refuse("it does not hold that text, as whole words"));
        }

        // A short message is known by its place too, since "Yes" is said many times.
        let placed: HashSet<_> = targets
            .iter()
            .map(|(at, m)| (*at, m.fingerprint()))
            .collect();
        let long: HashSet<u128> = targets.iter().filter_map(|(_, m)| of_message(m)).collect();
        let is_target = {
            let long = long.clone();
            move |index: usize, message: &Message| {
                placed.contains(&(index, message.fingerprint()))
                    || of_message(message).is_some_and(|hash| long.contains(&hash))
            }
        };
        let mut ids = Vec::new();
        for memory in everything(self).await? {
            let holds_it = |p: &Text| wordings(&memory).any(|text| p.hide(text).is_some());
            if passage.as_ref().is_none_or(holds_it)
                && self
                    .is_only_from(&memory, &handle.range(), &is_target)
                    .await?
            {
                ids.push(memory.id);
            }
        }
        let tombstones = match &passage {
            Some(passage) if passage.normal.len() >= MIN_CERTAIN_BYTES => {
                vec![hash(&passage.normal)]
            }
            _ => Vec::from_iter(long),
        };
        // A state or an artifact may quote a message whole.
        let quoted = targets
            .iter()
            .filter(|(_, m)| of_message(m).is_some() && m.text().len() <= MEMORY_BYTES);
        let quoted = Phrases::of(quoted.map(|(_, message)| message.text()));
        let passage = Arc::new(passage);
        let plain = || {
            let (quoted, passage) = (quoted.clone(), Arc::clone(&passage));
            move |text: &str| {
                in_text(text, &mut |text| {
                    let quotes = quoted.spans(text);
                    let Some(passage) = &*passage else {
                        return hidden(text, quotes);
                    };
                    let mut spans = passage.phrases.spans(text);
                    spans.retain(|s| quotes.iter().any(|q| q.start <= s.start && s.end <= q.end));
                    hidden(text, spans)
                })
            }
        };
        let forgetting = Forgetting::new(ids, self.now())
            .tombstones(tombstones)
            .purge(true)
            .states(plain())
            .artifacts(plain())
            .messages(move |_, index, message| {
                is_target(index, message).then(|| replace(&passage, message))?
            });
        let changed = self.memories.forget(forgetting).await?;
        match text {
            Some(text) => self.report(changed, &[text.to_owned()]).await,
            None => Ok(changed.into()),
        }
    }

    /// Whether `memory` was learned from one of the messages at `places`, and from no other.
    async fn is_only_from(
        &self,
        memory: &Memory,
        places: &Range<usize>,
        is_target: &(impl Fn(usize, &Message) -> bool + Sync),
    ) -> Result<bool, Error> {
        if !memory
            .sources
            .iter()
            .any(|source| places.contains(&source.message))
        {
            return Ok(false);
        }
        for source in &memory.sources {
            let conversation = self.user.open(&source.conversation).await?;
            let said = conversation
                .messages(source.message..source.message + 1)
                .await?;
            if !said
                .iter()
                .all(|message| is_target(source.message, message))
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
