//! The lines of an export. This is a file format: lines and fields may be added, but not changed.

use ctxmem_message::Message;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::database::{Column, Value};
use crate::tables::artifacts::ArtifactRow;
use crate::tables::branches::CheckpointRow;
use crate::{LoggedRequest, Memory, Result};

pub(super) const VERSION: u32 = 3;

/// Each line belongs to the user, and the conversation, that came last before it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Line {
    CtxmemStore(u32),
    User {
        name: String,
        last_memory: u64,
    },
    Conversation(ConversationLine),
    Message {
        message: Message,
        /// As it was before a passage was hidden.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        original: Option<Message>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        hidden: bool,
        /// When it was stored, if it has no time of its own or before it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        received: Option<Timestamp>,
    },
    /// The model's answer to the messages, which the client has not sent back.
    Reply {
        message: Message,
        received: Timestamp,
    },
    /// A message that a client has edited away or rewritten.
    Replaced {
        fingerprint: Hash,
        position: usize,
        message: Message,
        #[serde(default)]
        revision: u64,
    },
    Checkpoint(CheckpointRow),
    Artifact(ArtifactRow),
    Label {
        name: String,
        value: String,
    },
    Summary {
        key: Hash,
        text: String,
    },
    #[serde(rename = "trail")]
    MessageHash {
        hash: Hash,
        position: usize,
    },
    Memory(Box<Memory>),
    Tombstone {
        hash: Hash,
        at: Timestamp,
        /// An export of version 1 has none, and its tombstones are of version 1.
        version: Option<u32>,
    },
    /// It comes after the conversations, one of which it may name.
    Request(Box<LoggedRequest>),
    /// Tells a whole file from one that was cut short. It holds the number of lines before it.
    End(usize),
}

#[derive(Serialize, Deserialize)]
pub(super) struct ConversationLine {
    pub name: String,
    pub created: Timestamp,
    pub updated: Timestamp,
    pub revision: u64,
    pub project: Option<String>,
    pub forked_from: Option<String>,
    /// It may name a conversation that comes later. Version 1 does not have it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch_of: Option<String>,
    pub fresh_start: usize,
    pub state: String,
}

/// Written in hexadecimal, since many readers of JSON round large numbers.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(super) struct Hash(pub u128);

impl Column<'_> for Hash {
    fn read(value: Value<'_>) -> Result<Self> {
        u128::read(value).map(Self)
    }
}

impl From<Hash> for String {
    fn from(hash: Hash) -> Self {
        format!("{:032x}", hash.0)
    }
}

impl TryFrom<String> for Hash {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        u128::from_str_radix(&text, 16).map(Self)
    }
}
