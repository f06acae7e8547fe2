//! What a strategy can see and ask for.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use ctxmem_message::Message;
use ctxmem_recall::Hit;

use crate::cache::Cache;
use crate::compaction::progress::Progress;
use crate::history::log::{Loaded, NotLoaded};
use crate::inputs::Inputs;
use crate::need::Stop;
use crate::search::SearchRequest;
use crate::types::draft::Draft;
use crate::types::error::Error;
use crate::types::frame::{self, Heading};
use crate::types::row::Row;
use crate::types::summary::{Depth, Summary, SummarySpec};

/// A fitter's caches and working state. A strategy of your own cannot reach it.
#[derive(Default)]
pub(crate) struct Memo {
    pub cache: Cache,
    pub progress: Progress,
}

/// A strategy's view of the conversation, which it can read but not change. Messages are counted
/// from 0.
///
/// A fitter that resumed from a [`Snapshot`](crate::Snapshot) has not loaded the old messages. If a
/// strategy asks about one, it gets `None` or a cost of 0, and its draft is set aside: it is called
/// again once the whole conversation is there.
pub struct View<'a> {
    pub(super) inputs: &'a Inputs<'a>,
    pub(super) memo: &'a mut Memo,
    has_missed: Cell<bool>,
}

impl<'a> View<'a> {
    /// What `draft` makes of a view, unless it asked about a message that is not loaded.
    pub(crate) fn show(
        inputs: &'a Inputs<'a>,
        memo: &'a mut Memo,
        draft: impl FnOnce(&mut Self) -> Result<Draft, Stop>,
    ) -> Result<Draft, Stop> {
        let mut view = Self {
            inputs,
            memo,
            has_missed: Cell::new(false),
        };
        let draft = draft(&mut view);
        if view.has_missed.get() {
            return Err(NotLoaded.into());
        }
        draft
    }

    fn noting_miss<T>(&self, read: Loaded<T>) -> Option<T> {
        read.inspect_err(|_| self.has_missed.set(true)).ok()
    }

    fn row(&self, index: usize) -> Option<&Row> {
        if index >= self.message_count() {
            return None;
        }
        self.noting_miss(self.inputs.history.row(index))
    }

    /// The number of messages, which is at least 1.
    pub fn message_count(&self) -> usize {
        self.inputs.end()
    }

    /// One message.
    pub fn message(&self, index: usize) -> Option<&Message> {
        Some(&self.row(index)?.message)
    }

    /// The user message that opened the turn of message `index`.
    pub fn turn_start(&self, index: usize) -> Option<usize> {
        self.row(index)?.turn
    }

    /// The first message of the current phase. Those before it should be left out: see
    /// [`Fitter::start_afresh`](crate::Fitter::start_afresh).
    pub fn fresh_start(&self) -> usize {
        self.inputs.fresh_start()
    }

    /// The tokens that a draft may spend: the budget less the system messages, the tools, the
    /// working state, the pins and the room for memories.
    pub fn room(&self) -> usize {
        self.inputs.room()
    }

    /// What keeping `messages` spends of the room, with the rest of their tool groups and the
    /// user message that opened the first one's turn.
    pub fn cost(&self, messages: Range<usize>) -> usize {
        let messages = messages.start..messages.end.min(self.message_count());
        let kept = self.noting_miss(self.inputs.history.whole_groups(messages));
        self.inputs.total(kept.unwrap_or_default())
    }

    /// What a note with this text spends of the room, at most.
    pub fn note_cost(&self, text: &str) -> usize {
        let (counter, overheads) = (self.inputs.counter, self.inputs.overheads);
        let section = Heading::Summary.over(&[frame::entry(text)]);
        overheads.notes_frame + overheads.own_message + counter.text(&section)
    }

    /// A checked summary of `messages` that spends at most `max_tokens` of the room.
    ///
    /// If a model has to write it, this returns a [`Stop`]: pass that on with `?`, and the
    /// strategy is called again once the summary is there.
    pub fn summary(
        &mut self,
        messages: Range<usize>,
        max_tokens: usize,
    ) -> Result<Arc<Summary>, Stop> {
        let (number, len) = (messages.end, self.message_count());
        if messages.is_empty() || number > len {
            return Err(Error::NoSuchMessage { number, len }.into());
        }
        let spec = SummarySpec {
            messages,
            max_tokens: max_tokens.saturating_sub(self.note_cost("")),
            depth: Depth::Points,
            asked: self.inputs.last.turn,
        };
        self.memo.cache.summarise(self.inputs, spec, None)
    }

    /// Passages before the newest user message that bear on it, best first. May return a [`Stop`],
    /// as [`View::summary`] does.
    pub fn search(&mut self) -> Result<Arc<[Hit]>, Stop> {
        let Some(question) = self.inputs.request()? else {
            return Ok(Arc::default());
        };
        let request = SearchRequest::new(self.inputs, question, question.index, question.index)?;
        self.memo.cache.search(self.inputs, request)
    }
}
