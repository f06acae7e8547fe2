//! Making room: clearing out what has expired, and evicting under a limit.

use ctxmem_store::{Memory, MemoryId, Order};
use jiff::Timestamp;

use crate::{Decision, Error, LongTermMemory, Policy};

/// A memory that goes unused for this long counts as half as important.
const HALF_LIFE_DAYS: f64 = 30.0;
/// One write clears out at most this many, so that none takes long.
const CLEARED_AT_ONCE: usize = 256;

fn decayed_importance(memory: &Memory, now: Timestamp) -> f64 {
    let days = now.duration_since(memory.last_used).as_secs_f64().max(0.0) / 86_400.0;
    f64::from(memory.importance) * 0.5_f64.powf(days / HALF_LIFE_DAYS)
}

impl LongTermMemory {
    pub(super) async fn clear_expired(&self) -> Result<(), Error> {
        let filter = self.current().only_expired();
        let expired = self
            .list(&filter, Order::Oldest, 0, CLEARED_AT_ONCE)
            .await?;
        if !expired.is_empty() {
            let ids: Vec<MemoryId> = expired.iter().map(|memory| memory.id).collect();
            self.memories.remove(&ids).await?;
        }
        Ok(())
    }

    /// Evicts what the memory just stored has put over the capacity. That may be the new memory
    /// itself, unless it was given on purpose or replaces another.
    pub(super) async fn make_room(
        &self,
        mut stored: Decision,
        on_purpose: bool,
    ) -> Result<Decision, Error> {
        let (Some((capacity, _)), Some(new)) = (self.options.capacity, &stored.memory) else {
            return Ok(stored);
        };
        let new = new.id;
        let is_safe = on_purpose || !stored.replaced.is_empty();
        let evicted = self.evict(is_safe.then_some(new)).await?;
        let pins = self.memories.count(&self.current().pinned(true)).await?;
        let pins_fill_it = (pins >= capacity)
            .then(|| format!("pinned memories alone fill the capacity of {capacity}"));
        if evicted.contains(&new) {
            let outranked =
                || format!("all {capacity} memories that there is room for matter more");
            stored = Decision::ignore(stored.candidate, pins_fill_it.unwrap_or_else(outranked));
        } else if let Some(note) = pins_fill_it {
            stored.why = format!("{}; {note}", stored.why);
        }
        stored.evicted = evicted.into_iter().filter(|&id| id != new).collect();
        Ok(stored)
    }

    /// Deletes memories, with their history, until the rest fit or only pins and `spared` are left.
    pub(super) async fn evict(&self, spared: Option<MemoryId>) -> Result<Vec<MemoryId>, Error> {
        let Some((capacity, policy)) = self.options.capacity else {
            return Ok(Vec::new());
        };
        let count = self.count(&self.current()).await?;
        let excess = count.saturating_sub(capacity);
        if excess == 0 {
            return Ok(Vec::new());
        }
        let (order, limit) = match policy {
            Policy::Oldest => (Order::Oldest, excess + 1),
            Policy::LeastRecentlyUsed => (Order::LeastRecentlyUsed, excess + 1),
            Policy::Importance => (Order::LeastRecentlyUsed, usize::MAX),
        };
        let mut unpinned = self
            .list(&self.current().pinned(false), order, 0, limit)
            .await?;
        if policy == Policy::Importance {
            let now = self.now();
            unpinned
                .sort_by(|a, b| decayed_importance(a, now).total_cmp(&decayed_importance(b, now)));
        }
        let ids = unpinned.iter().map(|memory| memory.id);
        let evicted: Vec<_> = ids.filter(|&id| Some(id) != spared).take(excess).collect();
        self.memories.remove(&evicted).await?;
        Ok(evicted)
    }
}
