//! Reading memories.

use jiff::Timestamp;

use super::number;
use super::selection::Selection;
use crate::database::{Bind, Connection, Row, stamp};
use crate::tables::users::Owner;
use crate::{
    Action, Error, Event, Filter, Kind, Memory, MemoryId, MemoryStats, Metadata, Order, Result,
    Scope, Scored, Source,
};

pub(crate) fn get(db: &Connection, owner: Owner, id: MemoryId) -> Result<Memory> {
    let key = (owner, number(id));
    let memory = db.first(
        "SELECT text, kind, project, (SELECT name FROM conversations WHERE id = conversation),
                subject, importance, pinned, said, created, updated, last_used, uses, expires,
                superseded_by, speaker,
                coalesce(held_from, CASE WHEN said < created THEN said ELSE created END),
                CASE WHEN superseded_by IS NOT NULL THEN coalesce(held_until, (
                    SELECT said FROM memories AS next
                    WHERE next.owner = ?1 AND next.id = memories.superseded_by
                ), updated) END
         FROM memories WHERE owner = ?1 AND id = ?2",
        key,
        |row| {
            let (project, conversation): (Option<_>, Option<_>) = (row.get(2)?, row.get(3)?);
            let scope = (project.map(Scope::Project)).or(conversation.map(Scope::Conversation));
            Ok(Memory {
                id,
                text: row.get(0)?,
                kind: kind(row, 1)?,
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
                superseded_by: row.get::<Option<u64>>(13)?.map(MemoryId::new),
                speaker: row.get(14)?,
                held_from: row.get(15)?,
                held_until: row.get(16)?,
                metadata: metadata(db, key)?,
                history: history(db, key)?,
            })
        },
    );
    memory?.ok_or(Error::NoSuchMemory(id))
}

fn kind(row: &Row<'_>, column: usize) -> Result<Kind> {
    row.get::<&str>(column)?.parse().map_err(Error::damaged)
}

fn sources(db: &Connection, key: (Owner, i64)) -> Result<Vec<Source>> {
    db.all(
        "SELECT (SELECT name FROM conversations WHERE id = conversation), position, span_start, span_end
         FROM memory_sources WHERE owner = ?1 AND memory = ?2 ORDER BY sequence",
        key,
        |row| Ok(Source::new(row.get::<&str>(0)?, row.get(1)?, row.get(2)?..row.get(3)?)),
    )
}

fn metadata(db: &Connection, key: (Owner, i64)) -> Result<Metadata> {
    let mut metadata = Metadata::default();
    let sql = "SELECT name, json FROM memory_metadata WHERE owner = ?1 AND memory = ?2";
    db.each(sql, key, |row| {
        let value: serde_json::Value = serde_json::from_str(row.get(1)?).map_err(Error::damaged)?;
        metadata.insert(row.get(0)?, value)
    })?;
    Ok(metadata)
}

fn history(db: &Connection, key: (Owner, i64)) -> Result<Vec<Event>> {
    db.all(
        "SELECT at, action, why, text FROM memory_events
         WHERE owner = ?1 AND memory = ?2 ORDER BY sequence",
        key,
        |row| {
            let name: &str = row.get(1)?;
            let action = Action::ALL
                .into_iter()
                .find(|action| action.as_str() == name);
            Ok(Event {
                at: row.get(0)?,
                action: action.ok_or_else(|| Error::damaged("an event has an unknown action"))?,
                why: row.get(2)?,
                text: row.get(3)?,
            })
        },
    )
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

fn id(row: &Row<'_>) -> Result<MemoryId> {
    Ok(MemoryId::new(row.get(0)?))
}

pub(crate) fn predecessors(db: &Connection, owner: Owner, of: MemoryId) -> Result<Vec<MemoryId>> {
    db.all(
        "WITH RECURSIVE chain (id) AS (
             SELECT CAST(?2 AS BIGINT) UNION
             SELECT memories.id FROM chain CROSS JOIN memories INDEXED BY memories_by_successor
             WHERE owner = ?1 AND superseded_by = chain.id
         ) SELECT id FROM chain WHERE id <> ?2 ORDER BY id DESC",
        (owner, number(of)),
        id,
    )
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
    get_all(db, owner, db.all(&sql, selection.params(&page), id)?)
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
            match (row.get(1)?, row.get(2)?) {
                (true, _) => stats.superseded += 1,
                (false, true) => stats.expired += 1,
                (false, false) => {
                    stats.current += 1;
                    stats.pinned += usize::from(row.get::<bool>(3)?);
                    *stats.by_kind.entry(kind(row, 0)?).or_default() += 1;
                }
            }
            Ok(())
        },
    )?;
    Ok(stats)
}
