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
use super::tombstones::of_message;
use super::wording::MIN_CERTAIN_BYTES;
use super::{Forgotten, says_nothing, scrub_history};
use crate::phrases::{MARK, Phrases, hash, hidden};
use crate::{Error, LongTermMemory};

/// A text to erase, in any case and spacing.
struct Needle {
    /// Set if it must be matched byte for byte: it has no letter or digit, or holds a mark.
    literal: Option<String>,
    phrases: Phrases,
    normal: String,
}

impl Needle {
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
            let found = text.match_indices(literal);
            spans.extend(found.map(|(at, _)| at..at + literal.len()));
        }
        hidden(text, spans)
    }

    fn in_message(&self, message: &Message) -> Option<Message> {
        in_message(message, &mut |text| self.hide(text))
    }
}

/// The messages to erase, by which their copies in other conversations are recognised too.
struct Targets {
    /// A short message is known by its index too, since "Yes" is said many times.
    placed: HashSet<(usize, u128)>,
    /// The tombstones of the longer messages.
    tombstones: HashSet<u128>,
}

impl Targets {
    fn new(messages: &[(usize, Message)]) -> Self {
        let messages = messages.iter();
        Self {
            placed: messages
                .clone()
                .map(|(at, m)| (*at, m.fingerprint()))
                .collect(),
            tombstones: messages.filter_map(|(_, m)| of_message(m)).collect(),
        }
    }

    fn contains(&self, index: usize, message: &Message) -> bool {
        self.placed.contains(&(index, message.fingerprint()))
            || of_message(message).is_some_and(|hash| self.tombstones.contains(&hash))
    }
}

/// `message` without the `passage`, or emptied if there is none.
fn erased(passage: Option<&Needle>, message: &Message) -> Option<Message> {
    match passage {
        Some(passage) => passage.in_message(message),
        None => Some(emptied(message)),
    }
}

/// Hides the `quoted` messages in a state or an artifact, or only the `passage` within them.
fn hide_quoted(text: &str, quoted: &Phrases, passage: Option<&Needle>) -> Option<String> {
    let quotes = quoted.spans(text);
    let Some(passage) = passage else {
        return hidden(text, quotes);
    };
    let mut spans = passage.phrases.spans(text);
    spans.retain(|s| quotes.iter().any(|q| q.start <= s.start && s.end <= q.end));
    hidden(text, spans)
}

impl LongTermMemory {
    /// Erases `text`, in any case and spacing, from all the user's messages, working states,
    /// artifacts and memories. No original is kept.
    pub async fn erase_text(&self, text: &str) -> Result<Forgotten, Error> {
        let passage = Arc::new(Needle::new(text)?);
        let _writing = self.locks.writing.lock().await;
        let (mut ids, mut reworded) = (Vec::new(), Vec::new());
        let hide = |text: &str| passage.hide(text);
        for memory in self.memories.all().await? {
            let mut new = memory.clone();
            scrub_history(&mut new, &hide);
            match hide(&memory.text) {
                Some(rest) if says_nothing(&rest) => ids.push(memory.id),
                Some(rest) => reworded.push(self.reword(new, rest).await?),
                None if new != memory => self.memories.update(&new).await?,
                None => {}
            }
        }
        let shared = Arc::clone(&passage);
        let plain = move |text: &str| in_text(text, &mut |text| shared.hide(text));
        let tombstone = (!passage.normal.is_empty()).then(|| hash(&passage.normal));
        let forgetting = Forgetting::new(ids, self.now())
            .tombstones(Vec::from_iter(tombstone))
            .purge(true)
            .states(plain.clone())
            .artifacts(plain)
            .messages(move |_, _, message| passage.in_message(message));
        let changed = self.memories.forget(forgetting).await?;
        let report = self.report(changed, &[text.to_owned()]).await?;
        Ok(Forgotten { reworded, ..report })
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
        let passage = text.map(Needle::new).transpose()?.map(Arc::new);
        let _writing = self.locks.writing.lock().await;
        let (conversation, range) = (self.user.open(name).await?, handle.range());
        let shown = conversation.messages(range.clone()).await?;
        handle.check(&shown)?;
        let mut messages = Vec::from_iter(range.clone().zip(shown));
        messages.extend(
            range
                .clone()
                .zip(conversation.originals(range.clone()).await?),
        );
        messages.retain(|(_, message)| erased(passage.as_deref(), message).is_some());
        if messages.is_empty() {
            return Err(Error::input(format!(
                "cannot erase {name}/{handle}: it does not hold that text, as whole words"
            )));
        }

        let (targets, mut ids) = (Targets::new(&messages), Vec::new());
        for memory in self.memories.all().await? {
            let holds = |p: &Needle| memory.wordings().any(|text| p.hide(text).is_some());
            if passage.as_deref().is_none_or(holds)
                && self.is_only_from(&memory, &range, &targets).await?
            {
                ids.push(memory.id);
            }
        }
        let tombstones = match &passage {
            Some(passage) if passage.normal.len() >= MIN_CERTAIN_BYTES => {
                vec![hash(&passage.normal)]
            }
            _ => targets.tombstones.iter().copied().collect(),
        };
        messages.retain(|(_, m)| of_message(m).is_some() && m.text().len() <= MEMORY_BYTES);
        let quoted = Phrases::of(messages.iter().map(|(_, message)| message.text()));
        let within = passage.clone();
        let in_quotes = move |text: &str| {
            in_text(text, &mut |text| {
                hide_quoted(text, &quoted, within.as_deref())
            })
        };
        let forgetting = Forgetting::new(ids, self.now())
            .tombstones(tombstones)
            .purge(true)
            .states(in_quotes.clone())
            .artifacts(in_quotes)
            .messages(move |_, index, message| {
                if !targets.contains(index, message) {
                    return None;
                }
                erased(passage.as_deref(), message)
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
        targets: &Targets,
    ) -> Result<bool, Error> {
        if !memory.sources.iter().any(|s| places.contains(&s.message)) {
            return Ok(false);
        }
        for source in &memory.sources {
            let (conversation, at) = (self.user.open(&source.conversation).await?, source.message);
            let said = conversation.messages(at..at + 1).await?;
            if !said.iter().all(|message| targets.contains(at, message)) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
