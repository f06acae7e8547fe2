//! The row of a conversation.

use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;

use super::labels;
use super::users::Owner;
use crate::database::{Connection, Row, from_row, missing_row, stamp};
use crate::{ConversationInfo, Error, Result, names};

const HEAD: &str = "SELECT id, owner, name, length, revision, title_position FROM conversations";
const INFO: &str = include_str!("sql/conversation_info.sql");

/// Identifies a conversation. The name is used only in error messages.
#[derive(Clone, Debug)]
pub(crate) struct Key {
    pub(crate) id: u64,
    pub(crate) name: Arc<str>,
}

/// A conversation that exists, as this transaction first saw it.
pub(crate) struct Head {
    pub(crate) id: u64,
    pub(super) owner: Owner,
    pub(super) name: String,
    pub(crate) length: usize,
    pub(crate) revision: u64,
    /// The message that the title comes from.
    pub(super) title_position: Option<usize>,
}

impl Head {
    fn read(row: &Row<'_>) -> Result<Self> {
        Ok(from_row!(row => Self {
            id, owner, name, length, revision, title_position
        }))
    }

    pub(super) fn key(&self) -> Key {
        let (id, name) = (self.id, self.name.as_str().into());
        Key { id, name }
    }

    /// The parameters for "this conversation, from this position up to that one".
    pub(super) fn within(&self, range: Range<usize>) -> (u64, usize, usize) {
        let (start, end) = (range.start.min(self.length), range.end.min(self.length));
        (self.id, start, end)
    }

    pub(crate) fn no_such_message(&self, index: usize) -> Error {
        let length = self.length;
        Error::NoSuchMessage { index, length }
    }
}

pub(crate) fn head(db: &Connection, key: &Key) -> Result<Head> {
    let head = db.first(&format!("{HEAD} WHERE id = ?1"), [key.id], Head::read)?;
    head.ok_or_else(|| Error::NoSuchConversation(key.name.to_string()))
}

/// The conversation with an id that this transaction has just read.
pub(super) fn by_id(db: &Connection, id: u64) -> Result<Head> {
    let name = "".into();
    head(db, &Key { id, name })
}

/// All of a user's conversations, oldest first.
pub(super) fn heads(db: &Connection, owner: Owner) -> Result<Vec<Head>> {
    db.all(
        &format!("{HEAD} WHERE owner = ?1 ORDER BY id"),
        [owner],
        Head::read,
    )
}

/// The same without the [private](crate::Conversation::is_private) ones, which are other people's.
pub(super) fn own_heads(db: &Connection, owner: Owner) -> Result<Vec<Head>> {
    let sql = format!(
        "{HEAD} WHERE owner = ?1 AND NOT EXISTS
             (SELECT 1 FROM labels WHERE conversation = id AND labels.name = ?2)
         ORDER BY id"
    );
    db.all(&sql, (owner, labels::PRIVATE), Head::read)
}

pub(crate) fn find(db: &Connection, owner: Owner, name: &str) -> Result<Option<u64>> {
    let sql = "SELECT id FROM conversations WHERE owner = ?1 AND name = ?2";
    db.optional(sql, (owner, name))
}

pub(crate) fn find_if_given(
    db: &Connection,
    owner: Owner,
    name: Option<&str>,
) -> Result<Option<u64>> {
    name.map_or(Ok(None), |name| find(db, owner, name))
}

pub(crate) fn named(db: &Connection, owner: Owner, name: &str) -> Result<Key> {
    let id = find(db, owner, name)?.ok_or_else(|| Error::NoSuchConversation(name.to_owned()))?;
    let name = name.into();
    Ok(Key { id, name })
}

pub(crate) fn create(db: &Connection, owner: Owner, name: Option<String>) -> Result<Key> {
    let is_taken = |name: &str| Ok(find(db, owner, name)?.is_some());
    let name = match name {
        Some(name) if is_taken(&name)? => return Err(Error::ConversationExists(name)),
        Some(name) => name,
        None => names::first_free(names::made_up, is_taken)?,
    };
    let sql = "INSERT INTO conversations (owner, name, created, updated) VALUES (?1, ?2, ?3, ?3)";
    db.run(sql, (owner, &name, stamp(Timestamp::now())))?;
    named(db, owner, &name)
}

pub(crate) fn info(db: &Connection, head: &Head) -> Result<ConversationInfo> {
    let info = db.first(&format!("{INFO} WHERE own.id = ?1"), [head.id], read_info)?;
    info.ok_or_else(missing_row)
}

pub(crate) fn list(
    db: &Connection,
    owner: Owner,
    offset: usize,
    limit: usize,
) -> Result<Vec<ConversationInfo>> {
    let order = "ORDER BY own.updated DESC, own.id DESC";
    let sql = format!("{INFO} WHERE own.owner = ?1 {order} LIMIT ?2 OFFSET ?3");
    db.all(&sql, (owner, limit, offset), read_info)
}

fn read_info(row: &Row<'_>) -> Result<ConversationInfo> {
    Ok(from_row!(row => ConversationInfo {
        name, title, messages, tokens, created, updated, revision, state,
        fresh_start, project, forked_from, branch_of, proxied
    }))
}

pub(crate) fn set_state(
    db: &Connection,
    id: u64,
    state: &str,
    fresh_start: Option<usize>,
) -> Result<()> {
    db.run(
        "UPDATE conversations SET state = ?2, fresh_start = coalesce(?3, fresh_start), updated = ?4
         WHERE id = ?1",
        (id, state, fresh_start, stamp(Timestamp::now())),
    )
}

pub(crate) fn set_project(db: &Connection, head: &Head, project: Option<String>) -> Result<()> {
    let sql = "UPDATE conversations SET project = ?2 WHERE id = ?1";
    db.run(sql, (head.id, project))
}

pub(super) fn rename(db: &Connection, head: &Head, name: &str) -> Result<Key> {
    if find(db, head.owner, name)?.is_some_and(|id| id != head.id) {
        return Err(Error::ConversationExists(name.to_owned()));
    }
    let sql = "UPDATE conversations SET name = ?2 WHERE id = ?1";
    db.run(sql, (head.id, name))?;
    named(db, head.owner, name)
}

pub(super) fn set_title(db: &Connection, head: &Head, position: usize, title: &str) -> Result<()> {
    let sql = "UPDATE conversations SET title = ?2, title_position = ?3 WHERE id = ?1";
    db.run(sql, (head.id, title, position))
}

/// Records that an existing message has changed.
pub(super) fn raise_revision(db: &Connection, id: u64) -> Result<()> {
    let sql = "UPDATE conversations SET revision = revision + 1 WHERE id = ?1";
    db.run(sql, [id])?;
    db.run("DELETE FROM snapshots WHERE conversation = ?1", [id])
}
