//! Saving and restoring a history that has only some of its messages loaded.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use ctxmem_message::{LocalTime, Message};
use serde::{Deserialize, Serialize};

use super::log::{History, Loaded};
use crate::types::options::Options;
use crate::types::row::{Row, Trace};

/// Which messages a partial history loads, and what it knows at their edges.
#[derive(Serialize, Deserialize)]
pub(crate) struct Extract {
    /// Whole groups, in order. The last run reaches to the end.
    pub runs: Vec<Range<usize>>,
    traces: BTreeMap<usize, Trace>,
}

impl History {
    /// What to load so that messages from `horizon` on can be fitted, and so that ranges can
    /// start or end at each of `boundaries`.
    pub(crate) fn extract(&self, horizon: usize, boundaries: &[usize]) -> Loaded<Extract> {
        let first = self.loaded_from(horizon).first();
        let start = first.map_or(self.base, |row| row.opener);
        let mut needed = BTreeSet::from([0, self.carried.message]);
        needed.extend(self.anchor(start)?.map(|anchor| anchor.index));
        needed.extend(&self.staying);
        let groups = needed.range(..start).map(|&index| self.group(index));
        let mut runs: Vec<Range<usize>> = Vec::new();
        for group in groups.chain([Ok(start..self.len())]) {
            match (group?, runs.last_mut()) {
                (group, Some(run)) if run.end >= group.start => run.end = run.end.max(group.end),
                (group, _) => runs.push(group),
            }
        }
        let edges = runs.iter().flat_map(|run| [run.start, run.end]);
        let traces = edges
            .chain(boundaries.iter().copied())
            .flat_map(|border| [border.saturating_sub(1), border])
            .filter_map(|index| Some((index, self.trace(index).ok()?)))
            .collect();
        Ok(Extract { runs, traces })
    }

    /// The history of an extract, unless `runs` are not the messages that it was made from.
    pub(crate) fn restore(
        extract: Extract,
        runs: Vec<Vec<Message>>,
        options: &Options,
    ) -> Option<Self> {
        if runs.len() != extract.runs.len() {
            return None;
        }
        let mut history = Self::new(options.counter.clone());
        history.traces = extract.traces;
        for (run, messages) in extract.runs.into_iter().zip(runs) {
            if !history.rows.is_empty() {
                history.older.push(std::mem::take(&mut history.rows));
            }
            history.originals.clear();
            history.base = run.start;
            for message in messages {
                history.push(message, options);
            }
            let last = history.rows.last().map(Row::trace);
            let expected = run.clone().next_back();
            let expected = expected.and_then(|last| history.traces.get(&last).copied());
            if history.len() != run.end || last != expected {
                return None;
            }
        }
        // The traces of the newest run would be wrong once it is truncated and grows again.
        history.traces.split_off(&history.base);
        (!history.is_stale).then_some(history)
    }

    /// Loads old messages for quoting. A tool result has to follow the rest of its group.
    pub(crate) fn add_fetched(
        &mut self,
        messages: impl Iterator<Item = (usize, Message, Option<LocalTime>)>,
        options: &Options,
    ) {
        // Each run of neighbours is read as a history of its own, which pairs results with calls.
        let mut run = Self::new(self.counter.clone());
        for (index, message, time) in messages.filter(|(index, ..)| *index < self.base) {
            if run.rows.is_empty() || run.len() != index {
                self.fetched.extend((run.base..).zip(run.rows));
                run = Self::new(self.counter.clone());
                run.base = index;
                // Some turn is under way, so that no message here is taken for the first request.
                let before = Trace {
                    turn: Some(0),
                    time,
                    ..Trace::default()
                };
                run.traces.insert(index.saturating_sub(1), before);
            }
            run.push(message, options);
        }
        self.fetched.extend((run.base..).zip(run.rows));
    }
}
