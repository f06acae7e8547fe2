//! Reading memories.

use jiff::Timestamp;

use super::selection::Selection;
use crate::database::{Bind, Connection, from_row, stamp};
use crate::tables::users::Owner;
use crate::{
    Error, Event, Filter, Memory, MemoryId, MemoryStats, Metadata, Order, Result, Scope, Scored,
    Source,
};

pub(crate) fn get(db: &Connection, owner: Owner, id: MemoryId) -> Result<Memory> {
    let key = (owner, id);
    let memory = db.first(include_str!("../sql/get_memory.sql"), key, |row| {
        let (project, conversation): (Option<_>, Option<_>) = (row.get(2)?, row.get(3)?);
        let scope = project
            .map(Scope::Project)
            .or(conversation.map(Scope::Conversation));
        Ok(Memory {
            id,
            text: row.get(0)?,
            kind: row.get(1)?,
            scope: scope.unwrap_or(Scope::User),
            subject: row.get(4)?,
            importance: row.get(5)?,
            pinned: row.get(6)?,
            sources: sources(db, key)?,
            said: row.get(7)?,
            created: row.get(8)?,
            updated: row.get(9)?,
            last_used: row.get(10)?,
            uses: row.get(11)?,
            expires: row.get(12)?,
            superseded_by: row.get(13)?,
            speaker: row.get(14)?,
            held_from: row.get(15)?,
            held_until: row.get(16)?,
            metadata: metadata(db, key)?,
            history: history(db, key)?,
        })
    });
    memory?.ok_or(Error::NoSuchMemory(id))
}

fn sources(db: &Connection, key: (Owner, MemoryId)) -> Result<Vec<Source>> {
    db.all(
        "SELECT (SELECT name FROM conversations WHERE id = conversation), position, span_start, span_end
         FROM memory_sources WHERE owner = ?1 AND memory = ?2 ORDER BY sequence",
        key,
        |row| Ok(Source::new(row.get::<&str>(0)?, row.get(1)?, row.get(2)?..row.get(3)?)),
    )
}

fn metadata(db: &Connection, key: (Owner, MemoryId)) -> Result<Metadata> {
    let mut metadata = Metadata::default();
    let sql = "SELECT name, json FROM memory_metadata WHERE owner = ?1 AND memory = ?2";
    db.each(sql, key, |row| {
        let value: serde_json::Value = serde_json::from_str(row.get(1)?).map_err(Error::damaged)?;
        metadata.insert(row.get(0)?, value)
    })?;
    Ok(metadata)
}

fn history(db: &Connection, key: (Owner, MemoryId)) -> Result<Vec<Event>> {
    let sql = "SELECT at, action, why, text FROM memory_events
        WHERE owner = ?1 AND memory = ?2 ORDER BY sequence";
    db.all(sql, key, |row| {
        Ok(from_row!(row => Event { at, action, why, text }))
    })
}

pub(crate) fn ids(db: &Connection, owner: Owner) -> Result<Vec<MemoryId>> {
    let sql = "SELECT id FROM memories WHERE owner = ?1 ORDER BY id";
    db.column(sql, [owner])
}

pub(crate) fn all(db: &Connection, owner: Owner) -> Result<Vec<Memory>> {
    get_all(db, owner, ids(db, owner)?)
}

pub(crate) fn text_of(db: &Connection, owner: Owner, id: MemoryId) -> Result<Option<String>> {
    let sql = "SELECT text FROM memories WHERE owner = ?1 AND id = ?2";
    db.optional(sql, (owner, id))
}

pub(crate) fn get_all(db: &Connection, owner: Owner, ids: Vec<MemoryId>) -> Result<Vec<Memory>> {
    ids.into_iter().map(|id| get(db, owner, id)).collect()
}

pub(super) fn get_scored(
    db: &Connection,
    owner: Owner,
    ranked: Vec<(usize, f32)>,
) -> Result<Vec<Scored>> {
    let load = |(id, score)| {
        let memory = get(db, owner, MemoryId::new(id as u64))?;
        Ok(Scored { memory, score })
    };
    ranked.into_iter().map(load).collect()
}

pub(crate) fn predecessors(db: &Connection, owner: Owner, of: MemoryId) -> Result<Vec<MemoryId>> {
    db.column(include_str!("../sql/predecessors.sql"), (owner, of))
}

pub(crate) fn count(db: &Connection, owner: Owner, filter: &Filter) -> Result<usize> {
    let selection = Selection::new(db, owner, filter)?;
    db.value(
        &format!("SELECT count(*) {}", selection.rows(None)),
        selection.params(&[]),
    )
}

pub(crate) fn list(
    db: &Connection,
    owner: Owner,
    filter: &Filter,
    order: Order,
    offset: usize,
    limit: usize,
) -> Result<Vec<Memory>> {
    let selection = Selection::new(db, owner, filter)?;
    let columns = match order {
        Order::Newest => "created DESC, id DESC",
        Order::Oldest => "created, id",
        Order::LeastRecentlyUsed => "last_used, id",
        Order::MostImportant => "importance DESC, created DESC, id DESC",
    };
    let rows = selection.rows(Some(order));
    let sql = format!("SELECT id {rows} ORDER BY {columns} LIMIT ? OFFSET ?");
    let page = [limit.value(), offset.value()];
    get_all(db, owner, db.column(&sql, selection.params(&page))?)
}

pub(crate) fn stats(db: &Connection, owner: Owner, now: Timestamp) -> Result<MemoryStats> {
    let mut stats = MemoryStats {
        tombstones: db.value("SELECT count(*) FROM tombstones WHERE owner = ?1", [owner])?,
        waiting: db.value(
            "SELECT count(*) FROM learning_queue WHERE owner = ?1",
            [owner],
        )?,
        ..MemoryStats::default()
    };
    db.each(
        "SELECT kind, superseded_by IS NOT NULL, coalesce(expires <= ?2, FALSE), pinned
         FROM memories WHERE owner = ?1",
        (owner, stamp(now)),
        |row| {
            let (is_superseded, is_expired) = (row.get(1)?, row.get(2)?);
            if is_superseded {
                stats.superseded += 1;
            } else if is_expired {
                stats.expired += 1;
            } else {
                stats.current += 1;
                stats.pinned += usize::from(row.get::<bool>(3)?);
                *stats.by_kind.entry(row.get(0)?).or_default() += 1;
            }
            Ok(())
        },
    )?;
    Ok(stats)
}
