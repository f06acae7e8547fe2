//! Strategies that only leave messages out. They add no text, so their handles are on the receipt.

use super::interface::Strategy;
use super::view::View;
use crate::history::log::Loaded;
use crate::inputs::Inputs;
use crate::need::Stop;
use crate::types::draft::{Draft, Limit};
use crate::types::frame::{Heading, JOIN};

/// `none`: the system prompt and the newest message.
#[derive(Debug, Clone, Copy)]
pub struct Floor;

impl Strategy for Floor {
    fn name(&self) -> &str {
        "none"
    }

    fn draft(&self, view: &mut View) -> Result<Draft, Stop> {
        Ok(newest_that_fit(view.inputs, view.inputs.newest_group)?)
    }
}

/// `buffer`: everything, and an error once that no longer fits.
#[derive(Debug, Clone, Copy)]
pub struct Buffer;

impl Strategy for Buffer {
    fn name(&self) -> &str {
        "buffer"
    }

    fn draft(&self, view: &mut View) -> Result<Draft, Stop> {
        Ok(match view.fresh_start() {
            0 => Draft::untouched(view.message_count()),
            start => Draft::new().keep(start..view.message_count()),
        })
    }
}

/// `window`: the last turns, or as much of them as fits. A turn starts at a user message.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    turns: usize,
}

impl Window {
    /// Keeps this many turns, the current one included.
    pub fn new(turns: usize) -> Self {
        Self {
            turns: turns.max(1),
        }
    }
}

impl Default for Window {
    fn default() -> Self {
        Self::new(8)
    }
}

impl Strategy for Window {
    fn name(&self) -> &str {
        "window"
    }

    fn draft(&self, view: &mut View) -> Result<Draft, Stop> {
        let (inputs, history) = (view.inputs, view.inputs.history);
        let turn_before = |end: usize| match end.checked_sub(1) {
            Some(last) => history.trace(last).map(|last| last.turn),
            None => Ok(None),
        };
        let mut start = history.len();
        for _ in 0..self.turns {
            match turn_before(start)? {
                Some(turn) if history.talk_in(turn..history.len())? <= inputs.options.budget => {
                    start = turn
                }
                // The window holds all of the conversation, or more than the budget does.
                _ => return Truncate.draft(view),
            }
        }
        match turn_before(start)? {
            Some(_) => Ok(newest_that_fit(inputs, start)?),
            None => Truncate.draft(view),
        }
    }
}

/// `truncate`: newest to oldest until the budget is full.
#[derive(Debug, Clone, Copy)]
pub struct Truncate;

impl Strategy for Truncate {
    fn name(&self) -> &str {
        "truncate"
    }

    fn draft(&self, view: &mut View) -> Result<Draft, Stop> {
        if all_fits(view.inputs)? {
            return Ok(Draft::untouched(view.message_count()));
        }
        Ok(newest_that_fit(view.inputs, 0)?)
    }
}

/// Whether the whole conversation fits as it is. No more than a budget of it is read.
fn all_fits(inputs: &Inputs) -> Loaded<bool> {
    if inputs.fresh_start() > 0 {
        return Ok(false);
    }
    let mut spent = inputs.untouched_base();
    for index in (0..inputs.end()).rev() {
        spent += inputs.untouched_cost(inputs.history.row(index)?);
        if spent > inputs.options.budget {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The newest groups from `earliest` on that fit, or the very newest in a shorter form.
fn newest_that_fit(inputs: &Inputs, earliest: usize) -> Loaded<Draft> {
    let (history, len, room) = (inputs.history, inputs.end(), inputs.room());
    let mut start = inputs.newest_group;
    let newest = history.anchored(start..len)?;
    if inputs.total(newest.iter().copied()) > room {
        let mut draft = Draft::new();
        draft.limit = Some(Limit::Room);
        for (index, cap) in inputs.caps(&newest, room) {
            draft = draft.shorten(index, cap);
        }
        return Ok(draft);
    }
    let (mut spent, mut limit) = (inputs.total(history.rows(start..len)?), Limit::Turns);
    while let Some(earlier) = history.group_before(start)?
        && earlier >= earliest.max(inputs.fresh_start())
    {
        spent += inputs.total(history.rows(earlier..start)?);
        if spent + inputs.total(history.anchor(earlier)?) > room {
            limit = Limit::Room;
            break;
        }
        start = earlier;
    }
    let mut draft = Draft::new().keep(start..len);
    draft.limit = Some(limit);
    if start > history.carried.message {
        return Ok(draft);
    }
    // An earlier fit's notes predate every message, so they get only the room left, first to last.
    let mut spent = inputs.total(history.anchored(start..len)?) + inputs.overheads.notes_frame;
    let mut open = None;
    let fits = |(heading, entry): &&(Heading, String)| {
        if open.replace(*heading) != Some(*heading) {
            spent += inputs.counter.text(heading.line()) + 1;
        }
        spent += inputs.counter.text(entry) + JOIN;
        spent <= room
    };
    Ok(draft.with_carried(history.carried.notes.iter().take_while(fits).collect()))
}
