//! A history that holds only its newest messages, and the few old ones that every context needs.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use ctxmem_message::{LocalTime, Message};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::History;
use super::row::{Row, Trace};
use crate::Settings;

/// What is held of the messages before the newest run.
pub(super) struct Older {
    rows: FxHashMap<usize, Row>,
    /// Rows for quoting only: their totals and turns are not known.
    borrowed: FxHashMap<usize, Row>,
    traces: BTreeMap<usize, Trace>,
    gap: Row,
    /// Something was read that is not held, so the fit under way is void.
    missed: AtomicBool,
}

impl Older {
    pub(super) fn rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.values().chain(self.borrowed.values())
    }
}

impl Default for Older {
    fn default() -> Self {
        Self {
            rows: FxHashMap::default(),
            borrowed: FxHashMap::default(),
            traces: BTreeMap::new(),
            gap: Row::gap(),
            missed: AtomicBool::new(false),
        }
    }
}

impl Older {
    pub(super) fn row(&self, index: usize) -> &Row {
        self.held(index).unwrap_or_else(|| {
            self.miss();
            &self.gap
        })
    }

    pub(super) fn held(&self, index: usize) -> Option<&Row> {
        self.rows.get(&index).or_else(|| self.borrowed.get(&index))
    }

    pub(super) fn trace(&self, index: usize) -> Option<Trace> {
        let of_row = self.rows.get(&index).map(Row::trace);
        of_row.or_else(|| self.traces.get(&index).copied())
    }

    pub(super) fn miss(&self) {
        self.missed.store(true, Ordering::Relaxed);
    }
}

/// Which messages a partial history holds, and what it knows at their edges.
#[derive(Serialize, Deserialize)]
pub(crate) struct Extract {
    /// Whole groups, in order. The last run reaches to the end.
    pub runs: Vec<Range<usize>>,
    traces: BTreeMap<usize, Trace>,
}

impl History {
    /// The first message of the newest run: 0 if the history is whole.
    pub(crate) fn base(&self) -> usize {
        self.base
    }

    pub(crate) fn holds(&self, index: usize) -> bool {
        index >= self.base || self.older.held(index).is_some()
    }

    pub(crate) fn has_missed(&self) -> bool {
        self.older.missed.load(Ordering::Relaxed)
    }

    /// Marks all that is held as of no more use.
    pub(crate) fn give_up(&self) {
        self.older.miss();
    }

    /// What to hold so that messages from `horizon` on can be fitted, and so that ranges can
    /// start or end at each of `borders`.
    pub(crate) fn extract(&self, horizon: usize, borders: &[usize]) -> Extract {
        let len = self.len();
        let start = match horizon.max(self.base) {
            within if within < len => self[within].opener,
            _ => self.base,
        };
        let needed = [0, self.carried.message].into_iter();
        let needed = needed.chain(self.anchor(start)).chain(self.staying.clone());
        let mut groups: Vec<Range<usize>> = needed
            .filter(|&index| index < start)
            .map(|index| self.group(index))
            .collect();
        groups.sort_by_key(|group| group.start);
        let mut runs: Vec<Range<usize>> = Vec::new();
        for group in groups.into_iter().chain(std::iter::once(start..len)) {
            match runs.last_mut() {
                Some(run) if run.end >= group.start => run.end = run.end.max(group.end),
                _ => runs.push(group),
            }
        }
        let edges = runs.iter().flat_map(|run| [run.start, run.end]);
        let traces = edges
            .chain(borders.iter().copied())
            .flat_map(|border| [border.checked_sub(1), Some(border)])
            .flatten()
            .filter_map(|index| Some((index, self.known_trace(index)?)))
            .collect();
        Extract { runs, traces }
    }

    /// The history of an extract, unless `runs` are not the messages that it was made from.
    pub(crate) fn restore(
        extract: Extract,
        runs: Vec<Vec<Message>>,
        settings: &Settings,
    ) -> Option<Self> {
        let mut history = Self::new(settings.counter.clone());
        history.older.traces = extract.traces;
        if runs.len() != extract.runs.len() {
            return None;
        }
        for (run, messages) in extract.runs.into_iter().zip(runs) {
            let done = (history.base..).zip(history.rows.drain(..));
            history.older.rows.extend(done);
            history.originals.clear();
            history.base = run.start;
            for message in messages {
                history.push(message, settings);
            }
            let last = history.rows.last().map(Row::trace);
            let expected = run.clone().next_back();
            let expected = expected.and_then(|last| history.older.traces.get(&last).copied());
            if history.len() != run.end || last != expected {
                return None;
            }
        }
        (!history.has_missed()).then_some(history)
    }

    /// Holds old messages for quoting. A tool result has to follow the rest of its group.
    pub(crate) fn borrow(
        &mut self,
        messages: impl Iterator<Item = (usize, Message, Option<LocalTime>)>,
        settings: &Settings,
    ) {
        let mut run = Self::new(self.counter.clone());
        for (index, message, time) in messages.filter(|(index, ..)| *index < self.base) {
            if run.rows.is_empty() || run.len() != index {
                self.older.borrowed.extend((run.base..).zip(run.rows));
                run = Self::new(self.counter.clone());
                run.base = index;
                let before = Trace {
                    turn: Some(0),
                    time,
                    ..Trace::default()
                };
                let before = index.checked_sub(1).map(|index| (index, before));
                run.older.traces.extend(before);
            }
            run.push(message, settings);
        }
        self.older.borrowed.extend((run.base..).zip(run.rows));
    }
}
