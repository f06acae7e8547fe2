//! Everything that decides how a conversation is fitted.

use std::str::FromStr;
use std::sync::Arc;

use ctxmem_budget::{Counter, Tokenizer};
use ctxmem_message::{LocalTime, Timestamp};
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::strategy::{Managed, Strategy};
use crate::{Error, ShelfLife};

/// The budget, the strategy and their options. Only the budget has no default.
#[derive(Clone)]
pub struct Settings {
    pub(crate) budget: usize,
    pub(crate) counter: Counter,
    pub(crate) strategy: Arc<dyn Strategy>,
    pub(crate) tools: Vec<Value>,
    pub(crate) state: Option<String>,
    now: Option<Timestamp>,
    offset: Option<Offset>,
    pub(crate) shelf_life: ShelfLife,
    pub(crate) compact_at: f64,
    pub(crate) compact_to: f64,
    pub(crate) shares: Shares,
    pub(crate) stand_in: StandIn,
    pub(crate) summaries: Summaries,
    pub(crate) outside_search: bool,
    pub(crate) memory_room: usize,
    pub(crate) fresh_start: usize,
    pub(crate) second_thread: bool,
}

impl Settings {
    /// The `managed` strategy under a budget of this many o200k tokens.
    pub fn new(budget: usize) -> Self {
        Self {
            budget,
            counter: Counter::new(Tokenizer::o200k()),
            strategy: Arc::new(Managed),
            tools: Vec::new(),
            state: None,
            now: None,
            offset: None,
            shelf_life: ShelfLife::default(),
            compact_at: 1.0,
            compact_to: 0.45,
            shares: Shares::default(),
            stand_in: StandIn::default(),
            summaries: Summaries::default(),
            outside_search: false,
            memory_room: 0,
            fresh_start: 0,
            second_thread: true,
        }
    }

    /// The same settings under another budget.
    pub fn with_budget(self, budget: usize) -> Self {
        Self { budget, ..self }
    }

    /// Counts with this tokenizer and these prices for images and tools.
    pub fn with_counter(self, counter: Counter) -> Self {
        Self { counter, ..self }
    }

    /// Uses one of the [built-in strategies](crate::strategy), or your own.
    pub fn with_strategy(self, strategy: impl Strategy + 'static) -> Self {
        let strategy = Arc::new(strategy);
        Self { strategy, ..self }
    }

    /// The request's tool definitions, which count against the budget.
    pub fn with_tools(self, tools: Vec<Value>) -> Self {
        Self { tools, ..self }
    }

    /// Pins a working state at the front of every context. No compaction touches it.
    pub fn with_state(self, state: &str) -> Self {
        let state = Some(state.trim().to_owned()).filter(|state| !state.is_empty());
        Self { state, ..self }
    }

    /// The time that the context calls today, on the clock of the newest message. The default is
    /// that message's timestamp.
    pub fn with_now(self, now: Timestamp) -> Self {
        let now = Some(now);
        Self { now, ..self }
    }

    /// As [`with_now`](Self::with_now), on the clock that `now` names.
    pub fn with_local_now(mut self, now: LocalTime) -> Self {
        self.offset = Some(now.offset());
        self.with_now(now.timestamp())
    }

    /// The present for a message that was written at `asked`.
    pub(crate) fn now(&self, asked: Option<LocalTime>) -> Option<LocalTime> {
        let time = self.now.or(asked.map(LocalTime::timestamp))?;
        let offset = self.offset.or(asked.map(LocalTime::offset));
        Some(LocalTime::new(time, offset.unwrap_or(Offset::UTC)))
    }

    /// Overrides what happens to kinds of content, tools and patterns once they are old.
    pub fn with_shelf_life(self, shelf_life: ShelfLife) -> Self {
        Self { shelf_life, ..self }
    }

    /// Compacts once the prompt passes this share of the budget (default 1).
    pub fn with_compact_at(self, compact_at: f64) -> Self {
        Self { compact_at, ..self }
    }

    /// Compacts the recent turns down to this share of their room (default 0.45). A lower mark
    /// means fewer compactions, and so more prompt-cache hits.
    pub fn with_compact_to(self, compact_to: f64) -> Self {
        Self { compact_to, ..self }
    }

    /// Overrides the shares of the room that the parts of a context get.
    pub fn with_shares(self, shares: Shares) -> Self {
        Self { shares, ..self }
    }

    /// Chooses what stands in for old tool results.
    pub fn with_stand_in(self, stand_in: StandIn) -> Self {
        Self { stand_in, ..self }
    }

    /// Chooses who writes summaries.
    pub fn with_summaries(self, summaries: Summaries) -> Self {
        Self { summaries, ..self }
    }

    /// Makes [`Fitter::step`](crate::Fitter::step) ask for search results instead of using its
    /// own keyword index, so that vectors or a reranker can take part.
    pub fn with_outside_search(self, outside_search: bool) -> Self {
        Self {
            outside_search,
            ..self
        }
    }

    /// Holds back this many tokens for [`Fitter::set_past`](crate::Fitter::set_past). The
    /// slot is fixed, so that memories never move a cut; recall gets what they leave.
    pub fn with_memory_room(self, memory_room: usize) -> Self {
        Self {
            memory_room,
            ..self
        }
    }

    /// Whether a second thread may help to count and index a long history (default true). It ends
    /// before the call returns, and the context is the same either way.
    pub fn with_second_thread(self, second_thread: bool) -> Self {
        Self {
            second_thread,
            ..self
        }
    }

    /// The budget, in tokens.
    pub fn budget(&self) -> usize {
        self.budget
    }

    /// What chooses the context.
    pub fn strategy(&self) -> &dyn Strategy {
        &self.strategy
    }

    /// What counts the tokens.
    pub fn counter(&self) -> &Counter {
        &self.counter
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        for (name, mark) in [
            ("compact-at", self.compact_at),
            ("compact-to", self.compact_to),
        ] {
            if !(mark > 0.0 && mark <= 1.0) {
                let cause = format!("{name} is {mark}: it must be above 0 and at most 1");
                return Err(Error::Setting(cause));
            }
        }
        self.shares.validate()
    }
}

/// Shares of the room beside the system prompt, tools and pins. Recent turns get the rest.
///
/// A share that is not set follows the size of the budget and how much of the conversation is
/// tool use. Parses from text such as `recall=0.5,summary=0.1`.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Shares {
    /// For quotes that the newest user message recalls.
    pub recall: Option<f64>,
    /// For kept facts.
    pub facts: Option<f64>,
    /// For summaries.
    pub summary: Option<f64>,
    /// For the index of what was put aside.
    pub index: Option<f64>,
}

impl Shares {
    pub(crate) const MOST: f64 = 0.95;

    fn validate(&self) -> Result<(), Error> {
        let given = || {
            [self.recall, self.facts, self.summary, self.index]
                .into_iter()
                .flatten()
        };
        if given().all(|share| share >= 0.0) && given().sum::<f64>() <= Self::MOST + 1e-9 {
            return Ok(());
        }
        Err(Error::Setting(format!(
            "shares must be 0 or more and add up to at most {}, so that recent turns have room",
            Self::MOST
        )))
    }
}

impl FromStr for Shares {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut shares = Self::default();
        for pair in text.split(',') {
            let unreadable = || {
                let expected = "recall, facts, summary or index, then `=` and a number like 0.25";
                Error::Setting(format!(
                    "cannot read the share `{pair}`: expected {expected}"
                ))
            };
            let (name, value) = pair.split_once('=').ok_or_else(unreadable)?;
            let share = match name.trim() {
                "recall" => &mut shares.recall,
                "facts" => &mut shares.facts,
                "summary" => &mut shares.summary,
                "index" => &mut shares.index,
                _ => return Err(unreadable()),
            };
            *share = Some(value.trim().parse().map_err(|_| unreadable())?);
        }
        shares.validate()?;
        Ok(shares)
    }
}

/// What stands in for an old tool result, under its `[COMPRESSED]` marker.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum StandIn {
    /// The marker alone.
    Stub,
    /// The head, the tail and the error lines.
    #[default]
    Excerpt,
    /// A summary of each result.
    Summary,
    /// One summary for each batch, under its last result.
    BatchSummary,
}

impl FromStr for StandIn {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "stub" => Ok(Self::Stub),
            "excerpt" => Ok(Self::Excerpt),
            "summary" => Ok(Self::Summary),
            "batch-summary" => Ok(Self::BatchSummary),
            _ => Err(Error::Setting(format!(
                "unknown stand-in `{name}`: choose stub, excerpt, summary or batch-summary"
            ))),
        }
    }
}

/// Who writes summaries.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Summaries {
    /// Code picks sentences from the source.
    #[default]
    Extractive,
    /// [`Fitter::step`](crate::Fitter::step) asks the caller.
    Requested,
    /// As `Requested`, with the user message that was newest at the compaction.
    RequestedWithQuery,
}
