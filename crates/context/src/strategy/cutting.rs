//! Strategies that only leave messages out. They add no text, so their handles are on the receipt.

use crate::frame::Heading;
use crate::{Draft, Stop, Strategy, View, shorten};

/// `none`: the system prompt and the newest message.
#[derive(Debug, Clone, Copy)]
pub struct Floor;

impl Strategy for Floor {
    fn name(&self) -> &str {
        "none"
    }

    fn draft(&self, view: &mut View) -> Result<Draft, Stop> {
        Ok(newest_that_fit(view, view.history.newest_group()))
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
        let turn_before = |end: &usize| view.turn_start(end.checked_sub(1)?);
        let len = view.message_count();
        let is_in_reach = |&start: &usize| view.history.talk_in(start..len) <= view.settings.budget;
        let mut start = Some(len);
        for _ in 0..self.turns.min(len + 1) {
            start = start.as_ref().and_then(turn_before).filter(is_in_reach);
        }
        match start.filter(|start| turn_before(start).is_some()) {
            Some(start) => Ok(newest_that_fit(view, start)),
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
        if view.all_fits() {
            return Ok(Draft::untouched(view.message_count()));
        }
        Ok(newest_that_fit(view, 0))
    }
}

fn newest_that_fit(view: &View, earliest: usize) -> Draft {
    let history = view.history;
    let (len, newest, room) = (history.len(), history.newest_group(), view.room());
    if view.cost(newest..len) > room {
        let kept: Vec<usize> = history.anchored(newest..len).collect();
        let caps = shorten::caps_in_room(history, &kept, len, room);
        return caps.into_iter().fold(Draft::new(), |draft, (index, cap)| {
            draft.shorten(index, cap)
        });
    }
    let earliest = earliest.max(view.fresh_start());
    let mut start = newest;
    let mut spent: usize = (newest..len).map(|index| history.cost(index, len)).sum();
    while let Some(earlier) = history
        .group_before(start)
        .filter(|&group| group >= earliest)
    {
        spent += (earlier..start)
            .map(|index| history.cost(index, len))
            .sum::<usize>();
        if spent
            + history
                .anchor(earlier)
                .map_or(0, |user| history.cost(user, len))
            > room
        {
            break;
        }
        start = earlier;
    }
    let draft = Draft::new().keep(start..len);
    if start > history.carried.message {
        return draft;
    }
    // The notes of an earlier fit are older than any message. The first ones are worth the most.
    let mut left = room.saturating_sub(view.cost(start..len) + view.overheads.notes_frame);
    let mut open = None;
    let fits = |(heading, entry): &&(Heading, String)| {
        let opens = open.replace(*heading) != Some(*heading);
        let cost = history.counter.text(entry)
            + 3
            + if opens {
                history.counter.text(heading.line()) + 1
            } else {
                0
            };
        left.checked_sub(cost).map(|rest| left = rest).is_some()
    };
    draft.with_carried(history.carried.notes.iter().take_while(fits).collect())
}
