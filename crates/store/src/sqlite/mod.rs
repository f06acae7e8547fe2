//! All the SQL. Each function here runs inside one transaction that a [`Database`] opens.

pub(crate) mod artifacts;
pub(crate) mod branches;
pub(crate) mod caches;
pub(crate) mod conversations;
mod database;
mod file;
pub(crate) mod forget;
pub(crate) mod index;
pub(crate) mod log;
pub(crate) mod memories;
pub(crate) mod message_vectors;
mod postings;
mod schema;
mod search;
mod sql;
pub(crate) mod users;

pub(crate) use database::{Database, off_thread};
pub(crate) use rusqlite::Connection;
pub(crate) use search::search;
