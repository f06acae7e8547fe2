//! Deleting a conversation or a user, with all that came of it.

use jiff::Timestamp;

use super::conversations::{self, Head};
use super::memories::{read, write};
use super::unlearn::{self, Unlearned};
use super::{branches, receipts, users};
use crate::database::Connection;
use crate::{Deleted, Error, Result};

/// Deletes a conversation and its branches.
pub(crate) fn conversation(db: &Connection, head: &Head, keep_memories: bool) -> Result<Deleted> {
    branches::unlink(db, head)?;
    let (mut deleted, mut unlearned) = (Deleted::default(), Unlearned::default());
    for key in branches::family(db, head)? {
        let member = conversations::head(db, &key)?;
        if keep_memories {
            detach_memories(db, &member)?;
        }
        unlearned.extend(conversations::delete(db, &member)?);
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

pub(crate) fn user(db: &Connection, name: &str) -> Result<Deleted> {
    let owner = users::find(db, name)?;
    if owner == users::NOBODY {
        return Err(Error::NoSuchUser(name.to_owned()));
    }
    let heads = conversations::heads(db, owner)?.into_iter();
    let (ids, conversations) = heads.map(|head| (head.id, head.name)).unzip();
    let memories = db.run("DELETE FROM memories WHERE owner = ?1", [owner])?;
    // All other rows go with a memory or a conversation.
    for table in [
        "memory_postings",
        "timeline_postings",
        "memories_embedded",
        "tombstones",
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
