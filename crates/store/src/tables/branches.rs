//! Checkpoints, forks and going back.

use std::collections::HashSet;

use ctxmem_recall::pages::PAGE;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::artifacts;
use super::codes::Codes;
use super::conversations::{self, Head, Key};
use super::timeline;
use super::users::{self, Owner};
use crate::database::{Connection, Row, from_row, stamp};
use crate::{Checkpoint, Error, Result, names};

pub(super) const CHECKPOINTS: &str = "
    SELECT sequence, name, created, length, last_artifact, last_memory, fresh_start, state
    FROM checkpoints WHERE conversation = ?1";

/// How far a conversation had come. Exports hold it in this form.
#[derive(Serialize, Deserialize)]
pub(super) struct CheckpointRow {
    /// Its number in the conversation. A fork gets the checkpoints up to this one.
    pub sequence: u64,
    pub name: String,
    pub created: Timestamp,
    pub length: usize,
    pub last_artifact: u64,
    pub last_memory: u64,
    pub fresh_start: usize,
    pub state: String,
}

impl From<CheckpointRow> for Checkpoint {
    fn from(row: CheckpointRow) -> Self {
        Self {
            name: row.name,
            messages: row.length,
            state: row.state,
            fresh_start: row.fresh_start,
            created: row.created,
        }
    }
}

impl CheckpointRow {
    pub(super) fn read(row: &Row<'_>) -> Result<Self> {
        Ok(from_row!(row => Self {
            sequence, name, created, length, last_artifact, last_memory, fresh_start, state
        }))
    }

    pub(super) fn insert(&self, db: &Connection, id: u64) -> Result<()> {
        db.run(
            "INSERT INTO checkpoints VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
            (
                id,
                self.sequence,
                &self.name,
                stamp(self.created),
                self.length,
                self.last_artifact,
                self.last_memory,
                self.fresh_start,
                &self.state,
            ),
        )
    }

    /// The present state, with no name and the number of the last checkpoint.
    fn now(db: &Connection, head: &Head) -> Result<Self> {
        let info = conversations::info(db, head)?;
        let sql = "SELECT coalesce(max(sequence), 0) FROM checkpoints WHERE conversation = ?1";
        Ok(Self {
            sequence: db.value(sql, [head.id])?,
            name: String::new(),
            created: Timestamp::now(),
            length: head.length,
            last_artifact: artifacts::last_sequence(db, head)?,
            last_memory: users::last_memory(db, head.owner)?,
            fresh_start: info.fresh_start,
            state: info.state,
        })
    }

    fn find(db: &Connection, head: &Head, name: &str) -> Result<Option<Self>> {
        let sql = format!("{CHECKPOINTS} AND name = ?2");
        db.first(&sql, (head.id, name), Self::read)
    }

    fn at(db: &Connection, head: &Head, checkpoint: &str) -> Result<Self> {
        Self::find(db, head, checkpoint)?
            .ok_or_else(|| Error::NoSuchCheckpoint(checkpoint.to_owned()))
    }

    fn fork(&self, db: &Connection, parent: &Head, name: Option<String>) -> Result<Key> {
        let fork = conversations::create(db, parent.owner, name)?;
        db.run_script(include_str!("sql/fork.sql"), &self.numbers(parent, &fork))?;
        conversations::set_state(db, fork.id, &self.state, Some(self.fresh_start))?;
        timeline::copy(db, parent, fork.id, self.length)?;
        Codes::of_messages(db, fork.id).copy_from(parent.id, self.length as u64)?;
        Ok(fork)
    }

    fn go_back(&self, db: &Connection, head: &Head) -> Result<(Key, String)> {
        let set_aside = numbered_name(db, head.owner, &head.name)?;
        conversations::rename(db, head, &set_aside)?;
        let fork = self.fork(db, head, Some(head.name.clone()))?;
        db.run_script(include_str!("sql/go_back.sql"), &self.numbers(head, &fork))?;
        Ok((fork, set_aside))
    }

    fn numbers(&self, parent: &Head, fork: &Key) -> [(&'static str, u64); 7] {
        [
            (":parent", parent.id),
            (":fork", fork.id),
            (":length", self.length as u64),
            (":pages", (self.length / PAGE) as u64),
            (":last_checkpoint", self.sequence),
            (":last_artifact", self.last_artifact),
            (":last_memory", self.last_memory),
        ]
    }
}

pub(crate) fn checkpoint(db: &Connection, head: &Head, name: Option<String>) -> Result<Checkpoint> {
    let mut point = CheckpointRow::now(db, head)?;
    let is_taken = |name: &str| Ok(CheckpointRow::find(db, head, name)?.is_some());
    point.name = match name {
        Some(name) if is_taken(&name)? => return Err(Error::CheckpointExists(name)),
        Some(name) => name,
        None => names::first_free(|n| (point.sequence + n as u64).to_string(), is_taken)?,
    };
    point.sequence += 1;
    point.insert(db, head.id)?;
    Ok(point.into())
}

pub(crate) fn checkpoints(db: &Connection, head: &Head) -> Result<Vec<Checkpoint>> {
    let sql = format!("{CHECKPOINTS} ORDER BY sequence");
    db.all(&sql, [head.id], |row| Ok(CheckpointRow::read(row)?.into()))
}

pub(crate) fn fork(
    db: &Connection,
    head: &Head,
    checkpoint: Option<&str>,
    name: Option<String>,
) -> Result<Key> {
    let point = match checkpoint {
        Some(checkpoint) => CheckpointRow::at(db, head, checkpoint)?,
        None => CheckpointRow::now(db, head)?,
    };
    point.fork(db, head, name)
}

/// The fork, and the name under which its parent was set aside.
pub(crate) fn go_back(db: &Connection, head: &Head, checkpoint: &str) -> Result<(Key, String)> {
    CheckpointRow::at(db, head, checkpoint)?.go_back(db, head)
}

/// Creates an empty branch of `of`, or of its trunk if `of` is a branch itself.
pub(super) fn create(db: &Connection, of: &Head, name: String) -> Result<Key> {
    let branch = conversations::create(db, of.owner, Some(name))?;
    let sql = "UPDATE conversations
        SET branch_of = (SELECT coalesce(branch_of, id) FROM conversations WHERE id = ?2)
        WHERE id = ?1";
    db.run(sql, (branch.id, of.id))?;
    Ok(branch)
}

/// Gives a conversation the user's own name for it. Under a new name, a branch is one no longer.
pub(crate) fn rename(db: &Connection, head: &Head, name: &str) -> Result<Key> {
    if name != head.name {
        let sql = "UPDATE conversations SET branch_of = NULL WHERE id = ?1";
        db.run(sql, [head.id])?;
    }
    conversations::rename(db, head, name)
}

/// The ids of a conversation, its branches and theirs, newest first.
pub(super) fn family(db: &Connection, head: &Head) -> Result<Vec<u64>> {
    db.column(include_str!("sql/family.sql"), [head.id])
}

/// The branches that were left behind by going back. A branch that was made only because its name
/// was taken is not among them: it is neither a fork nor the parent of one.
pub(crate) fn abandoned(db: &Connection, owner: Owner) -> Result<HashSet<u64>> {
    let sql = "SELECT id FROM conversations AS own WHERE owner = ?1 AND branch_of IS NOT NULL
        AND (forked_from IS NOT NULL OR EXISTS (SELECT 1 FROM conversations WHERE forked_from = own.id))";
    Ok(db.column(sql, [owner])?.into_iter().collect())
}

/// Before a branch is deleted, links its forks to its parent, so that the parent still counts as
/// [`abandoned`].
pub(super) fn unlink(db: &Connection, head: &Head) -> Result<()> {
    let sql = "UPDATE conversations SET forked_from = gone.forked_from FROM conversations AS gone
        WHERE gone.id = ?1 AND conversations.forked_from = ?1
          AND gone.branch_of IN (conversations.id, conversations.branch_of)";
    db.run(sql, [head.id])
}

/// Goes back to the first `length` messages, and keeps the state and what was put aside.
pub(super) fn go_back_to(db: &Connection, head: &Head, length: usize) -> Result<Key> {
    let now = CheckpointRow::now(db, head)?;
    let sql = "SELECT coalesce(max(sequence), 0) FROM checkpoints
        WHERE conversation = ?1 AND length <= ?2";
    let point = CheckpointRow {
        sequence: db.value(sql, (head.id, length))?,
        fresh_start: now.fresh_start.min(length),
        length,
        ..now
    };
    Ok(point.go_back(db, head)?.0)
}

/// `NAME.1`, or the next number that is free.
pub(super) fn numbered_name(db: &Connection, owner: Owner, name: &str) -> Result<String> {
    let is_taken = |number| {
        conversations::find(db, owner, &names::numbered(name, number)).map(|id| id.is_some())
    };
    // There may be thousands, so the end of the run is found by doubling and halving.
    let (mut taken, mut free) = (0_usize, 1);
    while is_taken(free)? {
        (taken, free) = (free, 2 * free);
    }
    while taken + 1 < free {
        let middle = taken.midpoint(free);
        if is_taken(middle)? {
            taken = middle;
        } else {
            free = middle;
        }
    }
    Ok(names::numbered(name, free))
}
