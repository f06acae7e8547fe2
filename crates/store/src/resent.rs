//! Histories that a client sends whole, again and again.

use std::collections::HashMap;
use std::sync::Arc;

use ctxmem_message::{Message, order};
use xxhash_rust::xxh3::xxh3_128;

use crate::database::off_thread;
use crate::prepared::Prepared;
use crate::tables::{forget, trails, users};
use crate::{Conversation, ConversationInfo, Result, Tombstones, User, names};

/// Gives replacements for some of the messages, with their places among them.
pub type Hide = fn(&[Message], &Tombstones) -> Vec<(usize, Message)>;

/// A whole history, and who sent it.
#[derive(Clone, Debug)]
pub struct Resent {
    pub(crate) messages: Vec<Message>,
    pub(crate) name: Option<String>,
    client: u128,
    hide: Option<Hide>,
}

/// Where a [`Resent`] history is stored.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recorded {
    /// The conversation that holds exactly this history.
    pub conversation: Conversation,
    /// What it is like now.
    pub info: ConversationInfo,
    /// How many of the messages had been seen before.
    pub known: usize,
    hidden: Vec<(usize, Message)>,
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
    /// These messages, from the first on.
    pub fn new(messages: Vec<Message>) -> Self {
        Self {
            messages,
            name: None,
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

    fn prepared(&self, known: usize, tombstones: &Tombstones) -> Result<Vec<Prepared>> {
        let mut new = self.messages[known..].to_vec();
        let hide = self.hide.filter(|_| !tombstones.is_empty());
        let hidden: HashMap<_, _> = hide
            .into_iter()
            .flat_map(|hide| hide(&new, tombstones))
            .collect();
        for (place, own) in new.iter_mut().enumerate() {
            hidden
                .get(&place)
                .into_iter()
                .for_each(|stored| *own = stored.clone());
        }
        let marked = |(place, row)| Prepared {
            is_hidden: hidden.contains_key(&place),
            ..row
        };
        Ok(Prepared::all(new)?
            .into_iter()
            .enumerate()
            .map(marked)
            .collect())
    }

    /// For each message, a hash of all up to it. Stores keep these, so they must never change.
    ///
    /// Many clients put the time in their system prompt, so only its presence counts.
    fn trail(&self) -> Vec<u128> {
        let name = self.name.as_deref().unwrap_or_default();
        let (opening, mut hash) = (
            self.opening(),
            chained(self.client, xxh3_128(name.as_bytes())),
        );
        let step = |(index, message): (usize, &Message)| {
            hash = chained(
                hash,
                if index < opening {
                    0
                } else {
                    message.fingerprint()
                },
            );
            hash
        };
        self.messages.iter().enumerate().map(step).collect()
    }
}

fn chained(before: u128, next: u128) -> u128 {
    xxh3_128([before, next].map(u128::to_le_bytes).as_flattened())
}

impl User {
    /// Recognises a history, and stores only what is new in it. Recording it twice stores it once.
    ///
    /// A history that parts from the stored one goes on in a fork, or, if only the last messages
    /// changed, in place, with those moved to a conversation of their own. The opening
    /// instructions are replaced by the newest.
    pub async fn record(&self, resent: Resent) -> Result<Recorded> {
        names::checked_if_given("the conversation's name", resent.name.as_deref())?;
        let (user, history) = (self.name.clone(), Arc::new((resent.trail(), resent)));
        loop {
            let (name, seen) = (user.clone(), history.clone());
            let look = move |db: &_| {
                let owner = users::find(db, &name)?;
                let tombstones = seen
                    .1
                    .hide
                    .map(|_| forget::tombstones(db, owner))
                    .transpose()?;
                Ok((
                    trails::look(db, owner, &seen.1, &seen.0)?,
                    tombstones.unwrap_or_default(),
                ))
            };
            let (mut sighting, tombstones) = self.database.read(look).await?;
            if sighting.whole.is_none() {
                let (seen, known) = (history.clone(), sighting.known);
                let new = off_thread(move || seen.1.prepared(known, &tombstones)).await?;
                let (name, seen) = (user.clone(), history.clone());
                let store = move |db: &_| {
                    trails::store(db, users::ensure(db, &name)?, &seen.1, &seen.0, &new)
                };
                sighting = self.database.write(store).await?;
            }
            // Otherwise what was known has been deleted in between.
            if let Some(trails::Whole { key, info, hidden }) = sighting.whole {
                return Ok(Recorded {
                    conversation: Conversation::new(self.database.clone(), key),
                    info,
                    hidden,
                    known: sighting.known,
                });
            }
        }
    }
}
