//! The handle on one user's memories.

use jiff::Timestamp;

use super::account::Account;
use crate::limits::{self, MESSAGE_BYTES};
use crate::records::vectors::UnitVector;
use crate::tables::forget_scan::Scan;
use crate::tables::memories::{index, read, vectors, write};
use crate::tables::{forget, tombstones};
use crate::{
    Filter, Forgetting, Forgotten, Memory, MemoryId, MemoryStats, Order, Result, Scored,
    Tombstones, names,
};

/// A user's long-term memories, as records. What to learn and what to evict is up to the caller.
///
/// A source in a conversation that the user does not have is dropped. A scope that names one is
/// [`Error::NoSuchConversation`](crate::Error::NoSuchConversation).
#[derive(Clone, Debug)]
pub struct Memories(pub(super) Account);

impl Memories {
    /// Stores `memory` under a new id, with the history that it has, and gives it as stored.
    ///
    /// Those in `supersedes` are marked as replaced by it and get an event that says so. Ids that
    /// are gone or already superseded are passed over.
    pub async fn insert(&self, memory: Memory, supersedes: &[MemoryId]) -> Result<Memory> {
        memory.check()?;
        let supersedes = supersedes.to_vec();
        self.0
            .add(move |db, owner| write::insert(db, owner, memory, &supersedes))
            .await
    }

    /// Replaces the memory that has this one's id. A new text drops its vectors.
    pub async fn update(&self, memory: &Memory) -> Result<()> {
        memory.check()?;
        let memory = memory.clone();
        self.0
            .write(move |db, owner| write::update(db, owner, &memory))
            .await
    }

    /// Stores all of `memories` or none, and gives their new ids in order.
    ///
    /// `superseded_by` follows the new ids. A memory whose successor is not among them stays
    /// superseded.
    pub async fn import(&self, memories: Vec<Memory>) -> Result<Vec<MemoryId>> {
        self.0
            .add(|db, owner| {
                memories.iter().try_for_each(Memory::check)?;
                write::import(db, owner, memories)
            })
            .await
    }

    /// The memory with this id, or [`Error::NoSuchMemory`](crate::Error::NoSuchMemory).
    pub async fn get(&self, id: MemoryId) -> Result<Memory> {
        self.0.read(move |db, owner| read::get(db, owner, id)).await
    }

    /// Every memory by id, superseded and expired ones too. An [export](crate::Store::export) holds
    /// the same records.
    pub async fn all(&self) -> Result<Vec<Memory>> {
        self.0.read(read::all).await
    }

    /// All that this memory superseded, directly or not, newest first.
    pub async fn predecessors(&self, id: MemoryId) -> Result<Vec<Memory>> {
        self.0
            .read(move |db, owner| read::get_all(db, owner, read::predecessors(db, owner, id)?))
            .await
    }

    /// Deletes these memories and their predecessors, and says how many there were. This is for
    /// eviction and expiry: unlike [`forget`](Self::forget), it leaves the messages alone.
    pub async fn remove(&self, ids: &[MemoryId]) -> Result<usize> {
        let ids = ids.to_vec();
        self.0
            .write(|db, owner| write::remove(db, owner, ids))
            .await
    }

    /// Records that these memories were served.
    pub async fn touch(&self, ids: &[MemoryId], now: Timestamp) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        let ids = ids.to_vec();
        self.0
            .write(move |db, owner| write::touch(db, owner, &ids, now))
            .await
    }

    /// How many memories pass `filter`. It takes time linear in the number of candidates.
    pub async fn count(&self, filter: &Filter) -> Result<usize> {
        let filter = filter.clone();
        self.0
            .read(move |db, owner| read::count(db, owner, &filter))
            .await
    }

    /// How many memories there are of each standing and kind.
    pub async fn stats(&self, now: Timestamp) -> Result<MemoryStats> {
        self.0
            .read(move |db, owner| read::stats(db, owner, now))
            .await
    }

    /// A page of the memories that pass `filter`.
    pub async fn list(
        &self,
        filter: &Filter,
        order: Order,
        offset: usize,
        limit: usize,
    ) -> Result<Vec<Memory>> {
        let filter = filter.clone();
        self.0
            .read(move |db, owner| read::list(db, owner, &filter, order, offset, limit))
            .await
    }

    /// The memories that pass `filter` and match `text`, best first.
    ///
    /// The query is plain text with no operators. A shared word that no other memory has scores
    /// about 1 to 1.5, and a common one less. Memories that hold the whole query as it is typed,
    /// whatever its case, are lifted above the rest.
    pub async fn search(&self, text: &str, filter: &Filter, limit: usize) -> Result<Vec<Scored>> {
        self.find(text, filter, limit, true).await
    }

    /// As [`search`](Self::search), but it never reads all the memories. So stop words and symbols
    /// find nothing, and a match is missed if very many better ones fail the filter.
    pub async fn search_indexed(
        &self,
        text: &str,
        filter: &Filter,
        limit: usize,
    ) -> Result<Vec<Scored>> {
        self.find(text, filter, limit, false).await
    }

    /// The newest memories in which `typed` begins a word or a run of words, whatever the case,
    /// accents and width. It reads all that pass `filter`.
    pub async fn completing(
        &self,
        typed: &str,
        filter: &Filter,
        limit: usize,
    ) -> Result<Vec<Memory>> {
        let (typed, filter) = (typed.to_owned(), filter.clone());
        self.0
            .read(move |db, owner| index::completing(db, owner, &typed, &filter, limit))
            .await
    }

    async fn find(
        &self,
        text: &str,
        filter: &Filter,
        limit: usize,
        may_scan: bool,
    ) -> Result<Vec<Scored>> {
        limits::check_bytes("the query", text.len(), MESSAGE_BYTES)?;
        let (text, filter) = (text.to_owned(), filter.clone());
        self.0
            .read(move |db, owner| index::search(db, owner, &text, &filter, limit, may_scan))
            .await
    }

    /// The ids and texts of the first `limit` memories that have no vector under `model`.
    pub async fn unembedded(&self, model: &str, limit: usize) -> Result<Vec<(MemoryId, String)>> {
        let model = names::model(model)?;
        self.0
            .read(move |db, owner| vectors::missing(db, owner, &model, limit))
            .await
    }

    /// Stores vectors, scaled to length 1. Each comes with the text that was embedded, and is
    /// dropped if its memory no longer has that text.
    pub async fn put_vectors(
        &self,
        model: &str,
        vectors: Vec<(MemoryId, String, Vec<f32>)>,
    ) -> Result<()> {
        let model = names::model(model)?;
        self.0
            .write(move |db, owner| vectors::put(db, owner, &model, &vectors))
            .await
    }

    /// The memories that pass `filter` with the highest cosine to `vector`, which is their score.
    /// Vectors of another model or length are not compared.
    pub async fn nearest(
        &self,
        model: &str,
        vector: &[f32],
        filter: &Filter,
        limit: usize,
    ) -> Result<Vec<Scored>> {
        let (model, vector, filter) = (
            names::model(model)?,
            UnitVector::new(vector)?,
            filter.clone(),
        );
        self.0
            .read(move |db, owner| vectors::nearest(db, owner, &model, &vector, &filter, limit))
            .await
    }

    /// Deletes memories and rewrites what they came from, in one transaction, and then erases the
    /// old bytes from the files.
    ///
    /// A replaced message is what every read and search sees from then on. It loses its vectors,
    /// and its conversation gets a new revision and loses its snapshot and summaries.
    pub async fn forget(&self, forgetting: Forgetting) -> Result<Forgotten> {
        let scan = |db: &_, owner| Ok((Scan::new(db, owner, &forgetting)?, forgetting));
        let (scan, forgetting) = self.0.read(scan).await?;
        let forgotten = self
            .0
            .add(move |db, owner| forget::forget(db, owner, &forgetting, scan))
            .await?;
        Ok(self.erased(forgotten).await)
    }

    /// Erases every original that forgetting has kept aside.
    pub async fn purge_hidden(&self) -> Result<Forgotten> {
        let forgotten = self.0.write(forget::purge_hidden).await?;
        Ok(self.erased(forgotten).await)
    }

    /// All the user's tombstones.
    pub async fn tombstones(&self) -> Result<Tombstones> {
        self.0.read(tombstones::all).await
    }

    async fn erased(&self, mut forgotten: Forgotten) -> Forgotten {
        forgotten.erased = self.0.database.erase_deleted().await;
        forgotten
    }
}
