//! The options of a fit, as the layers below the strategies read them.

use std::str::FromStr;

use ctxmem_budget::{Counter, Tokenizer};
use ctxmem_message::{LocalTime, Timestamp};
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::error::Error;
use super::shelf_life::ShelfLife;

/// All of [`Settings`](crate::Settings) but the strategy. Its methods describe the fields.
#[derive(Clone)]
pub(crate) struct Options {
    pub budget: usize,
    pub counter: Counter,
    pub tools: Vec<Value>,
    pub state: Option<String>,
    pub now: Option<Timestamp>,
    pub offset: Option<Offset>,
    pub shelf_life: ShelfLife,
    pub compact_at: Option<f64>,
    pub compact_to: Option<f64>,
    pub shares: Shares,
    pub stand_in: StandIn,
    pub summaries: Summaries,
    pub outside_search: bool,
    pub memory_room: usize,
    pub fresh_start: usize,
    pub second_thread: bool,
    pub shows_handles: bool,
    pub instruction_bytes: usize,
}

impl Options {
    pub(crate) fn new(budget: usize) -> Self {
        Self {
            budget,
            counter: Counter::new(Tokenizer::o200k()),
            tools: Vec::new(),
            state: None,
            now: None,
            offset: None,
            shelf_life: ShelfLife::default(),
            compact_at: None,
            compact_to: None,
            shares: Shares::default(),
            stand_in: StandIn::default(),
            summaries: Summaries::default(),
            outside_search: false,
            memory_room: 0,
            fresh_start: 0,
            second_thread: true,
            shows_handles: true,
            instruction_bytes: 0,
        }
    }

    /// Whether the shares leave recall any room.
    pub(crate) fn allows_recall(&self) -> bool {
        self.shares.recall != Some(0.0)
    }

    /// The time that the context calls now, if the newest request was written at `asked`.
    pub(crate) fn now(&self, asked: Option<LocalTime>) -> Option<LocalTime> {
        let time = self.now.or(asked.map(LocalTime::timestamp))?;
        let offset = self.offset.or(asked.map(LocalTime::offset));
        Some(LocalTime::new(time, offset.unwrap_or(Offset::UTC)))
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        for (name, mark) in [
            ("compact-at", self.compact_at),
            ("compact-to", self.compact_to),
        ] {
            if let Some(mark) = mark.filter(|&mark| !(mark > 0.0 && mark <= 1.0)) {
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
    /// The most that the shares may add up to, so that recent turns have room.
    pub(crate) const MAX_TOTAL: f64 = 0.95;

    fn validate(&self) -> Result<(), Error> {
        let shares = [self.recall, self.facts, self.summary, self.index];
        let given = || shares.into_iter().flatten();
        if given().all(|share| share >= 0.0) && given().sum::<f64>() <= Self::MAX_TOTAL + 1e-9 {
            return Ok(());
        }
        Err(Error::Setting(format!(
            "shares must be 0 or more and add up to at most {}, so that recent turns have room",
            Self::MAX_TOTAL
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
            let share = match name.trim().to_lowercase().as_str() {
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
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = Error, parse_err_fn = unknown_stand_in)]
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

fn unknown_stand_in(name: &str) -> Error {
    let names = "stub, excerpt, summary or batch-summary";
    Error::Setting(format!("unknown stand-in `{name}`: choose {names}"))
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
