//! What the store says about conversations, users and itself.

use std::path::PathBuf;

use ctxmem_message::{LocalTime, Message};
use jiff::Timestamp;
use serde::Serialize;

use crate::{Error, Metadata, Result};

/// A conversation, without its messages.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ConversationInfo {
    /// Its name now.
    pub name: String,
    /// The opening of the first user message, on one line. Empty until there is one.
    pub title: String,
    /// The number of messages.
    pub messages: usize,
    /// What the messages cost in `o200k_base`, framing included.
    pub tokens: usize,
    /// When it was created.
    pub created: Timestamp,
    /// When a message was last added or the state last set.
    pub updated: Timestamp,
    /// Rises whenever an existing message changes or a memory is forgotten, and not on append.
    pub revision: u64,
    /// The working state.
    pub state: String,
    /// The index at which the context last started afresh.
    pub fresh_start: usize,
    /// The project that it belongs to.
    pub project: Option<String>,
    /// The conversation that it was forked from, while that exists.
    pub forked_from: Option<String>,
    /// The conversation that it was set aside from, and is deleted with.
    pub branch_of: Option<String>,
    /// Whether a client writes it by resending its history, through the proxy or a hook.
    pub proxied: bool,
}

impl ConversationInfo {
    /// Refuses a [proxied](Self::proxied) conversation. Its client's next request would take a
    /// message that is added here for one that it has edited away.
    pub fn check_not_proxied(&self) -> Result<()> {
        if self.proxied {
            return Err(Error::Proxied(self.name.clone()));
        }
        Ok(())
    }
}

/// What went with a conversation or a user.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Deleted {
    /// The names of the conversations, branches included.
    pub conversations: Vec<String>,
    /// Their [ids](crate::Conversation::id), for whoever has cached them.
    #[serde(skip)]
    pub ids: Vec<u64>,
    /// The number of memories.
    pub memories: usize,
    /// Whether the bytes are gone from the files, as in [`Forgotten`](crate::Forgotten::erased).
    pub erased: bool,
}

/// A message with its place in the log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Logged {
    /// Its index, from 0.
    pub index: usize,
    /// The message.
    pub message: Message,
    /// Its timestamp, or else that of the nearest earlier message that has one.
    pub time: Option<LocalTime>,
}

/// A point in a conversation to fork from or go back to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Checkpoint {
    /// Its name.
    pub name: String,
    /// The number of messages before it.
    pub messages: usize,
    /// The working state at that point.
    pub state: String,
    /// The index at which the context had last started afresh.
    pub fresh_start: usize,
    /// When it was made.
    pub created: Timestamp,
}

/// One version of an artifact, without its content.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ArtifactInfo {
    /// The artifact's number in its conversation, from 1.
    pub number: u32,
    /// This version, from 1.
    pub version: u32,
    /// The newest version.
    pub latest_version: u32,
    /// The name that all its versions share.
    pub name: String,
    /// What it is.
    pub description: String,
    /// The number of lines in the content.
    pub lines: usize,
    /// The size of the content.
    pub bytes: usize,
    /// When this version was stored.
    pub created: Timestamp,
}

/// Content that was put aside.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Artifact {
    /// What it is.
    pub info: ArtifactInfo,
    /// The content, exactly as it was stored.
    pub content: String,
}

/// The receipt of one context. The store does not read its body.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StoredReceipt {
    /// The id that it was stored under.
    pub id: String,
    /// The name of its conversation.
    pub conversation: String,
    /// When it was first stored.
    pub created: Timestamp,
    /// Its content.
    pub body: String,
}

/// How much one user has stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct UserStats {
    /// Conversations.
    pub conversations: usize,
    /// Messages in them.
    pub messages: usize,
    /// What those cost in `o200k_base`.
    pub tokens: usize,
    /// Messages with a hidden passage whose original is kept aside.
    pub hidden: usize,
    /// Checkpoints.
    pub checkpoints: usize,
    /// Artifacts, however many versions each has.
    pub artifacts: usize,
    /// Memories, superseded and expired ones included.
    pub memories: usize,
}

/// The database as a whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// The SQLite file, if there is one.
    pub path: Option<PathBuf>,
    /// The PostgreSQL server without credentials, if there is one.
    pub server: Option<String>,
    /// The size of the database, without its write-ahead log.
    pub bytes: u64,
    /// The version of the schema.
    pub schema_version: u32,
    /// Users who have stored anything.
    pub users: usize,
    /// The sums over all users.
    pub totals: UserStats,
}

/// A stored message that waits for a model to learn from it. It outlasts a restart.
#[derive(Clone, Debug, PartialEq)]
pub struct Waiting {
    /// Its index in its conversation.
    pub index: usize,
    /// When it was said, or else queued.
    pub said: LocalTime,
    /// Whether that is when it was said.
    pub is_dated: bool,
    /// For the memories that come of it.
    pub metadata: Metadata,
}

/// Which conversations [expire](crate::Store::expire).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expiring {
    /// Those of [private](crate::IncomingHistory::private) histories that have no name.
    NoAccount,
    /// Every user's.
    All,
}
