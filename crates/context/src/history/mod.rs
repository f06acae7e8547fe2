//! The append-only log that strategies read, with what is known about each message.

mod carried;
mod intake;
mod partial;
mod row;

use std::ops::{Index, Range};

use ctxmem_budget::Counter;
use ctxmem_message::{Message, Role, ToolCall};

use self::carried::Carried;
pub(crate) use self::partial::Extract;
use self::partial::Older;
use self::row::Trace;
pub(crate) use self::row::{Row, Totals};
use crate::{Handle, frame};

const NO_RESULT: &str = "[no result was recorded for this call]";

pub(crate) struct History {
    pub counter: Counter,
    /// The messages from `base` on, as they were given.
    pub originals: Vec<Message>,
    pub carried: Carried,
    /// Instructions and pinned messages, in order.
    pub staying: Vec<usize>,
    base: usize,
    /// The rows from `base` on.
    rows: Vec<Row>,
    older: Older,
}

impl Index<usize> for History {
    type Output = Row;

    fn index(&self, index: usize) -> &Row {
        match index.checked_sub(self.base) {
            Some(place) => &self.rows[place],
            None => self.older.row(index),
        }
    }
}

impl History {
    pub(crate) fn new(counter: Counter) -> Self {
        Self {
            counter,
            originals: Vec::new(),
            carried: Carried::default(),
            staying: Vec::new(),
            base: 0,
            rows: Vec::new(),
            older: Older::default(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.base + self.rows.len()
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        let rows = self.rows.iter().chain(self.older.rows());
        rows.map(Row::heap_bytes).sum()
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        while self.len() > len
            && let Some(row) = self.rows.pop()
        {
            if let (Some(call), Some(opener)) = (row.answers, self.row_mut(row.opener)) {
                opener
                    .unanswered
                    .insert(row::call_key(&opener.message, call));
            }
        }
        self.originals.truncate(self.rows.len());
        if self.base > 0 && self.rows.is_empty() {
            self.base = len;
            self.give_up();
        }
        self.staying.retain(|&index| index < len);
        if self.carried.message >= len {
            self.carried = Carried::default();
        }
    }

    fn row_mut(&mut self, index: usize) -> Option<&mut Row> {
        self.rows.get_mut(index.checked_sub(self.base)?)
    }

    fn known_trace(&self, index: usize) -> Option<Trace> {
        match index.checked_sub(self.base) {
            Some(place) => self.rows.get(place).map(Row::trace),
            None => self.older.trace(index),
        }
    }

    fn trace(&self, index: usize) -> Trace {
        self.known_trace(index).unwrap_or_else(|| {
            self.give_up();
            Trace::default()
        })
    }

    pub(crate) fn fingerprint(&self, index: usize) -> u128 {
        match self.holds(index) {
            true => self[index].fingerprint,
            false => self.trace(index).fingerprint,
        }
    }

    /// The opener of a message that need not be held, if it borders on one that is.
    pub(crate) fn opener(&self, index: usize) -> usize {
        self.trace(index).opener
    }

    /// The totals over the first `len` messages.
    pub(crate) fn totals(&self, len: usize) -> Totals {
        len.checked_sub(1)
            .map_or_else(Totals::default, |last| self.trace(last).totals)
    }

    pub(crate) fn talk_in(&self, range: Range<usize>) -> usize {
        self.totals(range.end)
            .talk
            .saturating_sub(self.totals(range.start).talk)
    }

    pub(crate) fn given_in(&self, range: Range<usize>) -> usize {
        self.totals(range.end)
            .given
            .saturating_sub(self.totals(range.start).given)
    }

    /// The group of `index`: a message, and the tool results that follow it.
    pub(crate) fn group(&self, index: usize) -> Range<usize> {
        let opener = self[index].opener;
        let is_in_group = |&next: &usize| self.opener(next) == opener && !self.has_missed();
        opener..index + 1 + (index + 1..self.len()).take_while(is_in_group).count()
    }

    /// The nearest earlier group that is part of the talk.
    pub(crate) fn group_before(&self, start: usize) -> Option<usize> {
        let talk = (0..start).rfind(|&index| !self[index].is_instruction());
        talk.map(|index| self[index].opener)
    }

    /// The newest group that is part of the talk, or the end if there is only instruction.
    pub(crate) fn newest_group(&self) -> usize {
        self.group_before(self.len()).unwrap_or(self.len())
    }

    /// Whether message `index` is the user's and nothing but instructions follow. It is never cut.
    pub(crate) fn is_newest_request(&self, index: usize) -> bool {
        self[index].turn == Some(index) && self.newest_group() == index
    }

    /// The user message that has to stand before `start` for a context to begin there.
    pub(crate) fn anchor(&self, start: usize) -> Option<usize> {
        let row = (start < self.len()).then(|| &self[start])?;
        row.turn.filter(|&turn| turn < start)
    }

    /// `messages`, after their [`anchor`](Self::anchor) if they need one.
    pub(crate) fn anchored(&self, messages: Range<usize>) -> impl Iterator<Item = usize> + use<> {
        self.anchor(messages.start).into_iter().chain(messages)
    }

    /// What message `index` adds to a context that ends before `end`, beyond the fixed part.
    pub(crate) fn cost(&self, index: usize, end: usize) -> usize {
        let row = &self[index];
        let own = if row.always_stays() || row.is_orphan() {
            0
        } else {
            row.tokens
        };
        own + self.surcharge(index, end)
    }

    /// The part of a message's cost that shortening cannot reach: thinking and made-up results.
    pub(crate) fn surcharge(&self, index: usize, end: usize) -> usize {
        let thinking = if self.is_in_open_thought(index, end) {
            self[index].thinking
        } else {
            0
        };
        thinking + self.made_up_cost(index, end)
    }

    /// Whether message `index` belongs to the tool loop or reply that is still going on at `end`.
    pub(crate) fn is_in_open_thought(&self, index: usize, end: usize) -> bool {
        self[index].thought == self[end - 1].thought
    }

    pub(crate) fn made_up_cost(&self, index: usize, end: usize) -> usize {
        let made_up = self.made_up_results(index, end);
        made_up
            .map(|result| self.counter.message(&result).total())
            .sum()
    }

    /// Results for the calls that never got one. Calls at the very end are still pending.
    pub(crate) fn made_up_results(
        &self,
        index: usize,
        end: usize,
    ) -> impl Iterator<Item = Message> {
        let row = &self[index];
        let mut missing = Vec::new();
        if self[end - 1].opener != index {
            missing.extend(row.unanswered.iter().map(|(_, call)| *call));
            missing.sort_unstable();
        }
        missing
            .into_iter()
            .map(|call| row.message.result_for(call, NO_RESULT))
    }

    pub(crate) fn call_answered_by(&self, index: usize) -> Option<&ToolCall> {
        let row = &self[index];
        self[row.opener].message.tool_calls().get(row.answers?)
    }

    /// Who a quote from this message is attributed to.
    pub(crate) fn speaker(&self, index: usize) -> String {
        let message = &self[index].message;
        match (message.role(), self.call_answered_by(index)) {
            (Role::Tool, Some(call)) => format!("tool {}", frame::name(call.name())),
            _ => frame::speaker(message),
        }
    }

    pub(crate) fn handle(&self, range: Range<usize>) -> Handle {
        let (first, last) = (
            self.fingerprint(range.start),
            self.fingerprint(range.end - 1),
        );
        Handle::new(range, first, last)
    }

    pub(crate) fn handle_of(&self, index: usize) -> Handle {
        self.handle(index..index + 1)
    }
}
