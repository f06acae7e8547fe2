//! Conversations and long-term memories, kept in SQLite or PostgreSQL.
//!
//! A [`Store`] hands out [`User`]s, and all else hangs off a user, so no call reaches another
//! user's data. A [`Conversation`] is an append-only log with its search index, checkpoints and
//! artifacts. [`Memories`] are what outlasts a conversation. Calls need a tokio runtime, of any
//! kind, and never block it.
//!
//! ```
//! use ctxmem_message::{Message, Timestamp};
//! use ctxmem_recall::Query;
//! use ctxmem_store::{Filter, Kind, Memory, Store};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> ctxmem_store::Result<()> {
//! let store = Store::in_memory().await?;
//! let user = store.user("ada")?;
//!
//! let talk = user.create(Some("trip")).await?;
//! let said = [Message::user("The train was late."), Message::user("I bought a cello in Ghent.")];
//! let length = talk.append(Some(0), &said).await?;
//! assert_eq!(talk.recall(&Query::new("Where is my cello from?"), length).await?[0].turn, 1);
//!
//! let now = Timestamp::now();
//! user.memories().insert(Memory::new("我们的预算是三千元", Kind::Fact, now), &[]).await?;
//! assert_eq!(user.memories().search("预算", &Filter::at(now), 5).await?.len(), 1);
//! assert!(store.user("bo")?.memories().search("预算", &Filter::at(now), 5).await?.is_empty());
//! # Ok(())
//! # }
//! ```

mod conversation;
mod database;
mod error;
mod expiry;
mod forgetting;
mod learning_queue;
pub mod limits;
mod literal;
mod memories;
mod memory;
mod names;
mod prepared;
mod records;
mod resent;
mod search;
mod store;
mod tables;
mod timeline;
mod transaction;
mod user;
mod vectors;

pub use conversation::{Conversation, PassageVectors, WentBack};
pub use error::{Error, Result};
pub use expiry::Expiring;
pub use forgetting::{Forgetting, Forgotten, Tombstone, Tombstones};
pub use learning_queue::Waiting;
pub use memories::Memories;
pub use memory::{
    Action, Event, Filter, Kind, Memory, MemoryId, MemoryStats, Metadata, Order, Scope, Scored,
    Source,
};
pub use records::{
    Artifact, ArtifactInfo, Checkpoint, ConversationInfo, Deleted, Logged, Stats, StoredReceipt,
    UserStats,
};
pub use resent::{Hide, Recorded, Resent};
pub use search::{Found, SearchOptions};
pub use store::Store;
pub use timeline::{Timeline, TimelineEntry};
pub use transaction::Transaction;
pub use user::User;
