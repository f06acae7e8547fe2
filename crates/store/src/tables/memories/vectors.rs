//! The vectors of memories.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::read;
use super::selection::Selection;
use crate::database::{Bind, Connection, Value};
use crate::records::codes::Shortlist;
use crate::records::vectors::UnitVector;
use crate::tables::codes::{Codes, Entry};
use crate::tables::nearest::KEYS_AT_ONCE;
use crate::tables::users::{self, Owner};
use crate::{Filter, MemoryId, Result, Scored};

pub(crate) fn missing(
    db: &Connection,
    owner: Owner,
    model: &str,
    limit: usize,
) -> Result<Vec<(MemoryId, String)>> {
    let sql = "SELECT memory FROM memories_embedded WHERE owner = ?1 AND model = ?2";
    let done: u64 = db.optional(sql, (owner, model))?.unwrap_or(0);
    let sql = "SELECT id, text FROM memories WHERE owner = ?1 AND id >= ?3 AND NOT EXISTS (
            SELECT 1 FROM memory_vectors WHERE owner = ?1 AND memory = id AND model = ?2
        ) ORDER BY id LIMIT ?4";
    db.pairs(sql, (owner, model, done, limit))
}

pub(crate) fn put(
    db: &Connection,
    owner: Owner,
    model: &str,
    vectors: &[(MemoryId, String, Vec<f32>)],
) -> Result<()> {
    let mut stored = BTreeMap::new();
    for (id, text, vector) in vectors {
        let vector = UnitVector::new(vector)?;
        if read::text_of(db, owner, *id)?.as_ref() == Some(text) {
            let sql = "INSERT INTO memory_vectors VALUES (?1, ?2, ?3, ?4, ?5)
                ON CONFLICT (owner, memory, model) DO UPDATE SET dimensions = ?4, vector = ?5";
            db.run(sql, (owner, id, model, vector.dimensions(), &vector))?;
            stored.insert(id.get(), vector);
        }
    }
    if !stored.is_empty() {
        let entries = Vec::from_iter(stored.iter().map(|(&item, vector)| Entry {
            item,
            passage: 0,
            is_dialogue: false,
            vector,
        }));
        Codes::of_memories(db, owner).put(model, &stored.keys().copied().collect(), &entries)?;
        let done = match missing(db, owner, model, 1)?.pop() {
            Some((id, _)) => id.get(),
            None => users::last_memory(db, owner)? + 1,
        };
        let sql = "INSERT INTO memories_embedded VALUES (?1, ?2, ?3)
            ON CONFLICT (owner, model) DO UPDATE SET memory = ?3";
        db.run(sql, (owner, model, done))?;
    }
    Ok(())
}

/// Drops a memory's vectors under every model.
pub(super) fn remove(db: &Connection, owner: Owner, id: MemoryId) -> Result<()> {
    let key = (owner, id);
    let sql = "DELETE FROM memory_vectors WHERE owner = ?1 AND memory = ?2";
    db.run(sql, key)?;
    Codes::of_memories(db, owner).remove(None, &BTreeSet::from([id.get()]))?;
    let sql = "UPDATE memories_embedded SET memory = least(memory, ?2) WHERE owner = ?1";
    db.run(sql, key)
}

pub(crate) fn nearest(
    db: &Connection,
    owner: Owner,
    model: &str,
    vector: &UnitVector,
    filter: &Filter,
    limit: usize,
) -> Result<Vec<Scored>> {
    let (selection, len) = (
        Selection::new(db, owner, filter)?,
        Shortlist::<u64>::len_for(limit),
    );
    let shortlist = |len, among: Option<&HashSet<u64>>| -> Result<Vec<u64>> {
        let mut shortlist = Shortlist::new(len);
        Codes::of_memories(db, owner).scan(model, vector, 0..u64::MAX, |id, _, score| {
            if among.is_none_or(|ids| ids.contains(&id)) {
                shortlist.push(score, id);
            }
        })?;
        Ok(shortlist.into_keys())
    };
    // Most filters pass most memories, so the filter is first tried on the nearest alone.
    let ids = shortlist(len.saturating_mul(2), None)?;
    let mut scores = rescore(db, owner, &selection, model, vector, &ids)?;
    if scores.len() < len && ids.len() / 2 == len {
        let sql = format!("SELECT id {}", selection.rows(None));
        let passing = HashSet::from_iter(db.column::<u64>(&sql, selection.params(&[]))?);
        let ids = shortlist(len, Some(&passing))?;
        scores = rescore(db, owner, &selection, model, vector, &ids)?;
    }
    scores.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
    scores.truncate(limit);
    read::get_scored(db, owner, scores)
}

/// The exact cosines of those of `ids` that are in the selection.
fn rescore(
    db: &Connection,
    owner: Owner,
    selection: &Selection,
    model: &str,
    vector: &UnitVector,
    ids: &[u64],
) -> Result<Vec<(usize, f32)>> {
    // With joins, a PostgreSQL that has no statistics yet would read all the user's rows.
    let sql = format!(
        "WITH wanted (own) AS (VALUES {})
         SELECT own, (SELECT cosine(vector, ?) FROM memory_vectors
                      WHERE owner = ? AND memory = own AND model = ?)
         FROM wanted WHERE (SELECT id FROM memories WHERE id = own AND {}) IS NOT NULL",
        ["(CAST(? AS BIGINT))"; KEYS_AT_ONCE].join(","),
        selection.condition
    );
    let mut scores = Vec::new();
    for ids in ids.chunks(KEYS_AT_ONCE) {
        let mut params = Vec::from_iter(ids.iter().map(Bind::value));
        params.resize(KEYS_AT_ONCE, Value::Null);
        params.extend([vector.value(), owner.value(), model.value()]);
        params.extend(selection.params(&[]));
        scores.extend(db.pairs::<usize, f32>(&sql, params)?);
    }
    Ok(scores)
}
