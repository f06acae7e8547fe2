//! A conversation's labels. The names of the store's own are a stored format.

use crate::Result;
use crate::database::Connection;

/// The hash of the opening instructions.
pub(super) const OPENING: &str = "ctxmem.opening";
/// The hash of the client and the name that it gave.
pub(super) const CLIENT: &str = "ctxmem.client";
/// How many messages the conversation began with.
pub(super) const FIRST_REQUEST: &str = "ctxmem.first-request";
pub(crate) const PRIVATE: &str = "ctxmem.private";
pub(super) const NO_ACCOUNT: &str = "ctxmem.no-account";

pub(crate) fn get(db: &Connection, conversation: u64, name: &str) -> Result<Option<String>> {
    let sql = "SELECT value FROM labels WHERE conversation = ?1 AND name = ?2";
    db.optional(sql, (conversation, name))
}

pub(crate) fn set(db: &Connection, conversation: u64, name: &str, value: &str) -> Result<()> {
    let sql = "INSERT INTO labels VALUES (?1, ?2, ?3)
        ON CONFLICT (conversation, name) DO UPDATE SET value = ?3";
    db.run(sql, (conversation, name, value))
}

pub(crate) fn remove(db: &Connection, conversation: u64, name: &str) -> Result<()> {
    let sql = "DELETE FROM labels WHERE conversation = ?1 AND name = ?2";
    db.run(sql, (conversation, name))
}
