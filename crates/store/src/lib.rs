#![doc = include_str!("../README.md")]

// The layers, from the bottom: `records`, `database`, `tables`, `handles`. Each uses only those
// before it.
mod database;
mod error;
mod handles;
pub mod limits;
mod names;
mod records;
mod tables;

pub use error::{Error, Result};
pub use handles::conversation::{Conversation, PassageVectors, WentBack};
pub use handles::incoming::Recorded;
pub use handles::memories::Memories;
pub use handles::store::Store;
pub use handles::transaction::Transaction;
pub use handles::user::User;
pub use records::conversation::{
    Artifact, ArtifactInfo, Checkpoint, ConversationInfo, Deleted, Expiring, Logged, Stats,
    StoredReceipt, UserStats, Waiting,
};
pub use records::filter::{Filter, Order};
pub use records::forgetting::{Forgetting, Forgotten, Tombstone, Tombstones};
pub use records::id::MemoryId;
pub use records::incoming::{Hide, IncomingHistory};
pub use records::labels::{Action, Kind, Scope};
pub use records::memory::{Event, Memory, MemoryStats, Scored, Source};
pub use records::metadata::Metadata;
pub use records::request::{
    LoggedRequest, RequestFilter, RequestOrigin, RequestOutcome, RequestSource, RequestUsage,
};
pub use records::search::{Found, SearchOptions};
pub use records::vectors::Coverage;
pub use tables::timeline::TimelineEntry;
pub use tables::timeline_view::Timeline;
