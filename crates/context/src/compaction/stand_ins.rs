//! The size and kind of what stands in for the tool calls and results of old rounds.

use ctxmem_message::Role;

use crate::inputs::Inputs;
use crate::shorten::forms;
use crate::types::options::StandIn;
use crate::types::row::Row;
use crate::types::shelf_life::Action;

/// A batch's summary gets this many times the allowance of one result's.
pub(super) const BATCH_ALLOWANCES: usize = 4;
/// A call's arguments keep more than a result does, since they say what was done.
const CALL_ALLOWANCES: usize = 3;

/// The tokens for one excerpt or summary, which grow with the budget within bounds.
pub(super) fn allowance(inputs: &Inputs) -> usize {
    (inputs.options.budget / 200).clamp(40, 200)
}

pub(super) fn kind(inputs: &Inputs, row: &Row) -> StandIn {
    match row.action {
        Action::Summarise => StandIn::Summary,
        Action::Drop | Action::Isolate => StandIn::Stub,
        Action::Keep | Action::PutAside => inputs.options.stand_in,
    }
}

/// Whether this is a result worth putting aside: one larger than what would stand in for it. One
/// that an earlier fit shortened has to be far larger, so that it is not compressed twice.
pub(super) fn is_bulky_result(inputs: &Inputs, row: &Row) -> bool {
    let least = match kind(inputs, row) {
        StandIn::Stub => 0,
        _ => allowance(inputs),
    };
    row.answers.is_some()
        && !row.always_stays()
        && (row.tokens > 8 * allowance(inputs) || row.marker_len.is_none())
        && row.tokens > least
        && row.tokens > forms::floor(inputs.counter, row) + least
}

/// The fixed size of the message's stand-in, if it gets one.
pub(super) fn slot(inputs: &Inputs, row: &Row, ends_batch: bool) -> Option<usize> {
    let (allowance, is_result) = (allowance(inputs), row.message.role() == Role::Tool);
    let spare = if !is_result {
        let (has_calls, spare) = (
            !row.message.tool_calls().is_empty(),
            CALL_ALLOWANCES * allowance,
        );
        (has_calls && !row.always_stays() && row.tokens > spare).then_some(spare)?
    } else if !is_bulky_result(inputs, row) {
        return None;
    } else {
        match kind(inputs, row) {
            StandIn::Excerpt | StandIn::Summary => allowance,
            StandIn::BatchSummary if ends_batch => BATCH_ALLOWANCES * allowance,
            StandIn::BatchSummary | StandIn::Stub => 0,
        }
    };
    let slot = forms::floor(inputs.counter, row) + spare;
    (slot < row.tokens || is_result).then(|| slot.min(row.tokens - 1))
}
