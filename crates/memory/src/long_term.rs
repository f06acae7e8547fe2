//! The handle on one user's memory, with its plain reads and edits. The modules for learning,
//! recall and forgetting add its other methods.

use std::fmt;
use std::sync::Arc;

use ctxmem_store::{
    Action, Event, Filter, Memories, Memory, MemoryId, MemoryStats, Order, Transaction, User,
};
use jiff::Timestamp;
use serde::Serialize;
use tokio::sync::MutexGuard;

use crate::options::Locks;
use crate::statement::check_text;
use crate::{Error, MemoryOptions, Place};

/// One user's memory. Clones share their state, and calls need a tokio runtime.
#[derive(Clone)]
pub struct LongTermMemory {
    pub(crate) user: User,
    pub(crate) memories: Memories,
    pub(crate) options: MemoryOptions,
    pub(crate) locks: Arc<Locks>,
}

/// A transaction that holds the user's lock for writing until it ends.
pub(crate) struct Write<'a> {
    transaction: Transaction,
    memory: &'a LongTermMemory,
    _lock: MutexGuard<'a, ()>,
}

impl Write<'_> {
    pub(crate) async fn commit(self) -> Result<(), Error> {
        self.transaction.commit().await?;
        let LongTermMemory { user, options, .. } = self.memory;
        options.search.prepare_user(user);
        Ok(())
    }
}

/// A memory with what went before it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Lineage {
    /// The memory, with its own history.
    pub memory: Memory,
    /// All that it superseded, directly or not, newest first.
    pub predecessors: Vec<Memory>,
}

impl LongTermMemory {
    /// The memory of `user`. Nothing is read or written yet.
    pub fn new(user: User, options: MemoryOptions) -> Self {
        Self {
            memories: user.memories(),
            locks: options.locks_for(user.name()),
            user,
            options,
        }
    }

    /// Starts a write, and returns this memory as seen from inside it.
    pub(crate) async fn begin(&self) -> Result<(Write<'_>, Self), Error> {
        let _lock = self.locks.writing.lock().await;
        let transaction = self.user.transaction()?;
        let inside = Self {
            user: transaction.user().clone(),
            memories: transaction.user().memories(),
            locks: Arc::default(),
            ..self.clone()
        };
        Ok((
            Write {
                transaction,
                memory: self,
                _lock,
            },
            inside,
        ))
    }

    /// Whether a model decides what to learn.
    pub fn uses_model(&self) -> bool {
        self.options.model.is_some()
    }

    /// The time by this memory's clock.
    pub fn now(&self) -> Timestamp {
        self.options.now.unwrap_or_else(Timestamp::now)
    }

    /// The filter for memories of any scope that are neither superseded nor expired.
    pub fn current(&self) -> Filter {
        Filter::at(self.now())
    }

    /// The filter for the current memories that apply in `place`.
    pub fn visible_from(&self, place: &Place) -> Filter {
        let (conversation, project) = (place.conversation.as_deref(), place.project.as_deref());
        let visible = self.current().visible_from(conversation, project);
        visible.metadata(place.metadata.clone())
    }

    /// A page of the memories that pass `filter`.
    pub async fn list(
        &self,
        filter: &Filter,
        order: Order,
        offset: usize,
        limit: usize,
    ) -> Result<Vec<Memory>, Error> {
        Ok(self.memories.list(filter, order, offset, limit).await?)
    }

    /// How many memories pass `filter`.
    pub async fn count(&self, filter: &Filter) -> Result<usize, Error> {
        Ok(self.memories.count(filter).await?)
    }

    /// One memory, current or not, with its history and all that it superseded.
    pub async fn get(&self, id: MemoryId) -> Result<Lineage, Error> {
        Ok(Lineage {
            memory: self.memories.get(id).await?,
            predecessors: self.memories.predecessors(id).await?,
        })
    }

    /// A memory that may have been deleted since its id was read.
    pub(crate) async fn find(&self, id: MemoryId) -> Result<Option<Memory>, Error> {
        match self.memories.get(id).await {
            Err(ctxmem_store::Error::NoSuchMemory(_)) => Ok(None),
            found => Ok(Some(found?)),
        }
    }

    /// Rewords a memory. The old wording stays in its history.
    pub async fn edit(&self, id: MemoryId, text: &str) -> Result<Memory, Error> {
        self.change(id, Some(text), None).await
    }

    /// Says whether a memory is in every context and safe from eviction.
    pub async fn set_pinned(&self, id: MemoryId, pinned: bool) -> Result<Memory, Error> {
        self.change(id, None, Some(pinned)).await
    }

    /// [`edit`](Self::edit) and [`set_pinned`](Self::set_pinned) as one write.
    pub async fn change(
        &self,
        id: MemoryId,
        text: Option<&str>,
        pinned: Option<bool>,
    ) -> Result<Memory, Error> {
        let (write, inside) = self.begin().await?;
        let old = inside.memories.get(id).await?;
        let (mut memory, now) = (old.clone(), self.now());
        if let Some(text) = text.map(str::trim).filter(|text| *text != old.text) {
            check_text(text)?;
            let event = Event::new(now, Action::Edited, "reworded by the user");
            memory.history.push(event.with_text(&old.text));
            memory.text = text.to_owned();
            memory.said = now;
        }
        if let (Some(true), Some(successor)) = (pinned, old.superseded_by) {
            return Err(Error::input(format!(
                "memory {id} was superseded by memory {successor}, so a pin would not bring it back"
            )));
        }
        memory.pinned = pinned.unwrap_or(old.pinned);
        if memory != old {
            memory.updated = now;
            inside.memories.update(&memory).await?;
        }
        write.commit().await?;
        Ok(memory)
    }

    /// Records that these memories were of use, which the eviction policies go by.
    pub async fn mark_used(&self, ids: &[MemoryId]) -> Result<(), Error> {
        Ok(self.memories.touch(ids, self.now()).await?)
    }

    /// How many memories there are of each standing and kind.
    pub async fn stats(&self) -> Result<MemoryStats, Error> {
        Ok(self.memories.stats(self.now()).await?)
    }
}

impl fmt::Debug for LongTermMemory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LongTermMemory")
            .field("user", &self.user.name())
            .finish_non_exhaustive()
    }
}
