//! Drawing up the receipt, or the error, for an assembled context.

use std::ops::Range;
use std::sync::Arc;

use ctxmem_message::Message;

use crate::draft::Draft;
use crate::frame::FrameKind;
use crate::history::History;
use crate::memories::MemoryBlock;
use crate::receipt::{Fate, Parts, Receipt, Repair, Stretch, Thinking};
use crate::{Error, View, shorten};

/// A message in its place in the context, before any frame is put in front of it.
pub(crate) struct Placed {
    /// `None` for a result that was made up.
    pub index: Option<usize>,
    pub message: Message,
    pub tokens: usize,
    pub fate: Fate,
}

pub(crate) fn receipt(
    view: &View,
    draft: Draft,
    placed: &[Placed],
    front: &[(FrameKind, String)],
    memories: MemoryBlock,
    tokens: usize,
) -> Receipt {
    let history = view.history;
    let tokenizer = history.counter.tokenizer();
    let parts = parts(view, &draft, placed, front, &memories, tokens);
    let messages = stretches(history, &draft, placed);
    let notes = Arc::unwrap_or_clone(draft.notes);
    Receipt {
        strategy: view.settings.strategy.name().to_owned(),
        tokenizer: tokenizer.name().to_owned(),
        estimated: tokenizer.margin().is_some(),
        margin: tokenizer.margin(),
        budget: view.settings.budget,
        tokens,
        original_tokens: view.overheads.priming
            + view.overheads.tools
            + history.given_in(0..history.len()),
        parts,
        compactions: draft.compactions,
        stable_messages: 0,
        messages,
        facts: notes.kept_facts,
        overflow: notes.overflow,
        memories: memories.memories,
        memories_left_out: memories.memories_left_out,
        past_quotes: memories.past_quotes,
        quotes: draft.recalled.quotes,
        summaries: notes
            .summaries
            .into_iter()
            .chain(draft.stand_in_summaries)
            .collect(),
        repairs: repairs(history, placed),
        thinking: Thinking::default(),
    }
}

fn parts(
    view: &View,
    draft: &Draft,
    placed: &[Placed],
    front: &[(FrameKind, String)],
    memories: &MemoryBlock,
    tokens: usize,
) -> Parts {
    let count = |text: &str| view.history.counter.text(text);
    let frames = |kind| {
        front
            .iter()
            .filter(|(of, _)| *of == kind)
            .map(|(_, frame)| count(frame))
            .sum()
    };
    let mut parts = Parts {
        tools: view.overheads.tools,
        state: frames(FrameKind::State),
        pinned: frames(FrameKind::Pinned),
        facts: count(&draft.notes.facts),
        summary: count(&draft.notes.summary),
        index: count(&draft.notes.index),
        memories: memories.tokens,
        recall: draft.recalled.frame.as_deref().map_or(0, count),
        ..Parts::default()
    };
    for placed in placed {
        *match placed.index {
            _ if placed.message.role().is_instruction() => &mut parts.system,
            Some(index) if index + 1 == view.history.len() => &mut parts.newest,
            _ => &mut parts.recent,
        } += placed.tokens;
    }
    parts.framing = tokens.saturating_sub(parts.named().map(|(_, tokens)| tokens).sum());
    parts
}

/// The fate of every message. Its cost does not grow with the number of those left out.
fn stretches(history: &History, draft: &Draft, placed: &[Placed]) -> Vec<Stretch> {
    let mut present: Vec<(usize, Fate, usize)> = placed
        .iter()
        .filter_map(|p| Some((p.index?, p.fate, p.tokens)))
        .collect();
    present.extend(
        history
            .staying
            .iter()
            .map(|&index| (index, Fate::Pinned, 0)),
    );
    // The message that held an earlier fit's notes has lost them, or had them rewritten.
    let carried = &history.carried;
    if !draft.untouched && !carried.notes.is_empty() {
        let holder = present
            .iter_mut()
            .find(|(index, fate, _)| (*index, *fate) == (carried.message, Fate::Kept));
        holder
            .into_iter()
            .for_each(|(_, fate, _)| *fate = Fate::Shortened);
    }
    present.sort_by_key(|(index, ..)| *index);
    present.dedup_by_key(|(index, ..)| *index);
    let summaries = draft
        .notes
        .summaries
        .iter()
        .filter(|summary| summary.points().next().is_some());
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
    for (index, fate, tokens) in present {
        // After a fresh start, the summaries begin in the middle of what is gone.
        let covered = summarised
            .iter()
            .find(|covered| covered.start < index && covered.end > next);
        let from = covered.map_or(index, |covered| covered.start.max(next));
        add(next..from, Fate::LeftOut, 0);
        add(from..index, Fate::Summarised, 0);
        add(index..index + 1, fate, tokens);
        next = index + 1;
    }
    add(next..history.len(), Fate::LeftOut, 0);
    let stretch = |(range, fate, tokens): (Range<usize>, Fate, usize)| Stretch {
        handle: history.handle(range.clone()),
        fate,
        why: fate.why(),
        original_tokens: history.given_in(range),
        tokens,
    };
    runs.into_iter().map(stretch).collect()
}

fn repairs(history: &History, placed: &[Placed]) -> Vec<Repair> {
    let len = history.len();
    let repair = |index, how| Repair {
        handle: history.handle_of(index),
        how,
    };
    // A conversation that opens with results has a group with no message in the context.
    let leading = Some(0).filter(|_| history[0].is_orphan());
    let openers = placed
        .iter()
        .filter_map(|placed| placed.index)
        .filter(|&index| history[index].opener == index);
    let mut repairs = Vec::new();
    for opener in leading.into_iter().chain(openers) {
        if history.made_up_results(opener, len).next().is_some() {
            repairs.push(repair(
                opener,
                "a tool call had no result; a placeholder says so",
            ));
        }
        let orphans = history
            .group(opener)
            .filter(|&index| history[index].is_orphan());
        repairs.extend(
            orphans.map(|index| repair(index, "a tool result had no call; it is left out")),
        );
    }
    repairs
}

/// Blames what must stay if that alone is too much, and the strategy otherwise.
pub(crate) fn over_budget(view: &View, tokens: usize) -> Error {
    let history = view.history;
    let (len, newest, budget) = (history.len(), history.newest_group(), view.settings.budget);
    let least = |index: usize| match &history[index] {
        row if history.is_newest_request(index) || row.always_stays() || row.is_orphan() => {
            history.cost(index, len)
        }
        _ => shorten::floor(history, index) + history.surcharge(index, len),
    };
    let newest_tokens: usize = history.anchored(newest..len).map(least).sum();
    let needed = view.fixed(len) + newest_tokens;
    if needed <= budget {
        return Error::OverBudget {
            strategy: view.settings.strategy.name().to_owned(),
            budget,
            needed: tokens,
        };
    }

    let staying = |is_instruction: bool| -> usize {
        let rows = history.staying.iter().map(|&index| &history[index]);
        rows.filter(|row| row.is_instruction() == is_instruction)
            .map(|row| row.tokens)
            .sum()
    };
    let parts = [
        ("the system prompt", staying(true)),
        ("the tool definitions", view.overheads.tools),
        (
            "the working state",
            view.overheads
                .state
                .as_ref()
                .map_or(0, |(_, tokens)| *tokens),
        ),
        ("the pinned messages", staying(false)),
        (
            if newest < len && history.is_newest_request(newest) {
                "the newest message"
            } else {
                "the newest turn at its shortest"
            },
            newest_tokens,
        ),
    ];
    let parts = parts.into_iter().filter(|(_, tokens)| *tokens > 0);
    let parts: Vec<String> = parts
        .map(|(name, tokens)| format!("{name} ({tokens})"))
        .collect();
    Error::BudgetTooSmall {
        budget,
        needed,
        what: format!("{} and framing", parts.join(", ")),
    }
}
