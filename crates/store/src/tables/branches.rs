//! Checkpoints, forks and going back.

use std::collections::HashSet;

use ctxmem_recall::pages::PAGE;
use jiff::Timestamp;

use super::artifacts;
use super::conversations::{self, Head, Key};
use super::timeline;
use super::users::{self, Owner};
use crate::database::{Connection, stamp};
use crate::{Checkpoint, Error, Result, names};

/// How far a conversation had come.
struct Point {
    last_checkpoint: u64,
    length: usize,
    last_artifact: u64,
    last_memory: u64,
    fresh_start: usize,
    state: String,
}

impl Point {
    fn now(db: &Connection, head: &Head) -> Result<Self> {
        let info = conversations::info(db, head)?;
        let sql = "SELECT coalesce(max(sequence), 0) FROM checkpoints WHERE conversation = ?1";
        Ok(Self {
            last_checkpoint: db.value(sql, [head.id])?,
            length: head.length,
            last_artifact: artifacts::last_sequence(db, head)?,
            last_memory: users::last_memory(db, head.owner)?,
            fresh_start: info.fresh_start,
            state: info.state,
        })
    }

    fn find(db: &Connection, head: &Head, checkpoint: &str) -> Result<Option<Self>> {
        db.first(
            "SELECT sequence, length, last_artifact, last_memory, fresh_start, state
             FROM checkpoints WHERE conversation = ?1 AND name = ?2",
            (head.id, checkpoint),
            |row| {
                Ok(Self {
                    last_checkpoint: row.get(0)?,
                    length: row.get(1)?,
                    last_artifact: row.get(2)?,
                    last_memory: row.get(3)?,
                    fresh_start: row.get(4)?,
                    state: row.get(5)?,
                })
            },
        )
    }

    fn at(db: &Connection, head: &Head, checkpoint: &str) -> Result<Self> {
        Self::find(db, head, checkpoint)?
            .ok_or_else(|| Error::NoSuchCheckpoint(checkpoint.to_owned()))
    }

    fn fork(&self, db: &Connection, parent: &Head, name: Option<String>) -> Result<Key> {
        let fork = conversations::create(db, parent.owner, name)?;
        db.run_script(include_str!("fork.sql"), &self.numbers(parent, &fork))?;
        conversations::set_state(db, fork.id, &self.state, Some(self.fresh_start))?;
        timeline::copy(db, parent, fork.id, self.length)?;
        Ok(fork)
    }

    fn go_back(&self, db: &Connection, head: &Head) -> Result<(Key, String)> {
        let set_aside = numbered_name(db, head.owner, &head.name)?;
        conversations::rename(db, head, &set_aside)?;
        let fork = self.fork(db, head, Some(head.name.clone()))?;
        db.run_script(include_str!("go_back.sql"), &self.numbers(head, &fork))?;
        Ok((fork, set_aside))
    }

    fn numbers(&self, parent: &Head, fork: &Key) -> [(&'static str, u64); 7] {
        [
            (":parent", parent.id),
            (":fork", fork.id),
            (":length", self.length as u64),
            (":pages", (self.length / PAGE) as u64),
            (":last_checkpoint", self.last_checkpoint),
            (":last_artifact", self.last_artifact),
            (":last_memory", self.last_memory),
        ]
    }
}

pub(crate) fn checkpoint(db: &Connection, head: &Head, name: Option<String>) -> Result<Checkpoint> {
    let point = Point::now(db, head)?;
    let is_taken = |name: &str| Ok(Point::find(db, head, name)?.is_some());
    let name = match name {
        Some(name) if is_taken(&name)? => return Err(Error::CheckpointExists(name)),
        Some(name) => name,
        None => names::first_free(|n| (point.last_checkpoint + n as u64).to_string(), is_taken)?,
    };
    let created = Timestamp::now();
    db.run(
        "INSERT INTO checkpoints VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
        (
            head.id,
            point.last_checkpoint + 1,
            &name,
            stamp(created),
            point.length,
            point.last_artifact,
            point.last_memory,
            point.fresh_start,
            &point.state,
        ),
    )?;
    Ok(Checkpoint {
        name,
        messages: point.length,
        state: point.state,
        fresh_start: point.fresh_start,
        created,
    })
}

pub(crate) fn checkpoints(db: &Connection, head: &Head) -> Result<Vec<Checkpoint>> {
    let sql = "SELECT name, length, created, state, fresh_start FROM checkpoints
        WHERE conversation = ?1 ORDER BY sequence";
    db.all(sql, [head.id], |row| {
        Ok(Checkpoint {
            name: row.get(0)?,
            messages: row.get(1)?,
            created: row.get(2)?,
            state: row.get(3)?,
            fresh_start: row.get(4)?,
        })
    })
}

pub(crate) fn fork(
    db: &Connection,
    head: &Head,
    checkpoint: Option<&str>,
    name: Option<String>,
) -> Result<Key> {
    let point = match checkpoint {
        Some(checkpoint) => Point::at(db, head, checkpoint)?,
        None => Point::now(db, head)?,
    };
    point.fork(db, head, name)
}

/// The fork, and the name under which its parent was set aside.
pub(crate) fn go_back(db: &Connection, head: &Head, checkpoint: &str) -> Result<(Key, String)> {
    Point::at(db, head, checkpoint)?.go_back(db, head)
}

/// An empty branch of `of`.
pub(super) fn create(db: &Connection, of: &Head, name: String) -> Result<Key> {
    let branch = conversations::create(db, of.owner, Some(name))?;
    mark(db, &branch, of).map(|()| branch)
}

/// Makes `branch` a branch of `of`, or of what that is a branch of.
fn mark(db: &Connection, branch: &Key, of: &Head) -> Result<()> {
    let sql = "UPDATE conversations
        SET branch_of = (SELECT coalesce(branch_of, id) FROM conversations WHERE id = ?2)
        WHERE id = ?1";
    db.run(sql, (branch.id, of.id)).map(drop)
}

/// Gives a conversation the user's own name for it. Under a new name, a branch is one no longer.
pub(crate) fn rename(db: &Connection, head: &Head, name: &str) -> Result<Key> {
    if name != head.name {
        let sql = "UPDATE conversations SET branch_of = NULL WHERE id = ?1";
        db.run(sql, [head.id])?;
    }
    conversations::rename(db, head, name)
}

/// A conversation, its branches and theirs, newest first.
pub(super) fn family(db: &Connection, head: &Head) -> Result<Vec<Key>> {
    db.all(
        "WITH RECURSIVE family (id) AS (
             SELECT CAST(?1 AS BIGINT) UNION
             SELECT conversations.id FROM family JOIN conversations ON branch_of = family.id
         ) SELECT id, name FROM family JOIN conversations USING (id) ORDER BY id DESC",
        [head.id],
        |row| {
            let (id, name) = (row.get(0)?, row.get::<&str>(1)?.into());
            Ok(Key { id, name })
        },
    )
}

/// The branches that hold words which the user took back. The other kind is a history that only
/// came under a name that was taken, and it is forked neither from nor into another.
pub(crate) fn abandoned(db: &Connection, owner: Owner) -> Result<HashSet<u64>> {
    let sql = "SELECT id FROM conversations AS own WHERE owner = ?1 AND branch_of IS NOT NULL
        AND (forked_from IS NOT NULL OR EXISTS (SELECT 1 FROM conversations WHERE forked_from = own.id))";
    Ok(db.column(sql, [owner])?.into_iter().collect())
}

/// Before a branch is deleted, links what went back from it to what it went back from, which so
/// stays [`abandoned`].
pub(super) fn unlink(db: &Connection, head: &Head) -> Result<()> {
    db.run(
        "UPDATE conversations SET forked_from = gone.forked_from FROM conversations AS gone
         WHERE gone.id = ?1 AND conversations.forked_from = ?1
           AND gone.branch_of IN (conversations.id, conversations.branch_of)",
        [head.id],
    )?;
    Ok(())
}

/// Goes back to the first `length` messages, and keeps the state and what was put aside.
pub(super) fn go_back_to(db: &Connection, head: &Head, length: usize) -> Result<Key> {
    let now = Point::now(db, head)?;
    let sql = "SELECT coalesce(max(sequence), 0) FROM checkpoints
        WHERE conversation = ?1 AND length <= ?2";
    let point = Point {
        last_checkpoint: db.value(sql, (head.id, length))?,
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
        *(if is_taken(middle)? {
            &mut taken
        } else {
            &mut free
        }) = middle;
    }
    Ok(names::numbered(name, free))
}
