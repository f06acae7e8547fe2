//! What can go wrong.

use crate::MemoryId;

/// The result of a call to the store.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. A failed write changes nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The database cannot be used, and was left as it was.
    #[error("cannot open the database {place}: {reason}")]
    Open {
        /// The file, or the server without credentials.
        place: String,
        /// What is wrong with it.
        reason: String,
    },
    /// A newer version of ctxmem wrote the database, which was left as it was.
    #[error(
        "the database {place} has schema version {found}, and this ctxmem knows up to {known}: upgrade ctxmem"
    )]
    NewerSchema {
        /// The file, or the server without credentials.
        place: String,
        /// Its schema version.
        found: u32,
        /// The newest that this build knows.
        known: u32,
    },
    /// The server refused the connection, or it broke. A write that was being committed at that
    /// moment may have gone through.
    #[error("cannot reach the database {server}: {reason}")]
    Unreachable {
        /// The server, without credentials.
        server: String,
        /// What went wrong.
        reason: String,
    },
    /// An export could not be written or imported. A failed import changes nothing.
    #[error("{0}")]
    Transfer(String),
    /// Another version of ctxmem has changed the database's format since it was opened.
    #[error("another version of ctxmem has taken over the database: start this one again")]
    TakenOver,
    /// The platform names no folder for a user's data.
    #[error("there is no home folder to keep the database in: give a path")]
    NoDataFolder,
    /// Nobody of this name has stored anything, or they were deleted.
    #[error("the user {0:?} has stored nothing")]
    NoSuchUser(String),
    /// The user has no conversation of this name, or it was deleted.
    #[error("there is no conversation named {0:?}")]
    NoSuchConversation(String),
    /// The user already has a conversation of this name.
    #[error("a conversation named {0:?} exists already: choose another name")]
    ConversationExists(String),
    /// The conversation has no checkpoint of this name.
    #[error("there is no checkpoint named {0:?}")]
    NoSuchCheckpoint(String),
    /// The conversation already has a checkpoint of this name.
    #[error("a checkpoint named {0:?} exists already: choose another name")]
    CheckpointExists(String),
    /// An index is past the end of the conversation.
    #[error("there is no message {index}: the conversation has {length}, counted from 0")]
    NoSuchMessage {
        /// The index asked for.
        index: usize,
        /// The number of messages.
        length: usize,
    },
    /// The conversation has no such artifact, or no such version of it.
    #[error("there is no artifact {number}{}", version.map(|v| format!(" with version {v}")).unwrap_or_default())]
    NoSuchArtifact {
        /// The number asked for.
        number: u32,
        /// The version asked for, if any.
        version: Option<u32>,
    },
    /// The user has no memory with this id.
    #[error("there is no memory {0}")]
    NoSuchMemory(MemoryId),
    /// The user has no receipt with this id.
    #[error(
        "there is no receipt {0:?}: old ones are dropped, and all are when a memory is forgotten"
    )]
    NoSuchReceipt(String),
    /// The request log has nothing under this id.
    #[error("there is no request {0:?} in the log")]
    NoSuchRequest(String),
    /// A message was to be added to a conversation whose history a client resends.
    #[error(
        "another client writes the conversation {0:?}, and would never see a message added here: \
         go on in a copy, with /fork in the chat, `ctxmem conv fork` or POST /api/history/NAME/fork"
    )]
    Proxied(String),
    /// Someone else appended to the conversation first.
    #[error(
        "the conversation has {actual} messages, not {expected}: something else has added to it"
    )]
    Conflict {
        /// The length that the caller expected.
        expected: usize,
        /// The length now.
        actual: usize,
    },
    /// A value is over one of the [`limits`](crate::limits).
    #[error("{what} is too large: {size} {unit}, and the limit is {limit}")]
    TooLarge {
        /// Which value.
        what: &'static str,
        /// Its size.
        size: usize,
        /// The largest allowed.
        limit: usize,
        /// What the two count.
        unit: &'static str,
    },
    /// A value is not of the form asked for.
    #[error("{what} {reason}")]
    Invalid {
        /// Which value.
        what: &'static str,
        /// What is wrong with it.
        reason: String,
    },
    /// Other writers held the database for longer than a call waits.
    #[error("the database is busy: another write has held it for too long, so try again")]
    Busy,
    /// The disk is full or failing.
    #[error("the database could not be written or read ({0}): check that its disk is not full")]
    Disk(String),
    /// The database holds something that ctxmem did not write.
    #[error("the database is damaged: {0}")]
    Damaged(String),
    /// Any other failure of the database.
    #[error("the database failed: {0}")]
    Database(String),
}

impl Error {
    pub(crate) fn invalid(what: &'static str, reason: impl Into<String>) -> Self {
        let reason = reason.into();
        Self::Invalid { what, reason }
    }

    pub(crate) fn database(cause: impl std::fmt::Display) -> Self {
        Self::Database(cause.to_string())
    }

    pub(crate) fn damaged(cause: impl std::fmt::Display) -> Self {
        Self::Damaged(cause.to_string())
    }
}
