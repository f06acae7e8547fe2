//! A history that a client sends with every request: whole, in a window, or with changes.

use std::collections::BTreeMap;

use ctxmem_message::{Message, Role, order};
use ctxmem_text::Analyzer;
use xxhash_rust::xxh3::xxh3_128;

use super::prepared::Prepared;
use crate::{Result, Tombstones};

/// Gives replacements for some of the messages, with their places among them.
pub type Hide = fn(&[Message], &Tombstones) -> Vec<(usize, Message)>;

/// The messages of a request, and who sent it.
#[derive(Clone, Debug)]
pub struct IncomingHistory {
    pub(crate) messages: Vec<Message>,
    pub(crate) name: Option<String>,
    pub(crate) is_private: bool,
    pub(crate) learns: bool,
    client: u128,
    pub(crate) hide: Option<Hide>,
}

impl IncomingHistory {
    /// A history of these messages, with no name and no client.
    pub fn new(messages: Vec<Message>) -> Self {
        Self {
            messages,
            name: None,
            is_private: false,
            learns: true,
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

    /// With `false`, its new messages are marked as [never to be
    /// learned](crate::Conversation::unlearned).
    #[must_use]
    pub fn learning(self, learns: bool) -> Self {
        Self { learns, ..self }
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

    /// The number of system and developer messages at its start.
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
    pub(crate) fn prepared(
        &self,
        mut wanted: Vec<usize>,
        mut stored: BTreeMap<usize, Message>,
        tombstones: &Tombstones,
    ) -> Result<BTreeMap<usize, Prepared>> {
        // `hide` needs the newest user message, to tell which turns are finished.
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
