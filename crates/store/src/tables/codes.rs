//! The pages of [codes](crate::records::codes) of one conversation's passages, or of one user's
//! memories. They change in the transaction that changes the vectors, so no process caches them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::users::Owner;
use crate::Result;
use crate::database::Connection;
use crate::records::codes::{Code, Probe, code_bytes, encode};
use crate::records::vectors::UnitVector;

/// A page holds the codes of this many consecutive messages or memories. This is a stored format.
const SLOTS: u64 = 64;
const ROW: &str = "owner = ?1 AND page = ?2 AND model = ?3 AND dimensions = ?4 AND dialogue = ?5";

/// A vector that is to get a code.
pub(super) struct Entry<'a> {
    /// A message's position, or a memory's id.
    pub(super) item: u64,
    pub(super) passage: u32,
    /// Whether its message is in the timeline.
    pub(super) is_dialogue: bool,
    pub(super) vector: &'a UnitVector,
}

pub(super) struct Codes<'a> {
    db: &'a Connection,
    table: &'static str,
    owner: u64,
}

impl<'a> Codes<'a> {
    pub(super) fn of_messages(db: &'a Connection, conversation: u64) -> Self {
        let (table, owner) = ("message_codes", conversation);
        Self { db, table, owner }
    }

    pub(super) fn of_memories(db: &'a Connection, owner: Owner) -> Self {
        let table = "memory_codes";
        Self { db, table, owner }
    }

    /// Replaces whatever codes `items` have under `model` with those of `entries`.
    pub(super) fn put(
        &self,
        model: &str,
        items: &BTreeSet<u64>,
        entries: &[Entry<'_>],
    ) -> Result<()> {
        self.remove(Some(model), items)?;
        let mut pages = BTreeMap::<_, Vec<u8>>::new();
        for entry in entries {
            let (page, slot) = (entry.item / SLOTS, (entry.item % SLOTS) as u8);
            let key = (page, entry.vector.dimensions(), entry.is_dialogue);
            let codes = pages.entry(key).or_default();
            encode(codes, slot, entry.passage, entry.vector);
        }
        let select = format!("SELECT codes FROM {} WHERE {ROW}", self.table);
        for ((page, dimensions, is_dialogue), new) in pages {
            let row = (self.owner, page, model, dimensions, is_dialogue);
            let mut codes: Vec<u8> = self.db.optional(&select, row)?.unwrap_or_default();
            codes.extend(new);
            self.write((page, model, dimensions, is_dialogue), &codes)?;
        }
        Ok(())
    }

    /// Drops the codes of `items`, under one model or all.
    pub(super) fn remove(&self, model: Option<&str>, items: &BTreeSet<u64>) -> Result<()> {
        let pages = BTreeSet::from_iter(items.iter().map(|item| item / SLOTS));
        let mut pages = pages.into_iter();
        pages.try_for_each(|page| self.retain(page, model, |item| !items.contains(&item)))
    }

    /// Drops the codes of the items from `len` on.
    pub(super) fn truncate(&self, len: u64) -> Result<()> {
        let sql = format!("DELETE FROM {} WHERE owner = ?1 AND page > ?2", self.table);
        self.db.run(&sql, (self.owner, len / SLOTS))?;
        self.retain(len / SLOTS, None, |item| item < len)
    }

    /// Takes over the codes of the first `len` items of another owner.
    pub(super) fn copy_from(&self, other: u64, len: u64) -> Result<()> {
        let sql = format!(
            "INSERT INTO {0} SELECT ?1, page, model, dimensions, dialogue, codes
             FROM {0} WHERE owner = ?2 AND page <= ?3",
            self.table
        );
        self.db.run(&sql, (self.owner, other, len / SLOTS))?;
        self.truncate(len)
    }

    /// Gives `visit` the item, the passage and the score of each code of the `items`.
    pub(super) fn scan(
        &self,
        model: &str,
        query: &UnitVector,
        items: Range<u64>,
        mut visit: impl FnMut(u64, u32, f32),
    ) -> Result<()> {
        let sql = format!(
            "SELECT page, codes FROM {} WHERE owner = ?1 AND page >= ?2 AND page <= ?3
             AND model = ?4 AND dimensions = ?5",
            self.table
        );
        let (first, last) = (items.start / SLOTS, items.end / SLOTS);
        let (probe, dimensions) = (Probe::new(query), query.dimensions());
        let params = (self.owner, first, last, model, dimensions);
        self.db.each(&sql, params, |row| {
            for (item, code) in read_page(row.get(0)?, row.get(1)?, dimensions) {
                if items.contains(&item) {
                    visit(item, code.passage, probe.score(&code));
                }
            }
            Ok(())
        })
    }

    fn retain(&self, page: u64, model: Option<&str>, keep: impl Fn(u64) -> bool) -> Result<()> {
        let sql = format!(
            "SELECT model, dimensions, dialogue, codes FROM {} WHERE owner = ?1 AND page = ?2",
            self.table
        );
        let rows: Vec<(String, usize, bool, Vec<u8>)> =
            self.db.all(&sql, (self.owner, page), |row| {
                Ok((row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?))
            })?;
        for (own, dimensions, is_dialogue, codes) in rows {
            let is_kept = |bytes: &&[u8]| {
                Code::read(bytes).is_some_and(|code| keep(page * SLOTS + u64::from(code.slot)))
            };
            let kept = codes.chunks_exact(code_bytes(dimensions)).filter(is_kept);
            let kept = Vec::from_iter(kept).concat();
            if kept.len() < codes.len() && model.is_none_or(|model| model == own) {
                self.write((page, &own, dimensions, is_dialogue), &kept)?;
            }
        }
        Ok(())
    }

    fn write(&self, key: (u64, &str, usize, bool), codes: &[u8]) -> Result<()> {
        let ((page, model, dimensions, is_dialogue), table) = (key, self.table);
        if codes.is_empty() {
            let row = (self.owner, page, model, dimensions, is_dialogue);
            return self
                .db
                .run(&format!("DELETE FROM {table} WHERE {ROW}"), row);
        }
        let sql = format!(
            "INSERT INTO {table} VALUES (?1, ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT (owner, page, model, dimensions, dialogue) DO UPDATE SET codes = ?6"
        );
        let row = (self.owner, page, model, dimensions, is_dialogue, codes);
        self.db.run(&sql, row)
    }
}

/// Each code of a stored page, with its item.
pub(super) fn read_page(
    page: u64,
    codes: &[u8],
    dimensions: usize,
) -> impl Iterator<Item = (u64, Code<'_>)> {
    let codes = codes.chunks_exact(code_bytes(dimensions));
    codes
        .filter_map(Code::read)
        .map(move |code| (page * SLOTS + u64::from(code.slot), code))
}
