//! What the writers of the log and of the state of the work share: the page, and what is in view.

use std::collections::BTreeMap;
use std::ops::Range;

use ctxmem_extract::Place;
use ctxmem_extract::log::{Entry, Kind};
use ctxmem_extract::picks::Sentence;
use ctxmem_message::Message;

use super::labels::{self, WorkRow, fact_kind};
use super::ledger::Ledger;
use super::page::{Line, Page};
use crate::history::log::{History, Loaded};
use crate::shorten::marker::is_clipped;
use crate::types::draft::Forms;
use crate::types::fact_kind::FactKind;
use crate::types::frame::Heading;
use crate::types::receipt::Fact;
use crate::types::shelf_life::{Action, ShelfLife};

/// What the model sees in place, and so need not be told again.
#[derive(Default)]
pub(crate) struct Visible<'a> {
    /// The kept messages, each in the form that it takes, and whether its text is whole.
    kept: BTreeMap<usize, (&'a Message, bool)>,
    /// The results among them whose call has lost some of its arguments.
    unexplained: Vec<usize>,
    /// Pins, which stand in front of the notes.
    pinned: Vec<usize>,
    hides_handles: bool,
    /// The user's message that stays, although the first steps of its turn do not.
    pub(super) anchor: Option<usize>,
    /// The first message that stays after that one.
    pub(super) cut: Option<usize>,
}

impl<'a> Visible<'a> {
    /// The `recent` messages with their anchor, some of which have shorter `forms`.
    pub(crate) fn new(
        history: &'a History,
        recent: Range<usize>,
        forms: &'a Forms,
    ) -> Loaded<Self> {
        let pinned = history.staying().filter(|row| row.always_stays());
        let newest = history.len().checked_sub(1).map(|last| history.row(last));
        let mut visible = Self {
            pinned: pinned.map(|row| row.index).collect(),
            hides_handles: newest.transpose()?.is_some_and(|row| !row.shows_handle),
            anchor: history.anchor(recent.start)?.map(|anchor| anchor.index),
            cut: Some(recent.start),
            ..Self::default()
        };
        for row in history.anchored(recent)? {
            let form = forms.get(&row.index).map_or(&row.message, |(form, _)| form);
            let is_whole = row.marker_len.is_none() && form.text() == row.message.text();
            visible.kept.insert(row.index, (form, is_whole));
            if let (Some((opener, _)), Some(answered)) = (forms.get(&row.opener), &row.answers)
                && opener
                    .tool_calls()
                    .get(answered.call)
                    .is_some_and(is_clipped)
            {
                visible.unexplained.push(row.index);
            }
        }
        Ok(visible)
    }

    /// Whether a call that stays has `text` among its arguments.
    pub(super) fn has_argument(&self, text: &str) -> bool {
        let mut calls = self.kept.values().flat_map(|(form, _)| form.tool_calls());
        calls.any(|call| call.arguments().contains(text))
    }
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
        match self.root.filter(|_| self.shows_row(WorkRow::Root)) {
            Some(root) => call.replace(&format!(" {root}/"), " "),
            None => call.to_owned(),
        }
    }

    /// The line that the page has for what was said at `place`.
    pub(super) fn log_text(&self, place: Place) -> Option<&str> {
        self.page.text((Heading::Log, place.index, 0))
    }

    /// How many entries of this kind the log has after `place`.
    pub(super) fn count_after(&self, place: Place, kind: &Kind) -> usize {
        let later = self.entries.iter().filter(|e| e.place.index > place.index);
        later.filter(|entry| entry.kind == *kind).count()
    }

    pub(super) fn shows_row(&self, row: WorkRow) -> bool {
        self.page.text((Heading::Work, row as usize, 0)).is_some()
    }

    pub(super) fn fact(&self, kind: FactKind, place: Place, text: &str) -> Fact {
        self.ledger.fact(kind, place, text)
    }

    pub(super) fn is_pinned(&self, place: Place) -> bool {
        let index = self.ledger.index(place);
        index.is_some_and(|index| self.visible.pinned.contains(&index))
    }

    /// Whether `text` of the message at `place` stands after the notes.
    pub(super) fn shows(&self, place: Place, text: &str) -> bool {
        let form = self.form(place);
        form.is_some_and(|(form, is_whole)| is_whole || form.text().contains(text))
    }

    /// Whether the text of the message at `place` stays as it is.
    pub(super) fn shows_whole(&self, place: Place) -> bool {
        self.form(place).is_some_and(|(_, is_whole)| is_whole)
    }

    fn form(&self, place: Place) -> Option<(&Message, bool)> {
        self.visible.kept.get(&self.ledger.index(place)?).copied()
    }

    /// How an entry names its message. A hand-off is read apart from the conversation, so there the
    /// handle has its check letters.
    pub(super) fn cite(&self, place: Place) -> Option<String> {
        match (self.ledger.index(place), self.visible.cut) {
            _ if self.visible.hides_handles => None,
            (None, _) => self.ledger.carried.handles.get(place.index)?.clone(),
            (Some(index), Some(_)) => Some(format!("m{}", index + 1)),
            (Some(_), None) => Some(self.ledger.handle(place).to_string()),
        }
    }

    /// A line of the log. `order` parts the lines of one message.
    pub(super) fn line(&self, place: Place, order: usize, text: &str, facts: Vec<Fact>) -> Line {
        let text = match self.cite(place) {
            Some(handle) => format!("{handle} {text}"),
            None => text.to_owned(),
        };
        Line {
            key: (Heading::Log, place.index, order),
            text,
            day: place.day,
            facts,
        }
    }

    /// The line of an entry, with `text` as its words.
    pub(super) fn spoken(&self, entry: &Entry, text: &str) -> Line {
        let label = self.relative(&labels::label(
            &entry.kind,
            entry.name.as_deref(),
            !text.is_empty(),
        ));
        let (words, line) = match text {
            "" => (label.as_str(), label.clone()),
            _ => (text, format!("{label}: {text}")),
        };
        let fact = self.fact(fact_kind(&entry.kind), entry.place, words);
        self.line(entry.place, 0, &line, vec![fact])
    }

    /// The lines that `keep` patterns match, newest first.
    pub(super) fn patterns(&mut self, limit: usize) {
        for (order, matched) in self.ledger.matched.iter().enumerate().rev() {
            if !self.shows(matched.place, &matched.line) {
                let text = format!("{}: {}", matched.speaker, matched.line);
                let fact = self.fact(FactKind::Pattern, matched.place, &matched.line);
                let line = self.line(matched.place, 1 + order, &text, vec![fact]);
                self.page.offer([line], limit);
            }
        }
    }
}
