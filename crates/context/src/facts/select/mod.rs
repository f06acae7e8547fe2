//! Filling the facts slot: the user's rules first, then the task, other statements and details.

mod details;
mod statements;
mod visible;

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::draft::Notes;
use crate::facts::Ledger;
use crate::facts::details::{Detail, Layout};
use crate::facts::layout;
use crate::facts::said::Said;
use crate::frame::Heading;
use crate::history::History;
use crate::receipt::Fact;
use crate::statements::{LIKELY, SURE};
use crate::summary::words_of;

pub(crate) use self::visible::Visible;

/// Few sentences that are not rules come this far.
const CERTAIN: f32 = 0.85;
const LEAST_TASK: usize = 24;
const MOST_TASK: usize = 600;

#[derive(Clone, Copy)]
pub(crate) struct Room {
    pub all: usize,
    /// The most that anything but rules may take.
    pub details: usize,
    /// The most that all but the task and the certain rules may take.
    pub doubtful: usize,
}

/// The facts that one compaction keeps.
#[derive(Default)]
pub(crate) struct Selection {
    text: String,
    kept: Vec<Fact>,
    overflow: Vec<Fact>,
    stale: Vec<(usize, Range<usize>, String)>,
}

impl Selection {
    /// Whether a summary's point repeats a kept fact, or a rule that no longer holds as it stands.
    pub(crate) fn covers(&self, point: &str) -> bool {
        let words = words_of(point);
        self.text.contains(words)
            || self
                .stale
                .iter()
                .any(|(.., rule)| point.contains(rule) || rule.contains(words))
    }

    pub(crate) fn write_into(self, notes: &mut Notes) {
        notes.facts = self.text;
        notes.kept_facts = self.kept;
        notes.overflow = self.overflow;
        notes.stale = self
            .stale
            .into_iter()
            .map(|(message, span, _)| (message, span))
            .collect();
    }
}

/// One thing to show, in the order of choosing, so that the last chosen is the first to go.
pub(super) enum Pick {
    /// Statements that stand or fall together, each with its entry.
    Said(Vec<(usize, String)>),
    Detail(Arc<Detail>),
    /// The bracket after a detail that was picked before.
    More(Arc<Detail>),
}

struct Picker<'a> {
    ledger: &'a Ledger,
    history: &'a History,
    visible: &'a Visible,
    picks: Vec<Pick>,
    /// By place in the ledger: whether the statement is in the context.
    shown: Vec<bool>,
    known: FxHashSet<u64>,
    spent: usize,
}

impl Ledger {
    pub(crate) fn select(&self, history: &History, visible: &Visible, room: Room) -> Selection {
        let entries = &self.statements.entries;
        let mut picker = Picker {
            ledger: self,
            history,
            visible,
            picks: Vec::new(),
            shown: entries
                .iter()
                .map(|entry| visible.shows_said(&entry.said))
                .collect(),
            known: visible.names.clone(),
            spent: history.counter.text(Heading::Facts.line()) + 1,
        };
        let in_place = picker.shown.clone();
        let has_tool_use = history.totals(self.details.now + 1).tool_use > 0;
        let is_certain_rule = |said: &Said| said.kind.binds() && said.confidence >= CERTAIN;
        let is_sure_rule = |said: &Said| said.kind.binds() && said.confidence >= SURE;
        picker.statements(room.all * 7 / 10, is_certain_rule);
        let mut most = room.all.min(picker.spent + room.doubtful);
        picker.statements(most.min(room.all * 7 / 10), is_sure_rule);
        let before_details = picker.spent;
        picker.task((room.details / 3).clamp(LEAST_TASK, MOST_TASK), room.all);
        let task = picker.spent - before_details;
        most = room.all.min(most + task);
        let for_rules = if has_tool_use { room.all / 2 } else { room.all };
        picker.statements(for_rules, is_certain_rule);
        picker.statements(for_rules.min(most), |said| {
            said.kind.binds() && said.confidence >= LIKELY
        });
        let limit = most.min(picker.spent + room.details.saturating_sub(task));
        let part = picker.spent
            + limit.saturating_sub(picker.spent) * if has_tool_use { 3 } else { 7 } / 10;
        picker.statements(part, |said| said.confidence >= LIKELY);
        picker.details(limit);
        picker.statements(limit, |said| said.confidence >= LIKELY || said.kind.binds());
        picker.statements(room.all, is_certain_rule);
        picker.statements(most, |said| {
            said.kind.binds() && (said.confidence >= LIKELY || !has_tool_use)
        });

        let mut picks = picker.picks;
        let mut text = layout::write(self, &picks);
        // Costs were added up piece by piece, which is close but not exact.
        while history.counter.text(&text) >= room.all && picks.pop().is_some() {
            text = layout::write(self, &picks);
        }
        self.account(text, &picks, in_place)
    }

    fn account(&self, text: String, picks: &[Pick], mut shown: Vec<bool>) -> Selection {
        let entries = &self.statements.entries;
        let mut kept = Vec::new();
        for pick in picks {
            match pick {
                Pick::Said(group) => {
                    for (place, entry) in group {
                        shown[*place] = true;
                        let said = &entries[*place].said;
                        kept.push(Fact::new(
                            said.kind,
                            said.handle,
                            &entry[said.label.len() + 2..],
                        ));
                    }
                }
                Pick::Detail(detail) if detail.layout == Layout::Header => {
                    kept.push(Fact::new(detail.kind, detail.handle, &detail.origin.header));
                }
                Pick::Detail(detail) => {
                    kept.push(Fact::new(detail.kind, detail.handle, &detail.text))
                }
                Pick::More(_) => {}
            }
        }
        kept.sort_by_key(|fact| fact.handle.range().start);

        let mut selection = Selection::default();
        for (place, entry) in entries.iter().enumerate() {
            let said = &entry.said;
            if !shown[place]
                && said.confidence >= LIKELY
                && !said.only_amends()
                && !text.contains(&said.text)
            {
                selection
                    .overflow
                    .push(Fact::new(said.kind, said.handle, &said.text));
            }
            if said.kind.binds() && said.confidence >= LIKELY && !entry.amended_by.is_empty() {
                selection
                    .stale
                    .push((said.message, said.span.clone(), said.text.clone()));
            }
        }
        Selection {
            text,
            kept,
            ..selection
        }
    }
}
