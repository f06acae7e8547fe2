//! Histories that a client sends whole, again and again.

use std::sync::Arc;

use ctxmem_message::Message;
use xxhash_rust::xxh3::xxh3_128;

use crate::database::off_thread;
use crate::prepared::Prepared;
use crate::tables::{trails, users};
use crate::{Conversation, ConversationInfo, Result, User, names};

/// A whole history, and who sent it.
#[derive(Clone, Debug)]
pub struct Resent {
    pub(crate) messages: Vec<Message>,
    pub(crate) name: Option<String>,
    client: u128,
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
}

impl Resent {
    /// These messages, from the first on.
    pub fn new(messages: Vec<Message>) -> Self {
        Self {
            messages,
            name: None,
            client: 0,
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

    /// The messages.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// How many instructions open it.
    pub(crate) fn opening(&self) -> usize {
        let is_instruction = |message: &&Message| message.role().is_instruction();
        self.messages.iter().take_while(is_instruction).count()
    }

    pub(crate) fn opening_hash(&self) -> u128 {
        let opening = self.messages[..self.opening()].iter();
        opening.map(Message::fingerprint).fold(0, chained)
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
            let look = move |db: &_| trails::look(db, users::find(db, &name)?, &seen.1, &seen.0);
            let mut sighting = self.database.read(look).await?;
            if sighting.whole.is_none() {
                let new = history.1.messages[sighting.known..].to_vec();
                let new = off_thread(|| Prepared::all(new)).await?;
                let (name, seen) = (user.clone(), history.clone());
                let store = move |db: &_| {
                    trails::store(db, users::ensure(db, &name)?, &seen.1, &seen.0, &new)
                };
                sighting = self.database.write(store).await?;
            }
            // Otherwise what was known has been deleted in between.
            if let Some((key, info)) = sighting.whole {
                return Ok(Recorded {
                    conversation: Conversation::new(self.database.clone(), key),
                    info,
                    known: sighting.known,
                });
            }
        }
    }
}
