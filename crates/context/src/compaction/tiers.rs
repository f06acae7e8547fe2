//! The summaries of a compaction: the start rolled into conclusions, the middle as points.

use std::sync::Arc;

use ctxmem_budget::Counter;
use rustc_hash::FxHashSet;

use super::cut_points::{Block, Plan};
use super::recipe::Tiers;
use super::slots::MIN_TIER;
use crate::cache::Cache;
use crate::inputs::Inputs;
use crate::need::Stop;
use crate::types::frame::{Heading, line_cost};
use crate::types::summary::{Depth, Point, Rolled, Summary, SummarySpec, points_cost};

/// The middle gets a block for each this many tokens of the slot, so that none is a mere fragment.
const TOKENS_PER_MIDDLE_BLOCK: usize = 400;
const MAX_MIDDLE_BLOCKS: usize = 4;

/// Summaries that together cover everything before the cut, oldest first. `rolled` is where the
/// rolling summary had got to, and is moved on.
pub(super) fn summaries(
    inputs: &Inputs,
    cache: &mut Cache,
    rolled: &mut Option<Rolled>,
    plan: &Plan,
    tiers: Tiers,
) -> Result<Vec<Arc<Summary>>, Stop> {
    let (blocks, mut so_far) = (&plan.blocks[..], carried(inputs));
    let Some(last) = blocks.last().filter(|_| plan.slots.summary > 0) else {
        return Ok(Vec::from_iter(so_far));
    };
    let (first_middle, depth) = match tiers {
        Tiers::Rolling => (blocks.len(), Depth::Points),
        _ => (
            blocks.len().saturating_sub(middle_blocks(last)),
            Depth::Conclusions,
        ),
    };
    let mut next = 0;
    if let Some(Rolled { end, summary }) = rolled
        && let Some(done) = blocks[..first_middle].iter().rposition(|b| b.end == *end)
    {
        (so_far, next) = (Some(Arc::new(summary.clone())), done + 1);
    }
    for place in next..first_middle {
        // One block behind, so that a fit with another newest message can resume here too.
        if let Some(summary) = so_far.as_ref().filter(|_| place > 0) {
            let (end, summary) = (blocks[place - 1].end, Summary::clone(summary));
            *rolled = Some(Rolled { end, summary });
        }
        let mut slot = blocks[place].slot;
        if tiers != Tiers::Rolling {
            slot = (slot / 3).max(slot.min(2 * MIN_TIER));
        }
        let spec = spec(plan, place, slot, depth);
        so_far = Some(cache.summarise(inputs, spec, so_far.as_deref())?);
    }
    let mut summaries = Vec::from_iter(so_far);
    for (place, block) in blocks.iter().enumerate().skip(first_middle) {
        // The first blocks have the whole slot to themselves.
        let sharing = middle_blocks(block);
        let slot = if place < sharing {
            block.slot / (place + 1)
        } else {
            block.slot * 2 / 3 / sharing
        };
        summaries.push(cache.summarise(inputs, spec(plan, place, slot, Depth::Points), None)?);
    }
    Ok(summaries)
}

/// The summary that an earlier fit wrote, as it stands.
fn carried(inputs: &Inputs) -> Option<Arc<Summary>> {
    let carried = &inputs.history.carried;
    let holder = inputs.history.row(carried.message).ok()?;
    let lines = carried.under(Heading::Summary).zip(0..);
    let points = Vec::from_iter(lines.map(|(text, rank)| Point::given(text.into(), rank)));
    let tokens = points_cost(inputs.counter, &points);
    (!points.is_empty()).then(|| {
        Arc::new(Summary {
            source: holder.handle(),
            source_tokens: tokens,
            tokens,
            depth: Depth::Conclusions,
            prompt: "carried over".into(),
            degraded: None,
            introduced_errors: Vec::new(),
            points,
            key: holder.totals.hash,
        })
    })
}

fn middle_blocks(block: &Block) -> usize {
    (block.slot / TOKENS_PER_MIDDLE_BLOCK).clamp(1, MAX_MIDDLE_BLOCKS)
}

fn spec(plan: &Plan, place: usize, max_tokens: usize, depth: Depth) -> SummarySpec {
    let before = plan.blocks[..place].last();
    let start = before.map_or(plan.blocks_start, |before| before.end);
    let Block { end, asked, .. } = plan.blocks[place];
    SummarySpec {
        messages: start..end,
        max_tokens,
        depth,
        asked,
    }
}

/// The summary section within `slot`, without the points that `is_unwanted`, and the summaries as
/// far as it shows them.
pub(super) fn section(
    counter: &Counter,
    summaries: &[Arc<Summary>],
    slot: usize,
    is_unwanted: impl Fn(&Point) -> bool,
) -> (String, Vec<Arc<Summary>>) {
    // Each summary gives up its weakest points first, and all at the same pace.
    let mut ranked: Vec<(f32, usize, &str)> = Vec::new();
    for summary in summaries {
        for point in summary.points.iter().filter(|point| !is_unwanted(point)) {
            let rank = point.rank as f32 / summary.points.len() as f32;
            ranked.push((rank, ranked.len(), &point.text));
        }
    }
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)));
    let mut room = slot.saturating_sub(counter.text(Heading::Summary.line()) + 1);
    let mut seen = FxHashSet::default();
    ranked.retain(|(_, _, text)| {
        let left = room.checked_sub(line_cost(counter, text));
        left.filter(|_| seen.insert(*text))
            .inspect(|left| room = *left)
            .is_some()
    });
    ranked.sort_by_key(|(_, place, _)| *place);
    let lines: Vec<&str> = ranked.into_iter().map(|(_, _, text)| text).collect();
    let mut listed = Vec::new();
    for summary in summaries {
        let shown = summary.narrowed_to(counter, &lines);
        // One that was rejected or corrected stays on the receipt, which is where that is told.
        let has_faults = shown.degraded.is_some() || !shown.introduced_errors.is_empty();
        if !shown.points.is_empty() || has_faults {
            listed.push(Arc::new(shown));
        }
    }
    (Heading::Summary.over(&lines), listed)
}
