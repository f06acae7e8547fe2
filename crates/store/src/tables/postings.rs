//! The tables of postings, which have the same columns.

use std::collections::{BTreeSet, HashMap};

use ctxmem_recall::Entry;
use ctxmem_recall::pages::{self, Lookup, Posting, Read};

use crate::Result;
use crate::database::Connection;

/// The owner, the key, the page and the two masks.
type Row = (u64, i64, usize, i64, i64);

/// The postings of one conversation's messages, or of one user's timeline or memories.
#[derive(Clone, Copy)]
pub(super) struct Postings<'a> {
    db: &'a Connection,
    table: &'static str,
    /// The id of the conversation, or of the user.
    owner: u64,
}

impl<'a> Postings<'a> {
    pub(super) fn of_messages(db: &'a Connection, owner: u64) -> Self {
        let table = "message_postings";
        Self { db, table, owner }
    }

    pub(super) fn of_memories(db: &'a Connection, owner: u64) -> Self {
        let table = "memory_postings";
        Self { db, table, owner }
    }

    pub(super) fn of_timeline(db: &'a Connection, owner: u64) -> Self {
        let table = "timeline_postings";
        Self { db, table, owner }
    }

    pub(super) fn add(self, entries: &[(usize, Entry)]) -> Result<()> {
        self.add_rows(self.rows(entries))
    }

    pub(super) fn remove(self, entries: &[(usize, Entry)]) -> Result<()> {
        self.remove_rows(self.rows(entries))
    }

    /// Touches only the postings that differ, which are few when one passage is hidden.
    pub(super) fn replace(self, old: &[(usize, Entry)], new: &[(usize, Entry)]) -> Result<()> {
        let [old, new] = [old, new].map(|entries| BTreeSet::from_iter(self.rows(entries)));
        self.remove_rows(old.difference(&new).copied())?;
        self.add_rows(new.difference(&old).copied())
    }

    fn add_rows(self, rows: impl Iterator<Item = Row>) -> Result<()> {
        let add = format!(
            "INSERT INTO {} AS old VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (owner, key, page)
             DO UPDATE SET mask = old.mask | ?4, long = old.long | ?5",
            self.table
        );
        self.db.run_for_each(&add, &Vec::from_iter(rows))
    }

    fn remove_rows(self, rows: impl Iterator<Item = Row>) -> Result<()> {
        let (table, which) = (self.table, "owner = ?1 AND key = ?2 AND page = ?3");
        let delete = format!("DELETE FROM {table} WHERE {which} AND mask & ?4 = 0");
        let clear = format!("UPDATE {table} SET mask = mask & ?4, long = long & ?4 WHERE {which}");
        let others = |(owner, key, page, mask, _): Row| (owner, key, page, !mask);
        let rows = Vec::from_iter(rows.map(others));
        self.db.run_for_each(&delete, &rows)?;
        self.db.run_for_each(&clear, &rows)
    }

    fn rows(self, entries: &[(usize, Entry)]) -> impl Iterator<Item = Row> {
        let postings = pages::postings(entries.iter().map(|(number, entry)| (*number, entry)));
        postings.into_iter().map(move |(key, posting)| {
            let (mask, long) = (posting.mask.cast_signed(), posting.long.cast_signed());
            (self.owner, key.get(), posting.page, mask, long)
        })
    }

    fn read_all(self, reads: &[Read]) -> Result<Vec<Vec<Posting>>> {
        let sql = format!(
            "SELECT page, mask, long FROM {}
             WHERE owner = ?1 AND key = ?2 AND page < ?3 ORDER BY page DESC LIMIT ?4",
            self.table
        );
        let params = |read: &Read| (self.owner, read.key.get(), read.before, read.limit);
        let params = Vec::from_iter(reads.iter().map(params));
        self.db.all_for_each(&sql, &params, |row| {
            Ok(Posting {
                page: row.get::<u32>(0)? as usize,
                mask: row.get::<i64>(1)?.cast_unsigned(),
                long: row.get::<i64>(2)?.cast_unsigned(),
            })
        })
    }

    /// Fetches `probes` in one round trip, and returns what answers them and any later read.
    pub(super) fn reader(
        self,
        probes: Vec<Read>,
    ) -> Result<impl FnMut(Read) -> Result<Vec<Posting>>> {
        let answers = self.read_all(&probes)?;
        let mut fetched: HashMap<_, _> = probes.into_iter().zip(answers).collect();
        Ok(move |read| match fetched.remove(&read) {
            Some(postings) => Ok(postings),
            None => Ok(self.read_all(&[read])?.pop().unwrap_or_default()),
        })
    }

    /// Answers all the reads of `lookup`.
    pub(super) fn look_up(self, mut lookup: Lookup) -> Result<Lookup> {
        let mut answer = self.reader(lookup.probes().collect())?;
        while let Some(read) = lookup.next_read() {
            lookup.record(answer(read)?);
        }
        Ok(lookup)
    }
}
