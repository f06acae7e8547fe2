//! The finished turns whose quotes stay until the next compaction.
//!
//! Taking quotes out rewrites all that follows them, which after much tool work costs more than
//! reading them again does. The replay of the cuts holds room for them by counts alone, and only a
//! fit finds out what they are.

use ctxmem_message::Role;
use serde::{Deserialize, Serialize};

use crate::history::log::{Bookmark, History, Loaded};
use crate::types::draft::Recalled;

/// Rewriting less tool work than this is not worth a search for its quotes in a cold fit.
const MIN_WORK: usize = 1_000;
/// Bounds those searches.
pub(crate) const MAX_TURNS: usize = 8;
/// A rewrite costs as much as a dozen reads, and about two dozen calls may follow. So quotes are
/// worth keeping up to half the size of the work after them.
const WORK_PER_QUOTED_TOKEN: usize = 2;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct FinishedTurn {
    pub request: usize,
    /// How many messages its last call saw.
    pub end: usize,
    /// What its quotes and those of the turns before it may cost together.
    pub room: usize,
}

/// The turns since the last compaction that may keep their quotes, oldest first.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct FinishedTurns {
    pub turns: Vec<FinishedTurn>,
}

impl FinishedTurns {
    pub(super) fn room(&self) -> usize {
        self.turns.last().map_or(0, |turn| turn.room)
    }

    /// Takes in the turn that ends before the request `next`, with room for `max_quotes` tokens at
    /// most. The last compaction saw `at` messages, and kept those from `cut` on.
    pub(super) fn finish(
        &mut self,
        history: &History,
        next: usize,
        [cut, at]: [usize; 2],
        max_quotes: usize,
    ) -> Loaded<()> {
        let Some(last) = history.group_before(next)? else {
            return Ok(());
        };
        let last = history.row(last)?;
        // The closing reply was in no prompt, and has to be written either way.
        let is_reply =
            last.message.role() == Role::Assistant && last.message.tool_calls().is_empty();
        let end = if is_reply { last.index } else { next };
        let Some(request) = last.turn.filter(|_| end >= at) else {
            return Ok(());
        };
        let work = history.totals(end)?.tool_use - history.totals(cut.max(request))?.tool_use;
        if work >= MIN_WORK && self.turns.len() < MAX_TURNS {
            let room = self.room() + max_quotes.min(work / WORK_PER_QUOTED_TOKEN);
            self.turns.push(FinishedTurn { request, end, room });
        }
        Ok(())
    }
}

/// The quotes that were found for finished turns, so that each is searched for once.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct FoundQuotes {
    /// By how many messages the compaction saw, and the end of the turn.
    found: Vec<(usize, Bookmark, Recalled)>,
}

impl FoundQuotes {
    pub(super) fn get(&self, at: usize, end: Bookmark) -> Option<&Recalled> {
        let mut found = self.found.iter();
        let (.., recalled) = found.find(|entry| (entry.0, entry.1) == (at, end))?;
        Some(recalled)
    }

    /// Those of the compaction before stay too, since a fit with another newest message may go
    /// back to it.
    pub(super) fn insert(
        &mut self,
        [previous_at, at]: [usize; 2],
        end: Bookmark,
        recalled: Recalled,
    ) {
        self.found.retain(|(made_at, made_for, _)| {
            *made_at == previous_at || *made_at == at && made_for.len < end.len
        });
        self.found.push((at, end, recalled));
    }
}
