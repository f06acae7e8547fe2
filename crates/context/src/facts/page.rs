//! Packs lines of facts into a token limit. They are added by priority, and printed by `Key`.

use std::collections::BTreeMap;

use ctxmem_budget::Counter;
use jiff::civil::Date;

use crate::types::frame::{self, Heading, line_cost};
use crate::types::receipt::Fact;
use crate::types::wording::with_weekday;

/// Few texts have more bytes than this for each token, so a longer line need not be counted.
const MAX_BYTES_PER_TOKEN: usize = 8;
/// About what a line with a date and its weekday costs.
const DATE_TOKENS: usize = 10;

/// Where a line stands: its section, then its message or its row, then its order within that.
pub(super) type Key = (Heading, usize, usize);

#[derive(Clone)]
pub(super) struct Line {
    pub key: Key,
    pub text: String,
    pub day: Option<Date>,
    /// What the receipt lists for it.
    pub facts: Vec<Fact>,
}

/// A line and its tokens.
type Costed = (Line, usize);

pub(super) struct Page<'a> {
    counter: &'a Counter,
    lines: BTreeMap<Key, Costed>,
    /// For each accepted offer, what its lines replaced.
    undo: Vec<Vec<(Key, Option<Costed>)>>,
    pub spent: usize,
}

impl<'a> Page<'a> {
    pub(super) fn new(counter: &'a Counter) -> Self {
        Self {
            counter,
            lines: BTreeMap::new(),
            undo: Vec::new(),
            spent: 0,
        }
    }

    pub(super) fn text(&self, key: Key) -> Option<&str> {
        self.lines.get(&key).map(|(line, _)| line.text.as_str())
    }

    /// Takes all of `lines`, each in place of any with its key, if the page then costs at most
    /// `limit` or no more than before.
    pub(super) fn offer(&mut self, lines: impl IntoIterator<Item = Line>, limit: usize) -> bool {
        let (before, mut replaced) = (self.spent, Vec::new());
        let limit = limit.max(before);
        let mut fits = true;
        for mut line in lines {
            line.text = frame::entry(&line.text);
            let old = self.lines.get(&line.key);
            if old.is_some_and(|(old, _)| old.text == line.text) {
                continue;
            }
            let without = self.spent - old.map_or(0, |(_, tokens)| *tokens);
            let left = limit.saturating_sub(without);
            fits = line.text.len() / MAX_BYTES_PER_TOKEN <= left;
            if !fits {
                break;
            }
            let tokens = line_cost(self.counter, &line.text);
            self.spent = without + tokens + self.overhead(&line);
            replaced.push((line.key, self.lines.insert(line.key, (line, tokens))));
        }
        self.undo.push(replaced);
        fits &= self.spent <= limit;
        if !fits {
            self.take_back();
            self.spent = before;
        }
        fits
    }

    /// As [`offer`](Self::offer) for one form of a line. A longer form that is there already stays,
    /// and counts as success.
    pub(super) fn offer_longer(&mut self, line: Line, limit: usize) -> bool {
        self.has_longer(&line) || self.offer([line], limit)
    }

    pub(super) fn has_longer(&self, line: &Line) -> bool {
        self.text(line.key)
            .is_some_and(|old| old.len() >= line.text.len())
    }

    /// The heading and the date that `line` would be the first to need.
    fn overhead(&self, line: &Line) -> usize {
        let heading = line.key.0;
        let (first, last) = ((heading, 0, 0), (heading, usize::MAX, usize::MAX));
        let before = self.lines.range(first..=line.key).next_back();
        let after = self.lines.range(line.key..=last).next();
        let mut neighbours = before.into_iter().chain(after);
        let mut tokens = 0;
        if before.is_none() && after.is_none() {
            tokens += self.counter.text(heading.line()) + 1;
        }
        if line.day.is_some() && !neighbours.any(|(_, (other, _))| other.day == line.day) {
            tokens += DATE_TOKENS;
        }
        tokens
    }

    fn take_back(&mut self) -> bool {
        let Some(replaced) = self.undo.pop() else {
            return false;
        };
        for (key, old) in replaced.into_iter().rev() {
            match old {
                Some(old) => self.lines.insert(key, old),
                None => self.lines.remove(&key),
            };
        }
        true
    }

    /// The entries of one section, with a date wherever the day changes.
    pub(super) fn entries(&self, heading: Heading) -> Vec<String> {
        let (mut entries, mut current) = (Vec::new(), None);
        let lines = self.lines.values();
        for (line, _) in lines.filter(|(line, _)| line.key.0 == heading) {
            if let Some(day) = line.day.filter(|day| current.replace(*day) != Some(*day)) {
                entries.push(with_weekday(day));
            }
            entries.push(line.text.clone());
        }
        entries
    }

    pub(super) fn facts(&self) -> impl Iterator<Item = &Fact> {
        self.lines.values().flat_map(|(line, _)| &line.facts)
    }

    /// The page as text of under `room` tokens. Costs were added up line by line, which is close
    /// but not exact, so the last offers may have to go again.
    pub(super) fn finish(&mut self, room: usize) -> String {
        loop {
            let sections =
                [Heading::Log, Heading::Work].map(|heading| heading.over(&self.entries(heading)));
            let text = sections.join("\n").trim().to_owned();
            // An offer that changed nothing is no reason to count again.
            self.undo.retain(|replaced| !replaced.is_empty());
            if self.counter.text(&text) < room || !self.take_back() {
                return text;
            }
        }
    }
}
