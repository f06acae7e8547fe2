//! The summaries of a compaction: the start rolled into conclusions, the middle as points.

use std::sync::Arc;

use super::Recipe;
use super::cut_points::{Block, Plan};
use crate::View;
use crate::frame::Heading;
use crate::need::Stop;
use crate::summary::{Depth, Order, Summary};

/// A tier smaller than this could hold no more than a fragment.
pub(super) const LEAST_TIER: usize = 24;
const TOKENS_PER_MIDDLE_BLOCK: usize = 400;
const MOST_MIDDLE_BLOCKS: usize = 4;

/// Summaries that together cover everything before the cut, oldest first.
pub(super) fn summaries(
    view: &mut View,
    plan: &Plan,
    recipe: Recipe,
) -> Result<Vec<Arc<Summary>>, Stop> {
    let carried = Summary::carried(view.history);
    let blocks = &plan.blocks[..];
    let Some(last) = blocks.last().filter(|_| plan.slots.summary > 0) else {
        return Ok(carried.into_iter().collect());
    };
    if recipe == Recipe::Summary {
        let rolled = roll(view, plan, blocks, carried, Depth::Points, |block| {
            block.slot
        })?;
        return Ok(rolled.into_iter().collect());
    }
    let first_middle = blocks.len().saturating_sub(middle_blocks(last));
    let early_slot = |block: &Block| (block.slot / 3).max(block.slot.min(2 * LEAST_TIER));
    let early = roll(
        view,
        plan,
        &blocks[..first_middle],
        carried,
        Depth::Conclusions,
        early_slot,
    )?;
    let mut summaries: Vec<_> = early.into_iter().collect();
    for (place, block) in blocks.iter().enumerate().skip(first_middle) {
        // The first blocks have the whole slot to themselves.
        let sharing = middle_blocks(block);
        let slot = if place < sharing {
            block.slot / (place + 1)
        } else {
            block.slot * 2 / 3 / sharing
        };
        summaries.push(view.summarise(order(plan, place, slot, Depth::Points), None)?);
    }
    Ok(summaries)
}

fn middle_blocks(block: &Block) -> usize {
    (block.slot / TOKENS_PER_MIDDLE_BLOCK).clamp(1, MOST_MIDDLE_BLOCKS)
}

fn order(plan: &Plan, place: usize, max_tokens: usize, depth: Depth) -> Order {
    let blocks = &plan.blocks;
    let start = place
        .checked_sub(1)
        .map_or(plan.blocks_start, |before| blocks[before].end);
    let Block { end, asked, .. } = blocks[place];
    Order {
        messages: start..end,
        max_tokens,
        depth,
        asked,
    }
}

/// Folds the first `blocks` of the plan into one summary, each with the summary of those before it.
fn roll(
    view: &mut View,
    plan: &Plan,
    blocks: &[Block],
    mut so_far: Option<Arc<Summary>>,
    depth: Depth,
    slot: impl Fn(&Block) -> usize,
) -> Result<Option<Arc<Summary>>, Stop> {
    let order = |place: usize| order(plan, place, slot(&blocks[place]), depth);
    let mut next = 0;
    if let Some((covered, summary)) = &view.memo.progress.rolled
        && let Some(done) = blocks.iter().rposition(|block| block.end == *covered)
    {
        (so_far, next) = (Some(summary.clone()), done + 1);
    }
    for place in next..blocks.len() {
        // One block behind, so that a fit with another newest message can resume here too.
        if let Some(summary) = so_far.as_ref().filter(|_| place > 0) {
            view.memo.progress.rolled = Some((blocks[place - 1].end, summary.clone()));
        }
        so_far = Some(view.summarise(order(place), so_far)?);
    }
    Ok(so_far)
}

/// The summary section within `slot`, without the points that `is_unwanted`, and the summaries as
/// far as it shows them.
pub(super) fn section(
    view: &View,
    summaries: &[Arc<Summary>],
    slot: usize,
    is_unwanted: impl Fn(&str) -> bool,
) -> (String, Vec<Arc<Summary>>) {
    let counter = &view.history.counter;
    // Each summary gives up its weakest points first, and all at the same pace.
    let mut ranked: Vec<(f32, usize, &str)> = Vec::new();
    for summary in summaries {
        let points = summary
            .points
            .iter()
            .filter(|point| !is_unwanted(&point.text));
        for point in points {
            let rank = point.rank as f32 / summary.points.len() as f32;
            ranked.push((rank, ranked.len(), &point.text));
        }
    }
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)));
    let mut room = slot.saturating_sub(counter.text(Heading::Summary.line()) + 1);
    let mut seen = rustc_hash::FxHashSet::default();
    ranked.retain(|(_, _, text)| {
        let left = room.checked_sub(crate::summary::line_cost(counter, text));
        left.filter(|_| seen.insert(*text))
            .inspect(|left| room = *left)
            .is_some()
    });
    ranked.sort_by_key(|(_, place, _)| *place);
    let lines: Vec<&str> = ranked.into_iter().map(|(_, _, text)| text).collect();
    let shown = summaries
        .iter()
        .map(|summary| Arc::new(summary.narrowed_to(counter, &lines)));
    // One that was rejected or corrected stays on the receipt, which is where that is told.
    let is_listed = |summary: &Arc<Summary>| {
        !summary.points.is_empty()
            || summary.degraded.is_some()
            || !summary.introduced_errors.is_empty()
    };
    (
        Heading::Summary.over(&lines),
        shown.filter(is_listed).collect(),
    )
}
