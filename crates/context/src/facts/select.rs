//! Filling the facts slot: what is offered to the page, and in which order.

use std::collections::BTreeMap;

use ctxmem_budget::Counter;
use ctxmem_extract::scorer::{LIKELY, SURE};

use super::calls::Ids;
use super::ledger::Ledger;
use super::page::Page;
use super::writer::{Visible, Writer};
use crate::types::frame::Heading;
use crate::types::receipt::Fact;
use crate::types::shelf_life::ShelfLife;

/// The score that a sentence needs in a talk between two people, where most commands are banter.
const SURE_BETWEEN_PEOPLE: f32 = 0.65;

/// The size of the facts slot.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    pub all: usize,
    /// The part that a log of whole turns may fill when it cannot hold them all. In a long chat under
    /// a small budget that is none, since recall does more with the room.
    pub turns: usize,
    /// What the likeliest instructions may fill. It is at least `all`.
    pub instructions: usize,
    /// How much the picks that are less sure may add, within `instructions`.
    pub doubtful: usize,
}

/// The facts that one compaction or hand-off keeps.
#[derive(Default)]
pub(crate) struct Selection {
    /// Both sections, under their headings.
    pub text: String,
    pub log: Vec<String>,
    pub work: Vec<String>,
    pub kept: Vec<Fact>,
    /// The user's words that found no room.
    pub overflow: Vec<Fact>,
}

impl Ledger {
    /// Fills a page of the size `room`.
    ///
    /// The user's words come first and what was done comes next, since neither can be worked out
    /// again. The assistant's words get what is left, and so they are the first to shrink.
    pub(crate) fn write(
        &self,
        counter: &Counter,
        table: &ShelfLife,
        visible: &Visible,
        room: Room,
    ) -> Selection {
        let mut writer = Writer {
            ledger: self,
            table,
            visible,
            page: Page::new(counter),
            entries: self.digest.log.entries(),
            root: self.digest.work.files.root(),
            picked: BTreeMap::new(),
            sizes: BTreeMap::new(),
        };
        let all = room.all;
        let turns = if writer.has_room_for_every_request(all) {
            all
        } else {
            room.turns
        };
        // A limit that lets a pass spend this many percent of the room.
        let more =
            |writer: &Writer, percent: usize| all.min(writer.page.spent + all * percent / 100);
        let (sure, least) = if self.has_named_assistant {
            (SURE_BETWEEN_PEOPLE, SURE_BETWEEN_PEOPLE)
        } else {
            (SURE, LIKELY)
        };

        writer.patterns(all);
        writer.picks(sure, all - turns * 3 / 5);
        writer.last_outcome(turns.min(more(&writer, 22)));
        writer.state(more(&writer, 35));
        writer.lasting_calls(more(&writer, writer.lasting_percent() * 2 / 3), Ids::Once);
        writer.requests(turns.min(more(&writer, 45)));
        writer.plan(turns.min(more(&writer, 40)));
        writer.steps(turns.min(more(&writer, 22)), false);
        writer.requests(turns * 19 / 20);
        writer.picks(sure, room.instructions);
        let with_doubtful = writer.page.spent + room.doubtful;
        writer.picks(least, room.instructions.min(with_doubtful));
        writer.state(all);
        writer.lasting_calls(more(&writer, writer.lasting_percent() / 4), Ids::Once);
        writer.agreements(turns.min(more(&writer, 20)));
        writer.steps(turns.min(more(&writer, 8)), true);
        writer.outcomes(turns, 0);
        writer.lasting_calls(more(&writer, 10), Ids::Once);
        writer.outcomes(turns.min(more(&writer, 25)), 1);
        writer.state_in_full(more(&writer, 12));
        writer.steps(turns.min(more(&writer, 15)), true);
        writer.long_requests(turns.min(more(&writer, 20)));
        writer.outcomes(turns, 1);
        writer.lasting_calls(all, Ids::All);
        writer.lasting_calls(all, Ids::WithNeighbours);
        writer.outcomes(turns, 2);
        writer.state_in_full(all);
        writer.steps(turns, true);
        writer.long_requests(turns);

        let text = writer.page.finish(room.instructions);
        let mut kept: Vec<Fact> = writer.page.facts().cloned().collect();
        kept.sort_by_key(|fact| fact.handle.range().start);
        Selection {
            overflow: writer.overflow(turns > 0),
            log: writer.page.entries(Heading::Log),
            work: writer.page.entries(Heading::Work),
            kept,
            text,
        }
    }
}
