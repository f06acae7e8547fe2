//! Drawing up the receipt, or the error, for an assembled context.

use std::collections::BTreeMap;
use std::ops::Range;

use ctxmem_message::frame::FrameKind;

use super::layout::{Framed, Layout};
use super::reasons;
use crate::history::log::Loaded;
use crate::inputs::Inputs;
use crate::memories::MemoryBlock;
use crate::shorten::forms;
use crate::types::draft::Draft;
use crate::types::error::Error;
use crate::types::receipt::{Fate, Parts, Quote, Receipt, Repair, Stretch};
use crate::types::row::Row;

pub(super) fn receipt(layout: &Layout, framed: &Framed, memories: MemoryBlock) -> Loaded<Receipt> {
    let (inputs, draft, notes) = (layout.inputs, layout.draft, &layout.draft.notes);
    let tokenizer = inputs.counter.tokenizer();
    Ok(Receipt {
        strategy: inputs.strategy.to_owned(),
        tokenizer: tokenizer.name().to_owned(),
        estimated: tokenizer.margin().is_some(),
        margin: tokenizer.margin(),
        budget: inputs.options.budget,
        tokens: framed.tokens,
        original_tokens: inputs.overheads.request + inputs.last.totals.given,
        parts: parts(layout, memories.tokens, framed.tokens),
        compactions: draft.compactions,
        stable_messages: framed.stable,
        messages: stretches(layout)?,
        facts: notes.kept_facts.clone(),
        overflow: notes.overflow.clone(),
        memories: memories.memories,
        memories_left_out: memories.memories_left_out,
        past_quotes: memories.past_quotes,
        quotes: quotes(draft),
        summaries: [&notes.summaries[..], &draft.stand_in_summaries].concat(),
        repairs: repairs(layout)?,
        thinking: layout.thinking,
        search: None,
    })
}

fn quotes(draft: &Draft) -> Vec<Quote> {
    let earlier = draft.finished.values().flat_map(|kept| &kept.quotes);
    let earlier = earlier.map(|quote| Quote {
        why: "recalled in an earlier turn, and kept for the prompt cache".into(),
        ..quote.clone()
    });
    let newest = draft.recalled.quotes.iter().cloned();
    newest.chain(earlier).collect()
}

fn parts(layout: &Layout, memories: usize, tokens: usize) -> Parts {
    let (inputs, draft) = (layout.inputs, layout.draft);
    let count = |text: &str| inputs.counter.text(text);
    let frames = |kind| {
        let frames = layout.front.iter().filter(|(of, _)| *of == kind);
        frames.map(|(_, frame)| count(frame)).sum()
    };
    let recalled = draft.finished.values().chain([&draft.recalled]);
    let recalled = recalled.filter_map(|recalled| recalled.frame.as_deref());
    let mut parts = Parts {
        tools: inputs.overheads.tools,
        state: frames(FrameKind::State),
        pinned: frames(FrameKind::Pinned),
        facts: count(&draft.notes.facts),
        summary: count(&draft.notes.summary),
        index: count(&draft.notes.index),
        memories,
        recall: recalled.map(count).sum(),
        ..Parts::default()
    };
    for placed in &layout.placed {
        if placed.is_instruction() {
            parts.system += placed.tokens;
        } else if placed.index() == Some(inputs.last.index) {
            parts.newest += placed.tokens;
        } else {
            parts.recent += placed.tokens;
        }
    }
    parts.framing = tokens.saturating_sub(parts.named().map(|(_, tokens)| tokens).sum());
    parts
}

/// The fate of every message. Its cost does not grow with the number of those left out.
fn stretches(layout: &Layout) -> Loaded<Vec<Stretch>> {
    let (history, draft) = (layout.inputs.history, layout.draft);
    let pins = history
        .staying()
        .filter(|row| row.pin.is_some() && row.always_stays());
    let mut present = BTreeMap::from_iter(pins.map(|row| (row.index, (Fate::Pinned, 0))));
    let placed = layout.placed.iter();
    present.extend(placed.filter_map(|p| Some((p.index()?, (p.fate, p.tokens)))));
    // The message that held an earlier fit's notes has lost them, or had them rewritten.
    if !draft.untouched
        && !history.carried.notes.is_empty()
        && let Some((fate @ Fate::Kept, _)) = present.get_mut(&history.carried.message)
    {
        *fate = Fate::Shortened;
    }
    let summaries = draft.notes.summaries.iter();
    let summaries = summaries.filter(|summary| !summary.points.is_empty());
    let summarised: Vec<Range<usize>> = summaries.map(|summary| summary.source.range()).collect();

    let mut runs: Vec<(Range<usize>, Fate, usize)> = Vec::new();
    let mut add = |range: Range<usize>, fate, tokens| match runs.last_mut() {
        _ if range.is_empty() => {}
        Some((open, open_fate, sum)) if *open_fate == fate => {
            (open.end, *sum) = (range.end, *sum + tokens)
        }
        _ => runs.push((range, fate, tokens)),
    };
    let mut next = 0;
    for (index, (fate, tokens)) in present {
        // After a fresh start, the summaries begin in the middle of what is gone.
        let covered = summarised.iter().find(|s| s.start < index && s.end > next);
        let from = covered.map_or(index, |covered| covered.start.max(next));
        add(next..from, Fate::LeftOut, 0);
        add(from..index, Fate::Summarised, 0);
        add(index..index + 1, fate, tokens);
        next = index + 1;
    }
    add(next..history.len(), Fate::LeftOut, 0);
    let stretch = |(range, fate, tokens): (Range<usize>, Fate, usize)| {
        Ok(Stretch {
            original_tokens: history.totals(range.end)?.given - history.totals(range.start)?.given,
            why: reasons::why(fate, &range, draft, layout.inputs.fresh_start()),
            handle: history.handle(range)?,
            fate,
            tokens,
        })
    };
    runs.into_iter().map(stretch).collect()
}

fn repairs(layout: &Layout) -> Loaded<Vec<Repair>> {
    let history = layout.inputs.history;
    // A conversation that opens with results has a group with no message in the context.
    let leading = Some(history.row(0)?).filter(|row| row.is_orphan());
    let placed = layout.placed.iter().filter_map(|placed| placed.row);
    let openers = placed.filter(|row| row.opener == row.index);
    let mut repairs = Vec::new();
    for opener in leading.into_iter().chain(openers) {
        if !layout.inputs.made_up_results(opener).is_empty() {
            let (handle, how) = (
                opener.handle(),
                "a tool call had no result; a placeholder says so",
            );
            repairs.push(Repair { handle, how });
        }
        for row in history.rows(history.group(opener.index)?)? {
            if row.is_orphan() {
                let (handle, how) = (row.handle(), "a tool result had no call; it is left out");
                repairs.push(Repair { handle, how });
            }
        }
    }
    Ok(repairs)
}

/// Blames what must stay if that alone is too much, and the strategy otherwise.
pub(super) fn over_budget(inputs: &Inputs, tokens: usize) -> Loaded<Error> {
    let (history, budget) = (inputs.history, inputs.options.budget);
    let newest = history.anchored(inputs.newest_group..inputs.end())?;
    let least = |row: &&Row| {
        if inputs.is_newest_request(row) || row.always_stays() || row.is_orphan() {
            inputs.cost(row)
        } else {
            forms::floor(inputs.counter, row) + inputs.surcharge(row)
        }
    };
    let newest_tokens: usize = newest.iter().map(least).sum();
    let needed = inputs.fixed() + newest_tokens;
    if needed <= budget {
        return Ok(Error::OverBudget {
            strategy: inputs.strategy.to_owned(),
            budget,
            needed: tokens,
        });
    }

    let staying = |is_instruction: bool| -> usize {
        let rows = history.staying();
        let rows = rows.filter(|row| row.is_instruction() == is_instruction);
        rows.map(|row| row.tokens).sum()
    };
    let newest = if newest.iter().any(|row| inputs.is_newest_request(row)) {
        "the newest message"
    } else {
        "the newest turn at its shortest"
    };
    let parts = [
        ("the system prompt", staying(true)),
        ("the tool definitions", inputs.overheads.tools),
        ("the working state", inputs.overheads.state),
        ("the pinned messages", staying(false)),
        (newest, newest_tokens),
    ];
    let parts = parts.into_iter().filter(|(_, tokens)| *tokens > 0);
    let parts = Vec::from_iter(parts.map(|(name, tokens)| format!("{name} ({tokens})")));
    Ok(Error::BudgetTooSmall {
        budget,
        needed,
        what: format!("{} and framing", parts.join(", ")),
    })
}
