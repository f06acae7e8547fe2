//! The public, async side of the store. A handle checks its arguments and runs table code in a
//! transaction; it holds no SQL.

mod account;
mod backlog;
pub(crate) mod conversation;
pub(crate) mod incoming;
pub(crate) mod memories;
mod projects;
mod requests;
pub(crate) mod store;
pub(crate) mod transaction;
pub(crate) mod user;
