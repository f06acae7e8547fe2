//! Filling the facts slot: what is offered to the page, and in which order.

use std::collections::BTreeMap;

use ctxmem_budget::Counter;
use ctxmem_extract::Place;
use ctxmem_extract::log::Entry;
use ctxmem_extract::picks::Sentence;
use ctxmem_extract::scorer::{LIKELY, SURE};
use ctxmem_message::Message;

use super::calls::Ids;
use super::page::{Line, Page};
use super::{FactKind, Ledger};
use crate::frame::Heading;
use crate::history::History;
use crate::receipt::Fact;
use crate::shelf_life::{Action, ShelfLife};
use crate::shorten::MARK;

/// The worth that a pick needs between two people. Most of their orders are banter.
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

/// What the model sees in place, and so need not be told again.
#[derive(Default)]
pub(crate) struct Visible<'a> {
    /// The kept messages, each in the form that it takes.
    kept: BTreeMap<usize, &'a Message>,
    /// The results among them whose call has lost some of its arguments.
    unexplained: Vec<usize>,
    /// Pins, which stand in front of the notes.
    pinned: Vec<usize>,
    /// The user's message that stays, although the first steps of its turn do not.
    pub(super) anchor: Option<usize>,
    /// The first message that stays after that one.
    pub(super) cut: Option<usize>,
}

impl<'a> Visible<'a> {
    /// The messages from `cut` to `end`, some of which have a shorter `form`.
    pub(crate) fn new(
        history: &'a History,
        cut: usize,
        end: usize,
        form: impl Fn(usize) -> Option<&'a Message>,
    ) -> Self {
        let kept = history.anchored(cut..end);
        let is_unexplained = |index: &usize| {
            let (row, opener) = (&history[*index], form(history[*index].opener));
            let call = opener
                .zip(row.answers)
                .and_then(|(opener, call)| opener.tool_calls().get(call));
            call.is_some_and(|call| call.arguments().contains(MARK))
        };
        Self {
            kept: kept
                .map(|i| (i, form(i).unwrap_or(&history[i].message)))
                .collect(),
            unexplained: (cut..end).filter(is_unexplained).collect(),
            pinned: history.staying.clone(),
            anchor: history.anchor(cut),
            cut: Some(cut),
        }
    }

    /// Whether a call that stays has `text` among its arguments.
    pub(super) fn has_argument(&self, text: &str) -> bool {
        let mut calls = self.kept.values().flat_map(|message| message.tool_calls());
        calls.any(|call| call.arguments().contains(text))
    }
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

pub(super) struct Writer<'a> {
    pub ledger: &'a Ledger,
    pub table: &'a ShelfLife,
    pub visible: &'a Visible<'a>,
    pub page: Page<'a>,
    pub entries: Vec<&'a Entry>,
    /// The folder that paths are relative to.
    pub root: Option<&'a str>,
    /// By place: the picks on the page, and the size to which its entry was cut.
    pub picked: BTreeMap<usize, Vec<&'a Sentence>>,
    pub sizes: BTreeMap<usize, usize>,
}

impl Ledger {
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
        // Up to this many percent of the room more than is spent.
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
        writer.picks(
            least,
            room.instructions.min(writer.page.spent + room.doubtful),
        );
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

impl Writer<'_> {
    pub(super) fn keeps(&self, kind: FactKind) -> bool {
        self.table.for_kind(kind) == Action::Keep
    }

    /// Whether the message at `place` stays in the context, in any form.
    pub(super) fn stays(&self, place: Place) -> bool {
        self.form(place).is_some()
    }

    /// Whether the call that is answered at `place` can be read in the context.
    pub(super) fn shows_call(&self, place: Place) -> bool {
        let is_unexplained = |index| self.visible.unexplained.binary_search(&index).is_ok();
        self.stays(place) && !self.ledger.index(place).is_some_and(is_unexplained)
    }

    /// `call` with its paths relative to the root, where the state says what that is.
    pub(super) fn relative(&self, call: &str) -> String {
        let root = self.root.filter(|_| self.shows_root());
        root.map_or(call.to_owned(), |root| {
            call.replace(&format!(" {root}/"), " ")
        })
    }

    pub(super) fn is_pinned(&self, place: Place) -> bool {
        self.ledger
            .index(place)
            .is_some_and(|index| self.visible.pinned.contains(&index))
    }

    /// Whether `text` of the message at `place` stands after the notes.
    pub(super) fn shows(&self, place: Place, text: &str) -> bool {
        self.shows_whole(place)
            || self
                .form(place)
                .is_some_and(|form| form.text().contains(text))
    }

    /// Whether the message at `place` stays as it is.
    pub(super) fn shows_whole(&self, place: Place) -> bool {
        self.form(place)
            .is_some_and(|form| !form.text().starts_with(MARK))
    }

    fn form(&self, place: Place) -> Option<&Message> {
        self.visible.kept.get(&self.ledger.index(place)?).copied()
    }

    /// How an entry names its message. A hand-off is read apart from the conversation, so there the
    /// handle has its check letters.
    pub(super) fn cite(&self, place: Place) -> Option<String> {
        match (self.ledger.index(place), self.visible.cut) {
            (None, _) => self.ledger.carried.handles.get(place.index)?.clone(),
            (Some(index), Some(_)) => Some(format!("m{}", index + 1)),
            (Some(_), None) => Some(self.ledger.handle(place).to_string()),
        }
    }

    /// A line of the log. `order` parts the lines of one message.
    pub(super) fn line(&self, place: Place, order: usize, text: &str, facts: Vec<Fact>) -> Line {
        Line {
            key: (Heading::Log, place.index, order),
            text: self
                .cite(place)
                .map_or_else(|| text.to_owned(), |handle| format!("{handle} {text}")),
            day: place.day,
            facts,
        }
    }

    fn patterns(&mut self, limit: usize) {
        for (order, matched) in self.ledger.matched.iter().enumerate().rev() {
            if !self.shows(matched.place, &matched.line) {
                let text = format!("{}: {}", matched.speaker, matched.line);
                let fact = self
                    .ledger
                    .fact(FactKind::Pattern, matched.place, &matched.line);
                self.page.offer(
                    [self.line(matched.place, 1 + order, &text, vec![fact])],
                    limit,
                );
            }
        }
    }
}
