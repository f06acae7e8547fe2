//! The calls in the log: the steps of the turn that was cut, and the calls of unknown tools.

use ctxmem_extract::Record;
use ctxmem_extract::log::Kind;
use ctxmem_extract::work::Step;
use ctxmem_text::opening;
use rustc_hash::FxHashSet;

use super::labels::{REQUEST_BELOW, UNFINISHED};
use super::page::Line;
use super::writer::Writer;
use crate::types::fact_kind::FactKind;

/// How many of its ids a call keeps where they do not all fit.
const FIRST_IDS: usize = 16;
const MARKER_BYTES: usize = 60;
/// Older steps that only read, searched or edited are left to the state.
const ROUTINE_STEPS: usize = 16;
/// The order of a call's line among those of its message: after all others.
const LAST: usize = usize::MAX;

/// How much a call's line says of its ids.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ids {
    /// An id stands only under the newest call that has it.
    Once,
    All,
    /// All, each with the other short fields of its object.
    WithNeighbours,
}

impl Writer<'_> {
    /// The percentage of the calls that are "lasting": calls of unknown tools, whose effect the state
    /// of the work cannot tell, so that the log keeps them beyond their turn.
    pub(super) fn lasting_percent(&self) -> usize {
        let steps = &self.ledger.digest.work.steps;
        let lasting = steps.lasting().count() + self.ledger.carried.calls.len();
        100 * lasting / (lasting + steps.recent().filter(|step| step.is_call).count()).max(1)
    }

    /// Says where the request that stays below the notes belongs among them.
    fn marker(&self) -> Option<Line> {
        let anchor = Some(self.visible.anchor?);
        let mut entries = self.entries.iter();
        let request = entries.find(|entry| self.ledger.index(entry.place) == anchor)?;
        let words = opening(&request.text, MARKER_BYTES);
        let text = format!("user: {words} {REQUEST_BELOW}");
        Some(self.line(request.place, LAST, &text, Vec::new()))
    }

    /// Offers the line of a step, with the marker if it follows the request below.
    fn offer_step(&mut self, line: Line, limit: usize) -> bool {
        let marker = self.marker().filter(|marker| marker.key < line.key);
        self.page.offer(marker.into_iter().chain([line]), limit)
    }

    fn call_line(&self, step: &Step, details: &str, ids: &[&Record]) -> Line {
        let call = self.relative(&step.text);
        let failed = if step.has_failed { " (failed)" } else { "" };
        let mut facts = vec![self.fact(FactKind::Command, step.place, &call)];
        for id in ids {
            facts.push(self.fact(FactKind::Identifier, step.place, &id.value));
        }
        let text = format!("call {call}{failed}{details}");
        self.line(step.place, LAST, &text, facts)
    }

    /// The place of the request whose steps the log tells.
    fn open_request(&self) -> Option<usize> {
        if self.visible.cut.is_some() {
            return self.marker().map(|marker| marker.key.1);
        }
        // A hand-off has no recent messages, and wants the steps of a turn that has not ended.
        if self.entries.last()?.kind == (Kind::Outcome { is_final: true }) {
            return None;
        }
        let request = self.entries.iter().rfind(|e| e.kind == Kind::Request)?;
        Some(request.place.index)
    }

    /// What happened between the newest request that was cut from its turn and the recent messages,
    /// from the newest back. A call that was repeated stands once.
    pub(super) fn steps(&mut self, limit: usize, with_routine: bool) {
        let Some(start) = self.open_request() else {
            return;
        };
        let steps = self.ledger.digest.work.steps.recent().rev();
        let steps = steps.take_while(|step| step.place.index > start);
        let steps: Vec<&Step> = steps.filter(|step| !self.shows_call(step.place)).collect();
        let mut seen = FxHashSet::default();
        for (age, step) in steps.into_iter().enumerate() {
            let kind = if step.is_call {
                FactKind::Command
            } else {
                FactKind::Outcome
            };
            let is_spare = step.is_routine && (!with_routine || age >= ROUTINE_STEPS);
            if is_spare || !self.keeps(kind) || !seen.insert(&step.text) {
                continue;
            }
            let line = if step.is_call {
                self.call_line(step, "", &[])
            } else if self.log_text(step.place).is_some() {
                continue;
            } else {
                let fact = self.fact(kind, step.place, &step.text);
                let text = format!("you{UNFINISHED}: {}", step.text);
                self.line(step.place, LAST, &text, vec![fact])
            };
            if !self.offer_step(line, limit) {
                return;
            }
        }
    }

    /// The calls of unknown tools with their ids, newest first.
    pub(super) fn lasting_calls(&mut self, limit: usize, ids: Ids) {
        // Beside other work, such calls are side jobs, whose long records must not crowd it out.
        let is_main_work = self.lasting_percent() > 50;
        let ids = if is_main_work { ids } else { Ids::Once };
        let counts = if is_main_work {
            [usize::MAX, FIRST_IDS, 0]
        } else {
            [FIRST_IDS / 4, 1, 0]
        };
        let mut seen: FxHashSet<&str> = FxHashSet::default();
        let steps = self.ledger.digest.work.steps.lasting().rev();
        let steps = steps.filter(|step| {
            self.keeps(FactKind::Command)
                && !self.shows_whole(step.place)
                && !self.is_pinned(step.place)
        });
        for step in steps.collect::<Vec<_>>() {
            if ids != Ids::Once {
                seen.clear();
            }
            for count in counts {
                let mut with_its = seen.clone();
                let line = self.lasting_line(step, count, ids, &mut with_its);
                if self.page.has_longer(&line) || self.offer_step(line, limit) {
                    seen = with_its;
                    break;
                }
            }
        }
        for (place, text) in self.ledger.carried.calls.iter().rev() {
            let fact = self.fact(FactKind::Command, *place, text);
            self.page
                .offer([self.line(*place, LAST, text, vec![fact])], limit);
        }
    }

    /// The call with up to `count` of the ids that it sent, and of those that it returned, which are
    /// not yet `seen`.
    fn lasting_line<'s>(
        &self,
        step: &'s Step,
        count: usize,
        ids: Ids,
        seen: &mut FxHashSet<&'s str>,
    ) -> Line {
        let shows_ids = self.keeps(FactKind::Identifier);
        let count = if shows_ids { count } else { 0 };
        let (mut details, mut all) = (String::new(), Vec::new());
        for (verb, records) in [("sent", &step.sent), ("returned", &step.returned)] {
            let unseen = records.iter().filter(|id| seen.insert(&id.value));
            let new: Vec<&Record> = unseen.take(count).collect();
            let is_shown = |id: &Record| new.iter().any(|new| new.value == id.value);
            if !new.is_empty() {
                details += &format!("; {verb} {}", listed(&new, ids == Ids::WithNeighbours));
                if !records.iter().all(is_shown) {
                    details += " …";
                }
            }
            all.extend(new);
        }
        if let Some(result) = &step.result {
            details += &format!("; returned \"{result}\"");
        }
        self.call_line(step, &details, &all)
    }
}

/// `field a, b; other c`, with the neighbours of each id in brackets if `in_full`.
fn listed(ids: &[&Record], in_full: bool) -> String {
    let mut fields: Vec<(&str, Vec<String>)> = Vec::new();
    for id in ids {
        let value = match id.neighbours.as_ref().filter(|_| in_full) {
            Some(neighbours) => format!("{} ({neighbours})", id.value),
            None => id.value.clone(),
        };
        match fields.iter_mut().find(|(field, _)| *field == id.field) {
            Some((_, values)) => values.push(value),
            None => fields.push((&id.field, vec![value])),
        }
    }
    let field = |(name, values): &(&str, Vec<String>)| format!("{name} {}", values.join(", "));
    let fields: Vec<String> = fields.iter().map(field).collect();
    fields.join("; ").trim_start().to_owned()
}
