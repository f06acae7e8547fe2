//! Collects the turn log, the state of the work and `keep` matches from a history.

use std::collections::VecDeque;
use std::ops::Range;

use ctxmem_extract::work::{Freshness, Task};
use ctxmem_extract::{Call, Digest, Place, line_around};
use ctxmem_message::Role;
use serde::{Deserialize, Serialize};

use super::carried::Carried;
use crate::history::log::History;
use crate::types::fact_kind::FactKind;
use crate::types::frame::Heading;
use crate::types::handle::Handle;
use crate::types::receipt::Fact;
use crate::types::row::Row;
use crate::types::shelf_life::{Action, ShelfLife};

/// Only the newest matches are held, so that the ledger's size stays bounded.
const MAX_PATTERN_LINES: usize = 200;
/// The log's size for each token of the budget. Facts get about half of the budget at most, so this
/// is more than a page can show.
const LOG_BYTES_PER_TOKEN: usize = 3;
const MIN_LOG_BYTES: usize = 8_000;
const MAX_LOG_BYTES: usize = 80_000;

/// A line that a `keep` pattern matches.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Matched {
    pub place: Place,
    pub speaker: String,
    pub line: String,
}

/// What is kept of the messages so far.
///
/// The entries that an earlier fit wrote take the first places, so a message's place is its index
/// plus their number.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Ledger {
    pub(super) digest: Digest,
    pub(super) carried: Carried,
    pub(super) matched: VecDeque<Matched>,
    /// Whether the assistant's messages have a name, as in a talk between two people.
    pub(super) has_named_assistant: bool,
}

impl Ledger {
    /// An empty ledger for the messages from `start` on, sized for this budget. It begins with the
    /// `earlier` entries of a working state, and with those that an earlier fit wrote.
    pub(crate) fn new(
        history: &History,
        start: usize,
        budget: usize,
        earlier: &[(Heading, String)],
    ) -> Self {
        let max_bytes = budget.saturating_mul(LOG_BYTES_PER_TOKEN);
        let mut digest = Digest::new(max_bytes.clamp(MIN_LOG_BYTES, MAX_LOG_BYTES));
        let holder = history.carried.message;
        let in_frame = history.carried.notes.iter().filter(|_| start <= holder);
        let handle = history.row(holder).map(Row::handle).ok();
        Self {
            carried: Carried::read(earlier.iter().chain(in_frame), handle, &mut digest),
            digest,
            matched: VecDeque::new(),
            has_named_assistant: false,
        }
    }

    pub(super) fn fact(&self, kind: FactKind, place: Place, text: &str) -> Fact {
        Fact {
            kind,
            handle: self.handle(place),
            text: text.to_owned(),
        }
    }

    /// Whether the calls after `row` have made this `passage` of it out of date.
    pub(crate) fn freshness(&self, table: &ShelfLife, row: &Row, passage: &str) -> Freshness {
        let call = row.call().map(|call| Call::new(table.known_tools(), call));
        let place = self.carried.len() + row.index;
        self.digest.work.freshness(call.as_ref(), place, passage)
    }

    pub(crate) fn tasks(&self) -> &[Task] {
        self.digest.work.tasks.all()
    }

    /// The index of the message at `place`, unless it is an earlier fit's entry.
    pub(super) fn index(&self, place: Place) -> Option<usize> {
        place.index.checked_sub(self.carried.len())
    }

    pub(super) fn handle(&self, place: Place) -> Handle {
        let own = |index| Handle::of_one(index, place.fingerprint);
        match self.index(place) {
            Some(index) => own(index),
            None => self.carried.holder.unwrap_or_else(|| own(0)),
        }
    }

    /// Takes in messages that follow those taken in before.
    pub(crate) fn absorb(&mut self, table: &ShelfLife, rows: &[Row]) {
        for row in rows {
            let place = Place {
                index: self.carried.len() + row.index,
                fingerprint: row.fingerprint,
                day: row.time.map(|time| time.date()),
            };
            let (role, speaker) = (row.message.role(), row.speaker());
            let name = Some(speaker.as_str()).filter(|speaker| *speaker != role.as_str());
            let gives_facts = matches!(row.action, Action::Keep | Action::PutAside);
            let text = if gives_facts { row.body() } else { "" };
            let has_quotable_call = row.answers.as_ref().is_some_and(|call| call.is_quotable);
            let mut label = speaker.as_str();
            match (role, row.call()) {
                (Role::User, _) if row.opens_turn() => self.digest.user(place, name, text),
                (Role::Assistant, _) => {
                    let has_calls = !row.message.tool_calls().is_empty();
                    self.digest.assistant(place, name, text, has_calls);
                    self.has_named_assistant = name.is_some();
                    label = "you";
                }
                (_, Some(call)) if has_quotable_call => {
                    let tools = table.known_tools();
                    self.digest.call(tools, place, call, &row.message, text);
                }
                _ => {}
            }
            if row.is_quotable() && !row.is_orphan() {
                self.match_patterns(table, place, label, row.words());
            }
        }
    }

    fn match_patterns(&mut self, table: &ShelfLife, place: Place, speaker: &str, text: &str) {
        let found = table.kept_matches(text).take(MAX_PATTERN_LINES);
        let mut lines: Vec<Range<usize>> = found.map(|span| line_around(text, span)).collect();
        lines.sort_by_key(|line| line.start);
        for line in lines {
            let (speaker, line) = (speaker.to_owned(), text[line].to_owned());
            self.matched.retain(|old| old.line != line);
            self.matched.push_back(Matched {
                place,
                speaker,
                line,
            });
        }
        self.matched
            .drain(..self.matched.len().saturating_sub(MAX_PATTERN_LINES));
    }
}
