//! Filling the facts slot: the user's rules first, then the task, other statements and details.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::Arc;

use ctxmem_message::Message;
use rustc_hash::{FxHashMap, FxHashSet};

use super::details::{Detail, Layout, keys};
use super::layout;
use super::said::Said;
use super::{FactKind, Ledger};
use crate::draft::Notes;
use crate::frame::Heading;
use crate::history::History;
use crate::receipt::Fact;
use crate::summary::words_of;

const SURE: f32 = 0.7;
pub(super) const LIKELY: f32 = 0.4;
/// Value per token below which a detail is noise.
const LEAST_DENSITY: f32 = 0.012;
const LEAST_TASK: usize = 24;
const MOST_TASK: usize = 600;

#[derive(Clone, Copy)]
pub(crate) struct Room {
    pub all: usize,
    /// The most that anything but rules may take.
    pub details: usize,
}

/// What the model sees in place, and so need not be told again.
pub(crate) struct Visible {
    whole: FxHashSet<usize>,
    shortened: FxHashMap<usize, Message>,
    names: FxHashSet<u64>,
}

impl Visible {
    /// From the kept messages before `end`, each with its shorter form if it has one.
    pub(crate) fn new<'a>(
        history: &History,
        end: usize,
        kept: impl Iterator<Item = (usize, Option<&'a Message>)>,
    ) -> Self {
        let mut visible = Self {
            whole: FxHashSet::default(),
            shortened: FxHashMap::default(),
            names: FxHashSet::default(),
        };
        let staying = history
            .staying
            .iter()
            .filter(|&&index| index < end)
            .map(|&index| (index, None));
        for (index, form) in kept
            .filter(|(index, _)| !history[*index].is_orphan())
            .chain(staying)
        {
            let message = form.unwrap_or(&history[index].message);
            visible.names.extend(keys(message.text()));
            for call in message.tool_calls() {
                visible.names.extend(keys(
                    &call.arguments().replace("\\n", " ").replace("\\\"", " "),
                ));
            }
            match form {
                Some(form) => drop(visible.shortened.insert(index, form.clone())),
                None => drop(visible.whole.insert(index)),
            }
        }
        visible
    }

    fn shows(&self, message: usize, text: &str) -> bool {
        let holds = |form: &Message| !text.is_empty() && form.text().contains(text);
        self.whole.contains(&message) || self.shortened.get(&message).is_some_and(holds)
    }

    /// A fact from an earlier fit's frame has no span, and is gone with that frame.
    fn shows_said(&self, said: &Said) -> bool {
        !said.span.is_empty() && self.shows(said.message, &said.text)
    }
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
        let most_of = |part: usize| {
            if has_tool_use {
                room.all * part / 10
            } else {
                room.all
            }
        };

        picker.statements(most_of(7), |said| {
            said.kind.binds() && said.confidence >= SURE
        });
        let before_details = picker.spent;
        picker.task((room.details / 3).clamp(LEAST_TASK, MOST_TASK), room.all);
        let task = picker.spent - before_details;
        picker.statements(most_of(5).max(picker.spent), |said| {
            said.kind.binds() && said.confidence >= LIKELY
        });
        let limit = room
            .all
            .min(picker.spent + room.details.saturating_sub(task));
        let part = picker.spent
            + limit.saturating_sub(picker.spent) * if has_tool_use { 3 } else { 7 } / 10;
        picker.statements(part, |said| said.confidence >= LIKELY);
        picker.details(limit);
        picker.statements(limit, |said| said.confidence >= LIKELY || said.kind.binds());
        picker.statements(room.all, |said| {
            said.kind.binds() && said.confidence >= LIKELY
        });

        let mut picks = picker.picks;
        let mut text = layout::write(self, &picks);
        // Costs were added up piece by piece, which is close but not exact.
        while history.counter.text(&text) >= room.all && picks.pop().is_some() {
            text = layout::write(self, &picks);
        }
        self.account(history, text, &picks, in_place)
    }

    fn account(
        &self,
        history: &History,
        text: String,
        picks: &[Pick],
        mut shown: Vec<bool>,
    ) -> Selection {
        let entries = &self.statements.entries;
        let fact = |kind, message, text: &str| Fact {
            kind,
            handle: history.handle_of(message),
            text: text.to_owned(),
        };
        let mut kept = Vec::new();
        for pick in picks {
            match pick {
                Pick::Said(group) => {
                    for (place, entry) in group {
                        shown[*place] = true;
                        let said = &entries[*place].said;
                        kept.push(fact(
                            said.kind,
                            said.message,
                            &entry[said.label.len() + 2..],
                        ));
                    }
                }
                Pick::Detail(detail) if detail.layout == Layout::Header => {
                    kept.push(fact(detail.kind, detail.message, &detail.origin.header));
                }
                Pick::Detail(detail) => kept.push(fact(detail.kind, detail.message, &detail.text)),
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
                    .push(fact(said.kind, said.message, &said.text));
            }
            if said.kind.binds()
                && self.statements.with_amendments(place)[1..]
                    .iter()
                    .any(|&later| !shown[later])
            {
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

impl Picker<'_> {
    /// Adds wanted statements, best first, each with all that amend it, until `limit` is spent.
    fn statements(&mut self, limit: usize, is_wanted: impl Fn(&Said) -> bool) {
        let statements = &self.ledger.statements;
        let entries = &statements.entries;
        let rank = |place: usize| {
            let said = &entries[place].said;
            let freshness = (said.message + 1) as f32 / (self.ledger.details.now + 1) as f32;
            let standing = if entries[place].amended_by.is_empty() || said.kind.binds() {
                1.0
            } else {
                0.6
            };
            let voice = if said.by_user { 1.0 } else { 0.8 };
            let age = if said.kind.binds() { 0.05 } else { 0.3 };
            said.confidence * standing * voice + age * freshness - said.text.len() as f32 / 2_000.0
        };
        let is_candidate = |place: &usize| {
            let said = &entries[*place].said;
            !self.shown[*place]
                && said.kind != FactKind::Task
                && !said.only_amends()
                && is_wanted(said)
        };
        let mut ranked: Vec<(f32, usize)> = (0..entries.len())
            .filter(is_candidate)
            .map(|p| (rank(p), p))
            .collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, place) in ranked {
            if self.shown[place] || self.spent + 8 > limit {
                continue;
            }
            let group = statements
                .with_amendments(place)
                .into_iter()
                .filter(|&place| !self.shown[place]);
            self.take(
                group
                    .map(|place| (place, entries[place].said.entry()))
                    .collect(),
                limit,
            );
        }
    }

    fn take(&mut self, group: Vec<(usize, String)>, limit: usize) -> bool {
        let cost: usize = group
            .iter()
            .map(|(_, entry)| self.history.counter.text(entry) + 2)
            .sum();
        if self.spent + cost > limit {
            return false;
        }
        self.spent += cost;
        for (place, entry) in &group {
            self.shown[*place] = true;
            self.known.extend(keys(entry));
        }
        self.picks.push(Pick::Said(group));
        true
    }

    /// Adds the task, or as much of its start as `max_tokens` holds.
    fn task(&mut self, max_tokens: usize, limit: usize) {
        let entries = &self.ledger.statements.entries;
        let Some(place) = entries
            .iter()
            .position(|entry| entry.said.kind == FactKind::Task)
        else {
            return;
        };
        let task = &entries[place].said;
        let is_in_place =
            !task.span.is_empty() && self.visible.shortened.contains_key(&task.message);
        if self.shown[place] || is_in_place {
            self.shown[place] = true;
            return;
        }
        let mut words = self
            .history
            .counter
            .tokenizer()
            .head(&task.text, max_tokens);
        let mut entry = task.entry();
        if words.len() < task.text.len() {
            let ends = ctxmem_recall::text::sentences(words).map(|sentence| sentence.end);
            let whole_sentences = ends
                .filter(|&end| end < words.len() && end > words.len() / 3)
                .last();
            words = &words[..whole_sentences.or(words.rfind(' ')).unwrap_or(words.len())];
            entry = format!("{}: {words} […]", task.label);
        }
        // A rule inside the task is shown with it, and so needs its amendments too.
        let inside: Vec<usize> = (0..entries.len())
            .filter(|&other| other != place && entries[other].said.message == task.message)
            .filter(|&other| words.contains(&entries[other].said.text))
            .collect();
        let mut amendments: Vec<usize> = inside
            .iter()
            .flat_map(|&p| self.ledger.statements.with_amendments(p))
            .collect();
        amendments.retain(|other| !self.shown[*other] && !inside.contains(other));
        amendments.sort_unstable();
        amendments.dedup();
        let amendments = amendments
            .into_iter()
            .map(|other| (other, entries[other].said.entry()));
        if self.take(
            [(place, entry)].into_iter().chain(amendments).collect(),
            limit,
        ) {
            inside
                .into_iter()
                .for_each(|other| self.shown[other] = true);
        }
    }

    /// Adds the details that give the most value per token, until `limit` is spent.
    fn details(&mut self, limit: usize) {
        let (details, counter) = (&self.ledger.details, &self.history.counter);
        let heading = counter.text(Heading::Tools.line()) + 1;
        let mut opened = Opened::default();
        let is_candidate = |detail: &Detail| {
            matches!(detail.kind, FactKind::File | FactKind::Todo)
                || !self.visible.shows(detail.message, &detail.text)
        };
        let mut by_origin: FxHashMap<(usize, usize), Vec<usize>> = FxHashMap::default();
        let mut heap = BinaryHeap::new();
        // Bytes stand in for tokens here, so that only the few details that get picked are counted.
        let density = |place: usize, known: &FxHashSet<u64>, opened: &Opened| {
            let detail = &details.pool[place];
            let extra: usize = opened.missing(detail).map(str::len).sum();
            Ranked(
                details.value(detail, known) / ((detail.text.len() + extra) as f32 / 3.0 + 2.0),
                place,
            )
        };
        for (place, detail) in details
            .pool
            .iter()
            .enumerate()
            .filter(|(_, detail)| is_candidate(detail))
        {
            by_origin
                .entry(detail.origin.place)
                .or_default()
                .push(place);
            heap.push(density(place, &self.known, &opened));
        }

        let mut taken = FxHashSet::default();
        while let Some(Ranked(hoped, place)) = heap.pop().filter(|best| best.0 >= LEAST_DENSITY) {
            let detail = &details.pool[place];
            if taken.contains(&place) || self.spent + 4 > limit {
                continue;
            }
            let now = density(place, &self.known, &opened);
            if now.0 < hoped {
                heap.push(now);
                continue;
            }
            let extra: usize = opened
                .missing(detail)
                .map(|text| counter.text(text) + 2)
                .sum();
            let first_tool = !detail.origin.is_speech && !opened.has_tool_use;
            let cost = detail.tokens(counter) + extra + if first_tool { heading } else { 0 };
            if self.spent + cost > limit {
                continue;
            }
            self.spent += cost;
            taken.insert(place);
            self.known
                .extend(detail.names.iter().chain(&detail.origin.names));
            self.picks.push(Pick::Detail(detail.clone()));
            if extra > 0 {
                opened.open(detail);
                let cheaper = by_origin.get(&detail.origin.place).into_iter().flatten();
                heap.extend(cheaper.map(|&sibling| density(sibling, &self.known, &opened)));
            }
        }
        self.brackets(limit);
    }

    /// Spends what is left on the fields that say more about the ids already picked.
    fn brackets(&mut self, limit: usize) {
        for place in 0..self.picks.len() {
            let Pick::Detail(detail) = &self.picks[place] else {
                continue;
            };
            let Some(more) = &detail.more else { continue };
            let cost = self.history.counter.text(more) + 2;
            if self.spent + cost <= limit {
                self.spent += cost;
                self.picks.push(Pick::More(detail.clone()));
            }
        }
    }
}

/// The headers and field names that are already paid for.
#[derive(Default)]
struct Opened {
    origins: FxHashMap<(usize, usize), Vec<String>>,
    has_tool_use: bool,
}

impl Opened {
    fn missing<'a>(&self, detail: &'a Detail) -> impl Iterator<Item = &'a str> + use<'a> {
        let fields = self.origins.get(&detail.origin.place);
        let header = fields.is_none().then_some(detail.origin.header.as_str());
        let field = match &detail.layout {
            Layout::Field(field) if !fields.is_some_and(|open| open.contains(field)) => {
                Some(field.as_str())
            }
            _ => None,
        };
        header.into_iter().chain(field)
    }

    fn open(&mut self, detail: &Detail) {
        self.has_tool_use |= !detail.origin.is_speech;
        let fields = self.origins.entry(detail.origin.place).or_default();
        if let Layout::Field(field) = &detail.layout {
            fields.push(field.clone());
        }
    }
}

/// A density and a place in the pool. Of equals, the newer comes first.
#[derive(PartialEq)]
struct Ranked(f32, usize);

impl Eq for Ranked {}

impl Ord for Ranked {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0).then(self.1.cmp(&other.1))
    }
}

impl PartialOrd for Ranked {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
