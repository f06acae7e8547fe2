//! What a database has to provide as a whole, and what the schemas of all share.

use std::fmt::Debug;
use std::path::Path;

use super::connection::Connection;
use crate::Result;

/// The number of migrations. A released one never changes, and a new one comes with fixtures.
pub(crate) const SCHEMA_VERSION: u32 = 3;

/// Marks the branches and private conversations of schema 1 whose ids are above `:after`.
pub(crate) const UPGRADE_V1: &str = concat!(
    include_str!("v1_branches.sql"),
    include_str!("v1_private.sql")
);

/// Rebuilds a stale search index. It runs in the transaction that migrates the schema.
pub(crate) type Reindex = fn(&Connection) -> Result<()>;

/// A database whose schema is up to date, and the first connection to it.
pub(crate) type Opened = (Box<dyn Backend>, Connection);

pub(crate) trait Backend: Debug + Send + Sync {
    fn connect(&self) -> Result<Connection>;

    fn max_connections(&self) -> usize;

    /// Whether the schema and the search index have this build's versions.
    fn is_current(&self, db: &Connection) -> Result<bool>;

    /// The size of the database in bytes.
    fn size(&self, db: &Connection) -> Result<u64>;

    /// The database's file, if it has one.
    fn path(&self) -> Option<&Path> {
        None
    }

    /// The server and database without credentials, if it is on a server.
    fn server(&self) -> Option<&str> {
        None
    }
}
