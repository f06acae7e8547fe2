//! A common way to cut that ctxmem does not offer, as a baseline.

use ctxmem_context::{Draft, Stop, Strategy, View};

/// The oldest messages get this part of the room.
const HEAD_PART: usize = 4;

/// The first messages and the last, with the middle left out.
pub(crate) struct HeadAndTail;

impl HeadAndTail {
    pub(crate) const NAME: &str = "head-and-tail";
}

impl Strategy for HeadAndTail {
    fn name(&self) -> &str {
        Self::NAME
    }

    fn draft(&self, view: &mut View) -> Result<Draft, Stop> {
        let (end, room) = (view.message_count(), view.room());
        let Some(spare) = room.checked_sub(view.cost(end - 1..end)) else {
            return ctxmem_context::strategy::Truncate.draft(view);
        };
        let in_head = |&count: &usize| view.cost(0..count) <= spare.min(room / HEAD_PART);
        let head = (1..end).take_while(in_head).last().unwrap_or(0);
        let left = room - view.cost(0..head);
        let in_tail = |&start: &usize| view.cost(start..end) <= left;
        let tail = (head..end).rev().take_while(in_tail).last().unwrap_or(end);
        Ok(Draft::new().keep(0..head).keep(tail..end))
    }
}
