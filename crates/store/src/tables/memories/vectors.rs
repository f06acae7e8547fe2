//! The vectors of memories.

use super::read;
use super::selection::Selection;
use crate::database::{Bind, Connection};
use crate::records::vectors::UnitVector;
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
    let mut stored = 0;
    for (id, text, vector) in vectors {
        let vector = UnitVector::new(vector)?;
        if read::text_of(db, owner, *id)?.as_ref() == Some(text) {
            let sql = "INSERT INTO memory_vectors VALUES (?1, ?2, ?3, ?4, ?5)
                ON CONFLICT (owner, memory, model) DO UPDATE SET dimensions = ?4, vector = ?5";
            stored += db.run_counting(sql, (owner, id, model, vector.dimensions(), &vector))?;
        }
    }
    if stored > 0 {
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
    let selection = Selection::new(db, owner, filter)?;
    let sql = format!(
        "SELECT id, cosine(vector, ?) AS score FROM memories CROSS JOIN memory_vectors AS vectors
         WHERE {} AND vectors.owner = memories.owner AND memory = id
           AND model = ? AND dimensions = ? ORDER BY score DESC, id DESC LIMIT ?",
        selection.condition
    );
    let dimensions = vector.dimensions();
    let mut params = selection.params(&[model.value(), dimensions.value(), limit.value()]);
    params.insert(0, vector.value());
    let scores = db.pairs(&sql, params)?;
    read::get_scored(db, owner, scores)
}
