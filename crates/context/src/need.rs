//! What a fit waits for. This crate does no I/O, so it returns its needs as values.

use crate::history::log::NotLoaded;
use crate::search::SearchRequest;
use crate::summary::request::SummaryRequest;
use crate::types::error::Error;

/// Something that the caller has to fetch. Only needs that the [`Settings`](crate::Settings) ask
/// for arise, and those of a fitter that resumed from a [`Snapshot`](crate::Snapshot).
#[derive(Debug)]
#[non_exhaustive]
pub enum Need {
    /// Answer with [`Fitter::supply_summary`](crate::Fitter::supply_summary).
    Summary(Box<SummaryRequest>),
    /// Answer with [`Fitter::supply_hits`](crate::Fitter::supply_hits).
    Search(Box<SearchRequest>),
    /// A resumed fitter wants to quote these messages. Answer with
    /// [`Fitter::supply_messages`](crate::Fitter::supply_messages).
    Messages(Vec<usize>),
    /// A resumed fitter cannot go on from what it holds, as after a change of budget. Answer with
    /// [`Fitter::supply_history`](crate::Fitter::supply_history).
    History,
}

/// Why a strategy returned early: it waits for something, or it failed.
#[derive(Debug)]
pub struct Stop(pub(crate) Result<Need, Error>);

impl From<Need> for Stop {
    fn from(need: Need) -> Self {
        Self(Ok(need))
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self(Err(error))
    }
}

impl From<NotLoaded> for Stop {
    fn from(_: NotLoaded) -> Self {
        Need::History.into()
    }
}
