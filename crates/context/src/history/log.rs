//! The append-only log that strategies read.

use std::collections::BTreeMap;
use std::ops::Range;

use ctxmem_budget::Counter;
use ctxmem_message::Message;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::carried::Carried;
use crate::types::handle::Handle;
use crate::types::row::{Row, Totals, Trace};

/// A fit needs a message that a resumed fitter has not loaded.
#[derive(Debug, Clone, Copy)]
pub(crate) struct NotLoaded;

/// The result of reading a history that may be partial.
pub(crate) type Loaded<T> = Result<T, NotLoaded>;

/// The messages of a conversation. After a resume only the newest are loaded, with the few old ones
/// that every context needs, so each read of an older one can fail with [`NotLoaded`].
pub(crate) struct History {
    pub counter: Counter,
    /// The messages from `base` on, as they were given.
    pub originals: Vec<Message>,
    pub carried: Carried,
    /// Instructions and pinned messages, in order.
    pub staying: Vec<usize>,
    /// What is loaded no longer serves, so the next fit asks for the whole conversation.
    pub is_stale: bool,
    /// The index of the first of `rows`: 0 if the history is whole.
    pub(super) base: usize,
    pub(super) rows: Vec<Row>,
    /// The loaded runs before `base`, in order. None is empty, and no two touch.
    pub(super) older: Vec<Vec<Row>>,
    /// What is known of the messages at the edges of the gaps.
    pub(super) traces: BTreeMap<usize, Trace>,
    /// Old messages that were fetched to be quoted. Their totals and turns are not known.
    pub(super) fetched: FxHashMap<usize, Row>,
}

impl History {
    pub(crate) fn new(counter: Counter) -> Self {
        Self {
            counter,
            originals: Vec::new(),
            carried: Carried::default(),
            staying: Vec::new(),
            is_stale: false,
            base: 0,
            rows: Vec::new(),
            older: Vec::new(),
            traces: BTreeMap::new(),
            fetched: FxHashMap::default(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.base + self.rows.len()
    }

    /// All messages from this one on are loaded.
    pub(crate) fn base(&self) -> usize {
        self.base
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        let older = self.older.iter().flatten().chain(self.fetched.values());
        older.chain(&self.rows).map(Row::heap_bytes).sum()
    }

    pub(crate) fn rows(&self, range: Range<usize>) -> Loaded<&[Row]> {
        if range.is_empty() {
            return Ok(&[]);
        }
        let (start, run) = if range.start >= self.base {
            (self.base, &self.rows)
        } else {
            let after = self
                .older
                .partition_point(|run| run[0].index <= range.start);
            let run = self.older[..after].last().ok_or(NotLoaded)?;
            (run[0].index, run)
        };
        let rows = run.get(range.start - start..range.end - start);
        rows.ok_or(NotLoaded)
    }

    pub(crate) fn row(&self, index: usize) -> Loaded<&Row> {
        let rows = self.rows(index..index.saturating_add(1))?;
        rows.first().ok_or(NotLoaded)
    }

    /// The rows from `start` on, or from the [`base`](Self::base) if that is later.
    pub(crate) fn loaded_from(&self, start: usize) -> &[Row] {
        let rows = self.rows.get(start.saturating_sub(self.base)..);
        rows.unwrap_or_default()
    }

    /// A row that is good for quoting only, since it may have been fetched by itself.
    pub(crate) fn quoted(&self, index: usize) -> Option<&Row> {
        self.row(index).ok().or_else(|| self.fetched.get(&index))
    }

    /// Instructions and pinned messages, which are always loaded.
    pub(crate) fn staying(&self) -> impl Iterator<Item = &Row> {
        self.staying.iter().flat_map(|&index| self.row(index))
    }

    /// What is known of a message that is loaded, or boundaries on one that is.
    pub(crate) fn trace(&self, index: usize) -> Loaded<Trace> {
        let saved = || self.traces.get(&index).copied().ok_or(NotLoaded);
        self.row(index).map(Row::trace).or_else(|_| saved())
    }

    /// The totals over the first `len` messages.
    pub(crate) fn totals(&self, len: usize) -> Loaded<Totals> {
        match len.checked_sub(1) {
            Some(last) => Ok(self.trace(last)?.totals),
            None => Ok(Totals::default()),
        }
    }

    pub(crate) fn talk_in(&self, range: Range<usize>) -> Loaded<usize> {
        let (before, after) = (self.totals(range.start)?, self.totals(range.end)?);
        Ok(after.talk.saturating_sub(before.talk))
    }

    /// The group of `index`: a message, and the tool results that follow it.
    pub(crate) fn group(&self, index: usize) -> Loaded<Range<usize>> {
        let (opener, mut end) = (self.row(index)?.opener, index + 1);
        while end < self.len() && self.trace(end)?.opener == opener {
            end += 1;
        }
        Ok(opener..end)
    }

    /// The start of the nearest group before `end` that is not an instruction.
    pub(crate) fn group_before(&self, end: usize) -> Loaded<Option<usize>> {
        for index in (0..end).rev() {
            let row = self.row(index)?;
            if !row.is_instruction() {
                return Ok(Some(row.opener));
            }
        }
        Ok(None)
    }

    /// The user message that has to stand before `start` for a context to begin there.
    pub(crate) fn anchor(&self, start: usize) -> Loaded<Option<&Row>> {
        if start >= self.len() {
            return Ok(None);
        }
        let turn = self.row(start)?.turn.filter(|&turn| turn < start);
        turn.map(|turn| self.row(turn)).transpose()
    }

    /// The rows in `range`, after their [`anchor`](Self::anchor) if they need one.
    pub(crate) fn anchored(&self, range: Range<usize>) -> Loaded<Vec<&Row>> {
        let anchor = self.anchor(range.start)?;
        Ok(anchor.into_iter().chain(self.rows(range)?).collect())
    }

    /// The rows that keeping `range` keeps: its groups in full, after their anchor.
    pub(crate) fn whole_groups(&self, range: Range<usize>) -> Loaded<Vec<&Row>> {
        if range.is_empty() {
            return Ok(Vec::new());
        }
        self.anchored(self.row(range.start)?.opener..self.group(range.end - 1)?.end)
    }

    pub(crate) fn handle(&self, range: Range<usize>) -> Loaded<Handle> {
        let (first, last) = (self.trace(range.start)?, self.trace(range.end - 1)?);
        Ok(Handle::new(range, first.fingerprint, last.fingerprint))
    }
}

/// A place in the history, good for as long as the messages before it stay the same.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Bookmark {
    pub len: usize,
    hash: u128,
}

impl Bookmark {
    pub(crate) fn at(history: &History, len: usize) -> Loaded<Self> {
        let hash = history.totals(len)?.hash;
        Ok(Self { len, hash })
    }

    /// Whether work done up to here can be carried on to `end`.
    pub(crate) fn leads_to(&self, history: &History, end: usize) -> bool {
        self.len <= end && Self::at(history, self.len).is_ok_and(|now| now == *self)
    }
}
