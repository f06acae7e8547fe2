//! A store's content as JSON Lines, to move it to another.
//!
//! This is a file format: lines and fields may be added, but not changed.

mod export;
mod import;

use ctxmem_message::Message;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub(crate) use self::export::export;
pub(crate) use self::import::import;
use crate::Memory;

const VERSION: u32 = 2;

/// Each line belongs to the user, and the conversation, that came last before it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    CtxmemStore(u32),
    User {
        name: String,
        last_memory: u64,
    },
    Conversation {
        name: String,
        created: Timestamp,
        updated: Timestamp,
        revision: u64,
        project: Option<String>,
        forked_from: Option<String>,
        /// It may name a conversation that comes later. Version 1 does not have it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        branch_of: Option<String>,
        fresh_start: usize,
        state: String,
    },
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
    Checkpoint {
        sequence: u64,
        name: String,
        created: Timestamp,
        length: usize,
        last_artifact: u64,
        last_memory: u64,
        fresh_start: usize,
        state: String,
    },
    Artifact {
        sequence: u64,
        number: u32,
        version: u32,
        name: String,
        description: String,
        created: Timestamp,
        content: String,
    },
    Label {
        name: String,
        value: String,
    },
    Summary {
        key: Hash,
        text: String,
    },
    Trail {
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
    /// Tells a whole file from one that was cut short. It holds the number of lines before it.
    End(usize),
}

/// In hexadecimal, since many readers of JSON round large numbers.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
struct Hash(u128);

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
