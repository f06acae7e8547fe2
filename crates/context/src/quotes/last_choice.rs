//! The quotes that were chosen last, which every tool round of their turn would choose again.

use std::sync::{Mutex, PoisonError};

use ctxmem_message::LocalTime;
use ctxmem_recall::Hit;

use crate::inputs::Inputs;
use crate::need::Stop;
use crate::types::draft::Recalled;
use crate::types::row::Row;

/// It holds for one compaction.
#[derive(Default)]
pub(crate) struct LastChoice(Mutex<Option<(Key, Vec<Hit>, Recalled)>>);

/// All that a choice depends on, beside the hits and the compaction.
#[derive(PartialEq)]
pub(super) struct Key {
    /// The hash of the history up to the question.
    history: u128,
    now: Option<LocalTime>,
    has_tool_use: bool,
    room: usize,
}

impl Key {
    pub(super) fn new(inputs: &Inputs, question: &Row, room: usize) -> Self {
        Self {
            history: question.totals.hash,
            now: inputs.options.now(question.time),
            has_tool_use: inputs.last.totals.tool_use > 0,
            room,
        }
    }
}

impl LastChoice {
    pub(super) fn get_or(
        &self,
        key: Key,
        hits: &[Hit],
        choose: impl FnOnce() -> Result<Recalled, Stop>,
    ) -> Result<Recalled, Stop> {
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((old_key, old_hits, recalled)) = &*last
            && (old_key, &old_hits[..]) == (&key, hits)
        {
            return Ok(recalled.clone());
        }
        let recalled = choose()?;
        *last = Some((key, hits.to_vec(), recalled.clone()));
        Ok(recalled)
    }
}
