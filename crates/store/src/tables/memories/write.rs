//! Adding, changing and deleting memories.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use jiff::Timestamp;

use super::{index, read, vectors};
use crate::database::{Connection, stamp};
use crate::tables::codes::Codes;
use crate::tables::conversations;
use crate::tables::users::{self, Owner};
use crate::{Action, Error, Event, Memory, MemoryId, Result, Scope};

pub(crate) fn insert(
    db: &Connection,
    owner: Owner,
    mut memory: Memory,
    supersedes: &[MemoryId],
) -> Result<Memory> {
    memory.id = MemoryId::new(users::last_memory(db, owner)? + 1);
    set_last_id(db, owner, memory.id.get())?;
    let event = Event::new(
        memory.created,
        Action::Superseded,
        format!("replaced by memory {}", memory.id),
    );
    let began = stamp(memory.held_from.unwrap_or(memory.said));
    for &old in supersedes {
        let marked = db.run_counting(
            "UPDATE memories SET superseded_by = ?3, updated = ?4, held_until = ?5
             WHERE owner = ?1 AND id = ?2 AND superseded_by IS NULL",
            (owner, old, memory.id, stamp(memory.created), &began),
        )?;
        if marked > 0 {
            let sql = "SELECT count(*) FROM memory_events WHERE owner = ?1 AND memory = ?2";
            put_event(db, owner, old, db.value(sql, (owner, old))?, &event)?;
        }
    }
    put(db, owner, &memory)?;
    index::add(db, owner, [(memory.id, memory.text.as_str())])?;
    read::get(db, owner, memory.id)
}

pub(crate) fn import(
    db: &Connection,
    owner: Owner,
    mut memories: Vec<Memory>,
) -> Result<Vec<MemoryId>> {
    let mut last = users::last_memory(db, owner)?;
    let mut next_id = || {
        last += 1;
        MemoryId::new(last)
    };
    let mut new_ids = HashMap::new();
    for memory in &mut memories {
        let id = next_id();
        new_ids.insert(std::mem::replace(&mut memory.id, id), id);
    }
    for memory in &mut memories {
        // A successor that is not here gets an id too, as if it had been forgotten.
        let renumber = |old| *new_ids.entry(old).or_insert_with(&mut next_id);
        memory.superseded_by = memory.superseded_by.map(renumber);
        put(db, owner, memory)?;
    }
    set_last_id(db, owner, last)?;
    let texts = memories.iter().map(|each| (each.id, each.text.as_str()));
    index::add(db, owner, texts)?;
    Ok(memories.iter().map(|memory| memory.id).collect())
}

pub(crate) fn update(db: &Connection, owner: Owner, memory: &Memory) -> Result<()> {
    let old = read::text_of(db, owner, memory.id)?.ok_or(Error::NoSuchMemory(memory.id))?;
    if old != memory.text {
        index::remove(db, owner, [(memory.id, old.as_str())])?;
        index::add(db, owner, [(memory.id, memory.text.as_str())])?;
        vectors::remove(db, owner, memory.id)?;
    }
    for table in ["memory_sources", "memory_events", "memory_metadata"] {
        let sql = format!("DELETE FROM {table} WHERE owner = ?1 AND memory = ?2");
        db.run(&sql, (owner, memory.id))?;
    }
    put(db, owner, memory)
}

pub(crate) fn touch(db: &Connection, owner: Owner, ids: &[MemoryId], now: Timestamp) -> Result<()> {
    for &id in ids {
        db.run(
            "UPDATE memories SET uses = least(uses + 1, ?4), last_used = greatest(last_used, ?3)
             WHERE owner = ?1 AND id = ?2",
            (owner, id, stamp(now), u32::MAX),
        )?;
    }
    Ok(())
}

pub(crate) fn remove(db: &Connection, owner: Owner, ids: Vec<MemoryId>) -> Result<usize> {
    let mut all = BTreeSet::new();
    for id in ids {
        if all.insert(id) {
            all.extend(read::predecessors(db, owner, id)?);
        }
    }
    Ok(delete(db, owner, all)?.len())
}

/// Deletes exactly these memories, and gives those that there were.
pub(crate) fn delete(
    db: &Connection,
    owner: Owner,
    ids: impl IntoIterator<Item = MemoryId>,
) -> Result<Vec<MemoryId>> {
    let mut deleted = Vec::new();
    for id in BTreeSet::from_iter(ids) {
        let Some(text) = read::text_of(db, owner, id)? else {
            continue;
        };
        // Its predecessors are linked to its successor, so that the chain stays whole.
        let sql = "UPDATE memories INDEXED BY memories_by_successor SET superseded_by = coalesce(
                (SELECT superseded_by FROM memories WHERE owner = ?1 AND id = ?2), ?2
            ) WHERE owner = ?1 AND superseded_by = ?2";
        db.run(sql, (owner, id))?;
        let sql = "DELETE FROM memories WHERE owner = ?1 AND id = ?2";
        db.run(sql, (owner, id))?;
        deleted.push((id, text));
    }
    let texts = deleted.iter().map(|(id, text)| (*id, text.as_str()));
    index::remove(db, owner, texts)?;
    let ids = deleted.iter().map(|(id, _)| id.get()).collect();
    Codes::of_memories(db, owner).remove(None, &ids)?;
    Ok(deleted.into_iter().map(|(id, _)| id).collect())
}

pub(crate) fn set_last_id(db: &Connection, owner: Owner, last: u64) -> Result<()> {
    let sql = "UPDATE users SET last_memory = ?2 WHERE id = ?1";
    db.run(sql, (owner, last))
}

/// Writes the row of a memory with its metadata, sources and events. None of those may exist yet.
pub(crate) fn put(db: &Connection, owner: Owner, memory: &Memory) -> Result<()> {
    let (project, conversation) = match &memory.scope {
        Scope::User => (None, None),
        Scope::Project(name) => (Some(name), None),
        Scope::Conversation(name) => (None, Some(conversations::named(db, owner, name)?.id)),
    };
    db.run(
        include_str!("../sql/put_memory.sql"),
        (
            owner,
            memory.id,
            memory.kind,
            project,
            conversation,
            &memory.subject,
            memory.importance,
            memory.pinned,
            stamp(memory.said),
            stamp(memory.created),
            stamp(memory.updated),
            stamp(memory.last_used),
            memory.uses,
            memory.expires.map(stamp),
            memory.superseded_by,
            &memory.text,
            &memory.speaker,
            memory.held_from.map(stamp),
            memory.held_until.map(stamp),
        ),
    )?;
    for (name, value) in memory.metadata.iter() {
        let sql = "INSERT INTO memory_metadata VALUES (?1, ?2, ?3, ?4)";
        db.run(sql, (owner, memory.id, name, value.to_string()))?;
    }
    for (sequence, source) in memory.sources.iter().enumerate() {
        if let Some(conversation) = conversations::find(db, owner, &source.conversation)? {
            let (id, at, Range { start, end }) = (memory.id, source.message, &source.span);
            let sql = "INSERT INTO memory_sources VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)";
            db.run(sql, (owner, id, sequence, conversation, at, start, end))?;
        }
    }
    let mut events = memory.history.iter().enumerate();
    events.try_for_each(|(sequence, event)| put_event(db, owner, memory.id, sequence, event))
}

fn put_event(
    db: &Connection,
    owner: Owner,
    id: MemoryId,
    sequence: usize,
    event: &Event,
) -> Result<()> {
    let (at, action) = (stamp(event.at), event.action);
    db.run(
        "INSERT INTO memory_events VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
        (owner, id, sequence, at, action, &event.why, &event.text),
    )
}
