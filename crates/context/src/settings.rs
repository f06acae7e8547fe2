//! Everything that decides how a conversation is fitted.

use std::sync::Arc;

use ctxmem_budget::Counter;
use ctxmem_message::{LocalTime, Timestamp};
use serde_json::Value;

use crate::memories::{self, MemoryBlock};
use crate::strategy::{Managed, Strategy};
use crate::types::options::{Options, Shares, StandIn, Summaries};
use crate::types::past::Past;
use crate::types::shelf_life::ShelfLife;

/// The budget, the strategy and their options. Only the budget has no default.
#[derive(Clone)]
pub struct Settings {
    pub(crate) options: Options,
    pub(crate) strategy: Arc<dyn Strategy>,
}

impl Settings {
    /// The `managed` strategy under a budget of this many o200k tokens.
    pub fn new(budget: usize) -> Self {
        Self {
            options: Options::new(budget),
            strategy: Arc::new(Managed),
        }
    }

    /// The same settings under another budget.
    pub fn with_budget(mut self, budget: usize) -> Self {
        self.options.budget = budget;
        self
    }

    /// Counts with this tokenizer and these prices for images and tools.
    pub fn with_counter(mut self, counter: Counter) -> Self {
        self.options.counter = counter;
        self
    }

    /// Uses one of the [built-in strategies](crate::strategy), or your own.
    pub fn with_strategy(mut self, strategy: impl Strategy + 'static) -> Self {
        self.strategy = Arc::new(strategy);
        self
    }

    /// The request's tool definitions, which count against the budget.
    pub fn with_tools(mut self, tools: Vec<Value>) -> Self {
        self.options.tools = tools;
        self
    }

    /// Pins a working state at the front of every context. No compaction touches it.
    pub fn with_state(mut self, state: &str) -> Self {
        self.options.state = Some(state.trim().to_owned()).filter(|state| !state.is_empty());
        self
    }

    /// The time that the context calls today, on the clock of the newest message. The default is
    /// that message's timestamp.
    pub fn with_now(mut self, now: Timestamp) -> Self {
        self.options.now = Some(now);
        self
    }

    /// As [`with_now`](Self::with_now), on the clock that `now` names.
    pub fn with_local_now(mut self, now: LocalTime) -> Self {
        self.options.offset = Some(now.offset());
        self.with_now(now.timestamp())
    }

    /// Overrides what happens to kinds of content, tools and patterns once they are old.
    pub fn with_shelf_life(mut self, shelf_life: ShelfLife) -> Self {
        self.options.shelf_life = shelf_life;
        self
    }

    /// Compacts once the prompt passes this share of the budget. By default that is 1, and after the
    /// first compaction `managed` also compacts earlier where that lowers the bill.
    pub fn with_compact_at(mut self, compact_at: f64) -> Self {
        self.options.compact_at = Some(compact_at);
        self
    }

    /// Compacts the recent turns down to this share of their room (default 0.45, and down to 0.15
    /// for tool work under `managed`). A lower mark means fewer compactions, and so more
    /// prompt-cache hits.
    pub fn with_compact_to(mut self, compact_to: f64) -> Self {
        self.options.compact_to = Some(compact_to);
        self
    }

    /// Overrides the shares of the room that the parts of a context get.
    pub fn with_shares(mut self, shares: Shares) -> Self {
        self.options.shares = shares;
        self
    }

    /// Chooses what stands in for old tool results.
    pub fn with_stand_in(mut self, stand_in: StandIn) -> Self {
        self.options.stand_in = stand_in;
        self
    }

    /// Chooses who writes summaries.
    pub fn with_summaries(mut self, summaries: Summaries) -> Self {
        self.options.summaries = summaries;
        self
    }

    /// Makes [`Fitter::step`](crate::Fitter::step) ask for search results instead of using its
    /// own keyword index, so that vectors or a reranker can take part.
    pub fn with_outside_search(mut self, outside_search: bool) -> Self {
        self.options.outside_search = outside_search;
        self
    }

    /// Holds back this many tokens for [`Fitter::set_past`](crate::Fitter::set_past). The
    /// slot is fixed, so that memories never move a cut; recall gets what they leave.
    pub fn with_memory_room(mut self, memory_room: usize) -> Self {
        self.options.memory_room = memory_room;
        self
    }

    /// Whether a second thread may help to count and index a long history (default true). It ends
    /// before the call returns, and the context is the same either way.
    pub fn with_second_thread(mut self, second_thread: bool) -> Self {
        self.options.second_thread = second_thread;
        self
    }

    /// The budget, in tokens.
    pub fn budget(&self) -> usize {
        self.options.budget
    }

    /// The low mark, if one was [given](Self::with_compact_to).
    pub fn compact_to(&self) -> Option<f64> {
        self.options.compact_to
    }

    /// What chooses the context.
    pub fn strategy(&self) -> &dyn Strategy {
        &self.strategy
    }

    /// What counts the tokens.
    pub fn counter(&self) -> &Counter {
        &self.options.counter
    }
}

impl Past {
    /// The frame by itself, within the budget of `settings`.
    pub fn block(&self, settings: &Settings) -> MemoryBlock {
        memories::alone(self, &settings.options)
    }
}
