//! All that one fit reads, and what messages cost in it.

use std::collections::{BTreeMap, BTreeSet};

use ctxmem_budget::Counter;
use ctxmem_message::Message;
use ctxmem_message::frame::{FrameKind, SEPARATOR};

use crate::history::log::{History, Loaded};
use crate::shorten::forms;
use crate::types::frame::JOIN;
use crate::types::options::{Options, Summaries};
use crate::types::past::Past;
use crate::types::row::Row;

const NO_RESULT: &str = "[no result was recorded for this call]";

/// Costs that do not depend on the messages.
pub(crate) struct Overheads {
    /// The tool definitions, and the tokens that start the reply.
    pub request: usize,
    pub tools: usize,
    pub state_frame: Option<String>,
    pub state: usize,
    /// A user message with nothing in it, for frames that have no other to join.
    pub own_message: usize,
    pub notes_frame: usize,
    /// Joining a frame to the message after it.
    pub join: usize,
}

impl Overheads {
    pub(crate) fn new(options: &Options) -> Self {
        let counter = &options.counter;
        let (tools, join) = (
            counter.tools(&options.tools),
            counter.text(SEPARATOR) + JOIN,
        );
        let framed = |frame: &str| counter.text(frame) + join;
        let state = options.state.as_deref();
        let state_frame = state.map(|state| FrameKind::State.wrap(state));
        Self {
            request: counter.reply_priming() + tools,
            tools,
            state: state_frame.as_deref().map_or(0, framed),
            state_frame,
            own_message: counter.message(&Message::user("")).total(),
            notes_frame: framed(&FrameKind::Notes.wrap("")),
            join,
        }
    }
}

/// What one fit reads. Nothing in it changes during the fit.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub history: &'a History,
    pub counter: &'a Counter,
    pub options: &'a Options,
    pub overheads: &'a Overheads,
    pub past: &'a Past,
    /// The strategy's name, for the receipt.
    pub strategy: &'a str,
    /// The message that the context ends with. A replay of the cuts sets it to an earlier one.
    pub last: &'a Row,
    /// The history's newest group that is not an instruction, or its end if there is none.
    pub newest_group: usize,
    /// Code answers every need, whatever the options ask for.
    pub offline: bool,
}

impl<'a> Inputs<'a> {
    /// The number of messages up to and including the last.
    pub(crate) fn end(&self) -> usize {
        self.last.index + 1
    }

    /// The user message that opened the last turn.
    pub(crate) fn request(&self) -> Loaded<Option<&'a Row>> {
        let history = self.history;
        self.last.turn.map(|turn| history.row(turn)).transpose()
    }

    /// Whether the message is the user's and nothing but instructions follow. It is never cut.
    pub(crate) fn is_newest_request(&self, row: &Row) -> bool {
        row.opens_turn() && row.index == self.newest_group
    }

    /// The first message of the current phase.
    pub(crate) fn fresh_start(&self) -> usize {
        let start = self.options.fresh_start.min(self.newest_group);
        if start == self.history.len() {
            return 0;
        }
        self.history.row(start).map_or(start, |row| row.opener)
    }

    /// Whether code, and not a model, would write a summary.
    pub(crate) fn summarises_by_code(&self) -> bool {
        self.offline || self.options.summaries == Summaries::Extractive
    }

    /// Whether the caller has to search. A resumed fitter has no keyword index of its own.
    pub(crate) fn searches_outside(&self) -> bool {
        self.options.outside_search && !self.offline || self.history.base() > 0
    }

    /// Whether tool rounds may follow the newest request.
    pub(crate) fn has_tools(&self) -> bool {
        !self.options.tools.is_empty() || self.last.totals.tool_use > 0
    }

    /// What every context has to hold: instructions, tools, the working state and pins.
    pub(crate) fn fixed(&self) -> usize {
        let (history, overheads) = (self.history, self.overheads);
        let mut frames = overheads.state;
        if history.carried.message < self.end() {
            frames += history.carried.frame_tokens;
        }
        let is_pin = |row: &Row| row.index < self.end() && row.pin.is_some();
        if frames > 0 || history.staying().any(is_pin) {
            frames += overheads.own_message + JOIN;
        }
        overheads.request + frames + self.last.totals.fixed
    }

    /// The tokens that a draft may spend.
    pub(crate) fn room(&self) -> usize {
        let held_back = self.fixed() + self.options.memory_room;
        self.options.budget.saturating_sub(held_back)
    }

    /// What a message adds to the context, beyond the [`fixed`](Self::fixed) part.
    pub(crate) fn cost(&self, row: &Row) -> usize {
        if row.always_stays() || row.is_orphan() {
            return self.surcharge(row);
        }
        row.tokens + self.surcharge(row)
    }

    pub(crate) fn total<'r>(&self, rows: impl IntoIterator<Item = &'r Row>) -> usize {
        rows.into_iter().map(|row| self.cost(row)).sum()
    }

    /// The part of a message's cost that shortening cannot reach: thinking and made-up results.
    pub(crate) fn surcharge(&self, row: &Row) -> usize {
        let is_open = row.thought == self.last.thought;
        let reserve = if row.always_stays() {
            0
        } else {
            row.repair_reserve()
        };
        reserve + self.made_up_cost(row) + if is_open { row.thinking } else { 0 }
    }

    /// Results for the calls that never got one. Calls at the very end are still pending.
    pub(crate) fn made_up_results(&self, opener: &Row) -> Vec<Message> {
        let is_opener = opener.opener == opener.index;
        if opener.unanswered.is_empty() || !is_opener || opener.index == self.last.opener {
            return Vec::new();
        }
        let calls = BTreeSet::from_iter(opener.unanswered.iter().map(|(_, call)| *call));
        let result = |call| opener.message.result_for(call, NO_RESULT);
        let needs_result = |call: &usize| opener.message.tool_calls()[*call].needs_result();
        calls.into_iter().filter(needs_result).map(result).collect()
    }

    pub(crate) fn made_up_cost(&self, opener: &Row) -> usize {
        let cost = |result: &Message| self.counter.message(result).total();
        self.made_up_results(opener).iter().map(cost).sum()
    }

    /// Caps under which `rows` fit in `room`, with their surcharges.
    pub(crate) fn caps(&self, rows: &[&Row], room: usize) -> BTreeMap<usize, usize> {
        let surcharges = rows.iter().map(|row| self.surcharge(row)).sum();
        forms::caps(self.counter, rows, room.saturating_sub(surcharges))
    }

    /// What a message adds to a context in which nothing has been left out.
    pub(crate) fn untouched_cost(&self, row: &Row) -> usize {
        let mut cost = row.framed.as_ref().map_or(0, |(_, tokens)| *tokens);
        if !row.is_orphan() {
            cost += row.tokens + row.thinking;
        }
        cost + self.made_up_cost(row)
    }

    /// What such a context holds or reserves beside its messages.
    pub(crate) fn untouched_base(&self) -> usize {
        let mut cost = self.overheads.request + self.options.memory_room;
        if self.overheads.state_frame.is_some() {
            cost += self.overheads.state + self.overheads.own_message;
        }
        cost
    }
}
