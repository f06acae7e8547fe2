//! The row of a conversation.

use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;

use super::resent::PRIVATE_LABEL;
use super::unlearn::{self, Unlearned};
use super::users::Owner;
use super::{receipts, timeline};
use crate::database::{Connection, Row, capped, missing_row, stamp};
use crate::{ConversationInfo, Error, MemoryId, Result, names};

const HEAD: &str = "SELECT id, owner, name, length, revision, title_position FROM conversations";
const INFO: &str = "
    SELECT own.name, own.title, own.length, own.tokens, own.created, own.updated, own.revision,
           own.state, own.fresh_start, own.project, parent.name, trunk.name
    FROM conversations AS own LEFT JOIN conversations AS parent ON parent.id = own.forked_from
    LEFT JOIN conversations AS trunk ON trunk.id = own.branch_of";

/// What a handle holds. The name is for messages only.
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
        Ok(Self {
            id: row.get(0)?,
            owner: row.get(1)?,
            name: row.get(2)?,
            length: row.get(3)?,
            revision: row.get(4)?,
            title_position: row.get(5)?,
        })
    }

    pub(super) fn key(&self) -> Key {
        let (id, name) = (self.id, self.name.as_str().into());
        Key { id, name }
    }

    /// The parameters for "this conversation, from this position up to that one".
    pub(super) fn within(&self, range: Range<usize>) -> (u64, usize, usize) {
        (
            self.id,
            range.start.min(self.length),
            range.end.min(self.length),
        )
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
    db.all(&sql, (owner, PRIVATE_LABEL), Head::read)
}

pub(crate) fn find(db: &Connection, owner: Owner, name: &str) -> Result<Option<u64>> {
    db.optional(
        "SELECT id FROM conversations WHERE owner = ?1 AND name = ?2",
        (owner, name),
    )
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
    db.run(
        "INSERT INTO conversations (owner, name, created, updated) VALUES (?1, ?2, ?3, ?3)",
        (owner, &name, stamp(Timestamp::now())),
    )?;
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
    db.all(&sql, (owner, capped(limit), capped(offset)), read_info)
}

fn read_info(row: &Row<'_>) -> Result<ConversationInfo> {
    Ok(ConversationInfo {
        name: row.get(0)?,
        title: row.get(1)?,
        messages: row.get(2)?,
        tokens: row.get(3)?,
        created: row.get(4)?,
        updated: row.get(5)?,
        revision: row.get(6)?,
        state: row.get(7)?,
        fresh_start: row.get(8)?,
        project: row.get(9)?,
        forked_from: row.get(10)?,
        branch_of: row.get(11)?,
    })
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
    )?;
    Ok(())
}

pub(crate) fn set_project(db: &Connection, head: &Head, project: Option<String>) -> Result<()> {
    db.run(
        "UPDATE conversations SET project = ?2 WHERE id = ?1",
        (head.id, project),
    )?;
    Ok(())
}

pub(super) fn rename(db: &Connection, head: &Head, name: &str) -> Result<Key> {
    if find(db, head.owner, name)?.is_some_and(|id| id != head.id) {
        return Err(Error::ConversationExists(name.to_owned()));
    }
    db.run(
        "UPDATE conversations SET name = ?2 WHERE id = ?1",
        (head.id, name),
    )?;
    named(db, head.owner, name)
}

pub(crate) fn label(db: &Connection, head: &Head, name: &str) -> Result<Option<String>> {
    let sql = "SELECT value FROM labels WHERE conversation = ?1 AND name = ?2";
    db.optional(sql, (head.id, name))
}

pub(crate) fn set_label(db: &Connection, head: &Head, name: &str, value: &str) -> Result<()> {
    db.run(
        "INSERT INTO labels VALUES (?1, ?2, ?3)
         ON CONFLICT (conversation, name) DO UPDATE SET value = ?3",
        (head.id, name, value),
    )?;
    Ok(())
}

pub(super) fn set_title(db: &Connection, head: &Head, position: usize, title: &str) -> Result<()> {
    db.run(
        "UPDATE conversations SET title = ?2, title_position = ?3 WHERE id = ?1",
        (head.id, title, position),
    )?;
    Ok(())
}

/// Records that an existing message has changed.
pub(super) fn raise_revision(db: &Connection, id: u64) -> Result<()> {
    db.run(
        "UPDATE conversations SET revision = revision + 1 WHERE id = ?1",
        [id],
    )?;
    db.run("DELETE FROM snapshots WHERE conversation = ?1", [id])?;
    Ok(())
}

/// Deletes one conversation, the memories scoped to it, and what was learned only from it.
pub(crate) fn delete(db: &Connection, head: &Head) -> Result<Unlearned> {
    let mut unlearned = unlearn::messages(db, head, 0..usize::MAX)?;
    let sql = "SELECT id FROM memories WHERE conversation = ?1";
    let scoped = db.all(sql, [head.id], |row| Ok(MemoryId::new(row.get(0)?)))?;
    unlearned.extend(unlearn::memories(db, head.owner, scoped)?);
    timeline::remove(db, head, 0..usize::MAX)?;
    receipts::delete_drawing_on(db, head)?;
    db.run("DELETE FROM conversations WHERE id = ?1", [head.id])?;
    Ok(unlearned)
}
