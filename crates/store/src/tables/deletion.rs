//! Deleting a conversation or a user, with all that came of it.

use jiff::Timestamp;

use super::conversations::{self, Head};
use super::memories::{read, write};
use super::unlearn::{self, Unlearned};
use super::users::{self, Owner};
use super::{branches, labels, receipts, requests, timeline};
use crate::database::{Connection, stamp};
use crate::{Deleted, Error, Expiring, Result};

/// Conversations that expire in one write. It is small, so that other writers get their turn.
const EXPIRY_BATCH: usize = 16;

/// Deletes a conversation and its branches.
pub(crate) fn conversation(db: &Connection, head: &Head, keep_memories: bool) -> Result<Deleted> {
    delete_family(db, head, keep_memories, false)
}

fn delete_family(
    db: &Connection,
    head: &Head,
    keep_memories: bool,
    is_expiring: bool,
) -> Result<Deleted> {
    branches::unlink(db, head)?;
    let (mut deleted, mut unlearned) = (Deleted::default(), Unlearned::default());
    for id in branches::family(db, head)? {
        let member = conversations::by_id(db, id)?;
        if keep_memories {
            detach_memories(db, &member)?;
        }
        requests::detach(db, &member, is_expiring)?;
        unlearned.extend(delete_one(db, &member)?);
        deleted.ids.push(member.id);
        deleted.conversations.push(member.name);
    }
    if !unlearned.wordings.is_empty() {
        receipts::delete_quoting(db, head.owner, &unlearned.wordings)?;
        // A turn in flight elsewhere may hold one of the memories, and is yet to write its receipt.
        let sql = "UPDATE conversations SET revision = revision + 1 WHERE owner = ?1";
        db.run(sql, [head.owner])?;
    }
    deleted.conversations.sort();
    deleted.memories = unlearned.memories.len();
    Ok(deleted)
}

/// Deletes one conversation, the memories scoped to it, and what was learned only from it.
fn delete_one(db: &Connection, head: &Head) -> Result<Unlearned> {
    let mut unlearned = unlearn::messages(db, head, 0..usize::MAX)?;
    let sql = "SELECT id FROM memories WHERE conversation = ?1";
    let scoped = db.column(sql, [head.id])?;
    unlearned.extend(unlearn::memories(db, head.owner, scoped)?);
    timeline::remove(db, head, 0..usize::MAX)?;
    receipts::delete_drawing_on(db, head)?;
    db.run("DELETE FROM conversations WHERE id = ?1", [head.id])?;
    Ok(unlearned)
}

/// The ids of the next batch of conversations that were last used `before` this time.
pub(crate) fn expired(db: &Connection, which: Expiring, before: Timestamp) -> Result<Vec<u64>> {
    let is_any = which == Expiring::All;
    let params = (stamp(before), is_any, labels::NO_ACCOUNT, EXPIRY_BATCH);
    db.column(include_str!("sql/expired.sql"), params)
}

/// Deletes that batch, and returns the number of conversations.
pub(crate) fn expire(db: &Connection, which: Expiring, before: Timestamp) -> Result<usize> {
    let mut deleted = Vec::new();
    for id in expired(db, which, before)? {
        // A branch may have gone with its conversation.
        if !deleted.contains(&id) {
            let head = conversations::by_id(db, id)?;
            deleted.extend(delete_family(db, &head, false, true)?.ids);
        }
    }
    Ok(deleted.len())
}

/// Makes what was learned from a conversation independent of it, and of any that said it too.
fn detach_memories(db: &Connection, head: &Head) -> Result<()> {
    for id in unlearn::learned_from(db, head, 0..usize::MAX)? {
        let mut memory = read::get(db, head.owner, id)?;
        memory
            .sources
            .retain(|source| source.conversation != head.name);
        if !memory.sources.is_empty() {
            memory.mark_given(memory.text.clone(), Timestamp::now());
        }
        memory.mark_detached(Timestamp::now());
        write::update(db, head.owner, &memory)?;
    }
    Ok(())
}

pub(crate) fn user(db: &Connection, owner: Owner, name: &str) -> Result<Deleted> {
    if owner == users::NOBODY {
        return Err(Error::NoSuchUser(name.to_owned()));
    }
    let heads = conversations::heads(db, owner)?.into_iter();
    let (ids, conversations) = heads.map(|head| (head.id, head.name)).unzip();
    let memories = db.run_counting("DELETE FROM memories WHERE owner = ?1", [owner])?;
    // All other rows go with a memory or a conversation.
    for table in [
        "memory_postings",
        "timeline_postings",
        "memories_embedded",
        "tombstones",
        "requests",
        "conversations",
    ] {
        db.run(&format!("DELETE FROM {table} WHERE owner = ?1"), [owner])?;
    }
    db.run("DELETE FROM users WHERE id = ?1", [owner])?;
    Ok(Deleted {
        conversations,
        ids,
        memories,
        erased: false,
    })
}
