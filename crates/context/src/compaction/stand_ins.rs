//! What stands in for the tool calls and results of old rounds.

use std::sync::Arc;

use ctxmem_message::{Message, Role};

use super::cut_points::Plan;
use crate::need::Stop;
use crate::shelf_life::Action;
use crate::summary::{Depth, Order, Summary};
use crate::{StandIn, View, shorten};

/// Tokens for one excerpt or summary: this part of the budget, within these bounds.
fn allowance(view: &View) -> usize {
    (view.settings.budget / 200).clamp(40, 200)
}

fn stand_in(view: &View, index: usize) -> StandIn {
    match view.history[index].action {
        Action::Summarise => StandIn::Summary,
        Action::Drop | Action::Isolate => StandIn::Stub,
        Action::Keep | Action::PutAside => view.settings.stand_in,
    }
}

/// A result that is worth putting aside: it is larger than what would stand in for it.
pub(super) fn is_bulky_result(view: &View, index: usize) -> bool {
    let row = &view.history[index];
    let least = if stand_in(view, index) == StandIn::Stub {
        0
    } else {
        allowance(view)
    };
    row.answers.is_some()
        && !row.always_stays()
        && (row.tokens > 8 * allowance(view) || !shorten::is_shortened(view.history, index))
        && row.tokens > least
        && row.tokens > shorten::floor(view.history, index) + least
}

/// The fixed size of the stand-in for message `index`, if it gets one.
pub(super) fn slot(view: &View, plan: &Plan, index: usize) -> Option<usize> {
    let row = &view.history[index];
    let allowance = allowance(view);
    let spare = if row.message.role() != Role::Tool {
        let has_calls = !row.message.tool_calls().is_empty();
        (has_calls && !row.always_stays() && row.tokens > 3 * allowance).then_some(3 * allowance)?
    } else if !is_bulky_result(view, index) {
        return None;
    } else {
        match stand_in(view, index) {
            StandIn::Excerpt | StandIn::Summary => allowance,
            StandIn::BatchSummary if batch_ending_at(plan, index).is_some() => 4 * allowance,
            StandIn::BatchSummary | StandIn::Stub => 0,
        }
    };
    let slot = shorten::floor(view.history, index) + spare;
    let replaces = row.message.role() == Role::Tool;
    (slot < row.tokens || replaces).then(|| slot.min(row.tokens - 1))
}

fn batch_ending_at(plan: &Plan, index: usize) -> Option<std::ops::Range<usize>> {
    plan.batches
        .iter()
        .find(|batch| batch.end == index + 1)
        .cloned()
}

/// The stand-in for message `index` within `cap`, with the summary that it holds, if any.
pub(super) fn write(
    view: &mut View,
    plan: &Plan,
    index: usize,
    cap: usize,
) -> Result<(Option<Message>, Option<Arc<Summary>>), Stop> {
    let history = view.history;
    let is_masked_result = index < plan.masked && is_bulky_result(view, index);
    let summarised = match stand_in(view, index) {
        StandIn::Summary if is_masked_result => Some((index..index + 1, allowance(view))),
        StandIn::BatchSummary if is_masked_result => {
            batch_ending_at(plan, index).map(|batch| (batch, 4 * allowance(view)))
        }
        _ => None,
    };
    let Some((messages, max_tokens)) = summarised else {
        return Ok((shorten::to_fit(history, index, cap), None));
    };
    let order = Order {
        messages,
        max_tokens,
        depth: Depth::ToolOutput,
        asked: history[index].turn,
    };
    let summary = view.summarise(order, None)?;
    let points: Vec<&str> = summary.points().collect();
    Ok((
        shorten::replaced(history, index, cap, &points),
        Some(summary),
    ))
}
