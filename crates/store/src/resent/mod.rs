//! Histories that a client sends again and again: whole, in a window, or with changes.

pub(crate) mod alignment;
pub(crate) mod likeness;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use ctxmem_message::{Message, Role, order};
use ctxmem_text::Analyzer;
use xxhash_rust::xxh3::xxh3_128;

use crate::database::off_thread;
use crate::prepared::Prepared;
use crate::tables::resent::{self as tables, Outcome};
use crate::tables::{forget, users};
use crate::{Conversation, ConversationInfo, Result, Tombstones, User, names};

/// Gives replacements for some of the messages, with their places among them.
pub type Hide = fn(&[Message], &Tombstones) -> Vec<(usize, Message)>;

/// The messages of a request, and who sent it.
#[derive(Clone, Debug)]
pub struct Resent {
    pub(crate) messages: Vec<Message>,
    pub(crate) name: Option<String>,
    pub(crate) is_private: bool,
    pub(crate) teaches: bool,
    client: u128,
    hide: Option<Hide>,
}

/// Where a [`Resent`] history is stored.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recorded {
    /// The conversation that ends with this history.
    pub conversation: Conversation,
    /// What it is like now.
    pub info: ConversationInfo,
    /// How many of the messages had been seen before, in this form or another.
    pub known: usize,
    /// The index in the conversation of the first message after those.
    pub first_new: usize,
    /// The stored messages that have slid out of the client's window.
    pub slid: Range<usize>,
    /// Whether the conversation is exactly the opening instructions, [`slid`](Self::slid), and the
    /// rest of the history.
    pub is_aligned: bool,
    hidden: BTreeMap<usize, Message>,
}

impl Recorded {
    /// Puts the stored form in place of each of the `sent` messages in which a passage is
    /// forgotten, and says whether there was any. The opening instructions stay the sender's.
    pub fn hide_in(&self, sent: &mut [Message]) -> bool {
        let mut has_any = false;
        for (index, stored) in &self.hidden {
            if let Some(own) = sent
                .get_mut(*index)
                .filter(|own| !own.role().is_instruction())
            {
                (*own, has_any) = (stored.clone(), true);
            }
        }
        has_any
    }
}

impl Resent {
    /// These messages.
    pub fn new(messages: Vec<Message>) -> Self {
        Self {
            messages,
            name: None,
            is_private: false,
            teaches: true,
            client: 0,
            hide: None,
        }
    }

    /// Keeps it under this name. A history that has nothing in common with the one there gets
    /// `NAME.1` or the next free number.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        let name = Some(name.into());
        Self { name, ..self }
    }

    /// Keeps it apart from the same user's other clients, whatever their messages. Give a digest
    /// of a secret, and not the secret.
    #[must_use]
    pub fn from_client(self, client: &[u8]) -> Self {
        let client = xxh3_128(client);
        Self { client, ..self }
    }

    /// The sender is not the user under whom it is stored, so their searches leave it out. With no
    /// name either, it belongs to nobody and can [expire](crate::Store::expire).
    #[must_use]
    pub fn private(self) -> Self {
        Self {
            is_private: true,
            ..self
        }
    }

    /// With `false`, its new messages are marked as [never to be learned](Conversation::unlearned).
    #[must_use]
    pub fn teaching(self, teaches: bool) -> Self {
        Self { teaches, ..self }
    }

    /// If the user has forgotten anything, `hide` is given the messages that are new. No original
    /// is kept of what it replaces.
    #[must_use]
    pub fn hiding(self, hide: Hide) -> Self {
        Self {
            hide: Some(hide),
            ..self
        }
    }

    /// How many instructions open it.
    pub(crate) fn opening(&self) -> usize {
        order::opening(&self.messages)
    }

    pub(crate) fn opening_hash(&self) -> u128 {
        let opening = self.messages[..self.opening()].iter();
        opening.map(Message::fingerprint).fold(0, chained)
    }

    /// A hash of the sender and the name. Stores keep these hashes, so they must never change.
    pub(crate) fn scope(&self) -> u128 {
        let name = self.name.as_deref().unwrap_or_default();
        chained(self.client, xxh3_128(name.as_bytes()))
    }

    /// The messages at `wanted`, without what is forgotten. Some have a `stored` form already.
    fn prepared(
        &self,
        mut wanted: Vec<usize>,
        mut stored: BTreeMap<usize, Message>,
        tombstones: &Tombstones,
    ) -> Result<BTreeMap<usize, Prepared>> {
        // `hide` tells the finished turns by the newest user message.
        wanted.extend(self.messages.iter().rposition(|m| m.role() == Role::User));
        wanted.sort_unstable();
        wanted.dedup();
        if let Some(hide) = self.hide.filter(|_| !tombstones.is_empty()) {
            let form = |index: &usize| stored.get(index).unwrap_or(&self.messages[*index]).clone();
            let hidden = hide(&Vec::from_iter(wanted.iter().map(form)), tombstones);
            stored.extend(hidden.into_iter().map(|(at, form)| (wanted[at], form)));
        }
        let mut analyzer = Analyzer::default();
        let prepare = |index: usize| {
            let hidden = stored.remove(&index);
            let is_hidden = hidden.is_some();
            let message = hidden.unwrap_or_else(|| self.messages[index].clone());
            let row = Prepared::new(message, &mut analyzer)?;
            Ok((index, Prepared { is_hidden, ..row }))
        };
        wanted.into_iter().map(prepare).collect()
    }
}

pub(crate) fn chained(before: u128, next: u128) -> u128 {
    xxh3_128([before, next].map(u128::to_le_bytes).as_flattened())
}

impl User {
    /// Recognises a history, and stores only what is new in it. Recording it twice stores it once.
    ///
    /// What has slid out of the client's window stays. A message that the client has rewritten is
    /// replaced, as the opening instructions are. Messages that it has edited away are
    /// [set aside](Conversation::earlier_forms), and what was learned only from them is dropped.
    pub async fn record(&self, resent: Resent) -> Result<Recorded> {
        names::checked_if_given("the conversation's name", resent.name.as_deref())?;
        let resent = Arc::new(resent);
        loop {
            let (name, sent) = (self.name.clone(), resent.clone());
            let look = move |db: &_| {
                let owner = users::find(db, &name)?;
                let tombstones = sent.hide.map(|_| forget::tombstones(db, owner));
                let tombstones = tombstones.transpose()?.unwrap_or_default();
                Ok((tables::look(db, owner, &sent)?, tombstones))
            };
            let (mut outcome, tombstones) = self.database.read(look).await?;
            if let Outcome::Needs { wanted, stored } = outcome {
                let sent = resent.clone();
                let rows = off_thread(move || sent.prepared(wanted, stored, &tombstones)).await?;
                let (name, sent) = (self.name.clone(), resent.clone());
                let store = move |db: &_| tables::store(db, users::ensure(db, &name)?, &sent, rows);
                outcome = self.database.write(store).await?;
            }
            // Otherwise the conversation has changed in between.
            if let Outcome::Stored(stored) = outcome {
                return Ok(Recorded {
                    conversation: Conversation::new(self.database.clone(), stored.key),
                    info: stored.info,
                    known: stored.known,
                    first_new: stored.first_new,
                    slid: stored.slid,
                    is_aligned: stored.is_aligned,
                    hidden: stored.hidden,
                });
            }
        }
    }
}
