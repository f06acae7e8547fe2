//! Making room: clearing out what has expired, and evicting under a limit.

use std::fmt;
use std::str::FromStr;

use ctxmem_store::{Memory, MemoryId, Order};
use jiff::Timestamp;
use serde::Serialize;

use super::{Decision, LongTermMemory};
use crate::Error;

const HALF_LIFE_DAYS: f64 = 30.0;
/// One write clears out at most this many, so that none takes long.
const CLEARED_AT_ONCE: usize = 256;

/// Which memory goes when there are too many. A pinned one never does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Policy {
    /// The one stored first.
    Oldest,
    /// The one that has gone longest without being used or said again.
    #[serde(rename = "lru")]
    LeastRecentlyUsed,
    /// The least important. Importance halves for every 30 days since the last use.
    #[default]
    Importance,
}

impl Policy {
    const ALL: [Self; 3] = [Self::Oldest, Self::LeastRecentlyUsed, Self::Importance];

    fn name(self) -> &'static str {
        match self {
            Self::Oldest => "oldest",
            Self::LeastRecentlyUsed => "lru",
            Self::Importance => "importance",
        }
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Policy {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_named = |policy: &Self| policy.name().eq_ignore_ascii_case(text.trim());
        Self::ALL.into_iter().find(is_named).ok_or_else(|| {
            Error::input(format!(
                "there is no eviction policy `{text}`: choose from oldest, lru, importance"
            ))
        })
    }
}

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
        let is_full = (pins >= capacity)
            .then(|| format!("pinned memories alone fill the capacity of {capacity}"));
        if evicted.contains(&new) {
            let outranked =
                || format!("all {capacity} memories that there is room for matter more");
            stored = Decision::ignore(stored.candidate, is_full.unwrap_or_else(outranked));
        } else if let Some(is_full) = is_full {
            stored.why = format!("{}; {is_full}", stored.why);
        }
        stored.evicted = evicted.into_iter().filter(|&id| id != new).collect();
        Ok(stored)
    }

    /// Deletes memories, with their history, until the rest fit or only pins and `spared` are left.
    pub(super) async fn evict(&self, spared: Option<MemoryId>) -> Result<Vec<MemoryId>, Error> {
        let Some((capacity, policy)) = self.options.capacity else {
            return Ok(Vec::new());
        };
        let excess = self
            .memories
            .count(&self.current())
            .await?
            .saturating_sub(capacity);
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
