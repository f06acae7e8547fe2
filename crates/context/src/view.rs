//! What a strategy can see and ask for.

use std::ops::Range;
use std::sync::Arc;

use ctxmem_message::Message;
use ctxmem_recall::Hit;

use crate::frame::{self, FrameKind, Heading};
use crate::history::History;
use crate::memo::Memo;
use crate::need::{Need, Stop};
use crate::search::SearchRequest;
use crate::summary::{Depth, Order, Summary};
use crate::{Error, Past, Settings, Summaries};

/// Tokens allowed for each place where ctxmem's text joins other text, since counts do not add up
/// exactly across a join.
pub(crate) const JOIN: usize = 3;

/// A strategy's view of the conversation. Messages are counted from 0.
pub struct View<'a> {
    pub(crate) history: &'a History,
    pub(crate) settings: &'a Settings,
    pub(crate) memo: &'a mut Memo,
    pub(crate) overheads: &'a Overheads,
    pub(crate) past: &'a Past,
    /// Code answers every need, whatever the settings ask for.
    pub(crate) self_sufficient: bool,
}

/// Costs that do not depend on the messages.
pub(crate) struct Overheads {
    pub priming: usize,
    pub tools: usize,
    pub state: Option<(String, usize)>,
    /// A user message with nothing in it, for frames that have no other to join.
    pub own_message: usize,
    pub notes_frame: usize,
}

impl Overheads {
    pub(crate) fn new(settings: &Settings) -> Self {
        let counter = &settings.counter;
        let framed = |frame: &str| counter.text(frame) + counter.text(frame::SEPARATOR) + JOIN;
        let state = settings
            .state
            .as_deref()
            .map(|state| FrameKind::State.wrap(state));
        Self {
            priming: counter.reply_priming(),
            tools: counter.tools(&settings.tools),
            state: state.map(|frame| (frame.clone(), framed(&frame))),
            own_message: counter.message(&Message::user("")).total(),
            notes_frame: framed(&FrameKind::Notes.wrap("")),
        }
    }
}

impl View<'_> {
    /// The number of messages, which is at least 1.
    pub fn message_count(&self) -> usize {
        self.history.len()
    }

    /// One message.
    pub fn message(&self, index: usize) -> Option<&Message> {
        (index < self.history.len()).then(|| &self.history[index].message)
    }

    /// The tokens that a draft may spend: the budget less the system messages, the tools, the
    /// working state, the pins and the room for memories.
    pub fn room(&self) -> usize {
        let held_back = self.fixed(self.history.len()) + self.settings.memory_room;
        self.settings.budget.saturating_sub(held_back)
    }

    /// The first message of the current phase. Those before it should be left out: see
    /// [`Fitter::start_afresh`](crate::Fitter::start_afresh).
    pub fn fresh_start(&self) -> usize {
        let history = self.history;
        match self.settings.fresh_start.min(history.newest_group()) {
            // Such a message is not held, and so neither is its group.
            start if !history.holds(start) => start,
            start if start < history.len() => history[start].opener,
            _ => 0,
        }
    }

    /// What keeping `messages` spends of the room, with the rest of their tool groups and the
    /// user message that opened the first one's turn.
    pub fn cost(&self, messages: Range<usize>) -> usize {
        let len = self.history.len();
        if messages.start >= messages.end.min(len) {
            return 0;
        }
        let start = self.history[messages.start].opener;
        let end = self.history.group(messages.end.min(len) - 1).end;
        let kept = self.history.anchored(start..end);
        kept.map(|index| self.history.cost(index, len)).sum()
    }

    /// What a note with this text spends of the room, at most.
    pub fn note_cost(&self, text: &str) -> usize {
        let section = Heading::Summary.over(&[frame::entry(text)]);
        self.overheads.notes_frame
            + self.overheads.own_message
            + self.history.counter.text(&section)
    }

    /// The user message that opened the turn of message `index`.
    pub fn turn_start(&self, index: usize) -> Option<usize> {
        self.message(index).and_then(|_| self.history[index].turn)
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
        let len = self.history.len();
        if messages.is_empty() || messages.end > len {
            return Err(Error::NoSuchMessage {
                number: messages.end,
                len,
            }
            .into());
        }
        let max_tokens = max_tokens.saturating_sub(self.note_cost(""));
        let asked = self.history[len - 1].turn;
        self.summarise(
            Order {
                messages,
                max_tokens,
                depth: Depth::Points,
                asked,
            },
            None,
        )
    }

    /// Passages before the newest user message that bear on it, best first. May return a [`Stop`],
    /// as [`View::summary`] does.
    pub fn search(&mut self) -> Result<Arc<[Hit]>, Stop> {
        let Some(question) = self.history[self.history.len() - 1].turn else {
            return Ok(Arc::default());
        };
        self.hits(SearchRequest::new(
            self.history,
            self.settings,
            question,
            question,
            question,
        ))
    }

    pub(crate) fn hits(&mut self, request: SearchRequest) -> Result<Arc<[Hit]>, Stop> {
        if let Some(hits) = self.memo.hits_for(&request) {
            return Ok(hits);
        }
        if self.searches_outside() {
            return Err(Need::Search(Box::new(request)).into());
        }
        let hits: Arc<[Hit]> = self
            .memo
            .keywords
            .search(self.history, &request, &[], 0.0)
            .into();
        self.memo.keep_hits(&request, hits.clone());
        Ok(hits)
    }

    /// Whether code, and not a model, would write a summary.
    pub(crate) fn summarises_by_code(&self) -> bool {
        self.self_sufficient || self.settings.summaries == Summaries::Extractive
    }

    pub(crate) fn searches_outside(&self) -> bool {
        self.settings.outside_search && !self.self_sufficient || self.history.base() > 0
    }

    /// What every context over the first `end` messages has to hold.
    pub(crate) fn fixed(&self, end: usize) -> usize {
        let history = self.history;
        let state = self
            .overheads
            .state
            .as_ref()
            .map_or(0, |(_, tokens)| *tokens);
        let is_carried = history.carried.message < end;
        let carried = if is_carried {
            history.carried.frame_tokens
        } else {
            0
        };
        let has_pins = || {
            history
                .staying
                .iter()
                .any(|&i| i < end && history[i].pin.is_some())
        };
        let framed = state + carried > 0 || has_pins();
        let own_message = if framed {
            self.overheads.own_message + JOIN
        } else {
            0
        };
        let request = self.overheads.priming + self.overheads.tools;
        request + state + carried + own_message + history.totals(end).fixed
    }

    /// What message `index` adds to a context in which nothing has been left out.
    pub(crate) fn untouched_cost(&self, index: usize, end: usize) -> usize {
        let row = &self.history[index];
        let frames = row.framed.as_ref().map_or(0, |(_, tokens)| *tokens);
        let own = if row.is_orphan() {
            0
        } else {
            row.tokens + row.thinking
        };
        own + frames + self.history.made_up_cost(index, end)
    }

    /// What a context in which nothing has been left out holds beside its messages.
    pub(crate) fn untouched_base(&self) -> usize {
        let overheads = self.overheads;
        let state = overheads
            .state
            .as_ref()
            .map_or(0, |(_, tokens)| tokens + overheads.own_message);
        overheads.priming + overheads.tools + state
    }

    /// Whether the whole conversation fits as it is.
    pub(crate) fn all_fits(&self) -> bool {
        let len = self.history.len();
        let mut costs = (0..len).rev().map(|index| self.untouched_cost(index, len));
        let held_back = self.untouched_base() + self.settings.memory_room;
        let room = self
            .settings
            .budget
            .checked_sub(held_back)
            .filter(|_| self.fresh_start() == 0);
        room.and_then(|room| costs.try_fold(room, usize::checked_sub))
            .is_some()
    }
}
