//! Picking the task and other statements.

use super::{Pick, Picker};
use crate::facts::FactKind;
use crate::facts::details::keys;
use crate::facts::said::Said;

impl Picker<'_> {
    /// Adds wanted statements, best first, each with all that amend it, until `limit` is spent.
    pub(super) fn statements(&mut self, limit: usize, is_wanted: impl Fn(&Said) -> bool) {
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
            let (counter, mut spent) = (&self.history.counter, self.spent);
            let fits = |place: usize| {
                spent += if self.shown[place] {
                    0
                } else {
                    entries[place].said.cost(counter)
                };
                spent <= limit
            };
            let Some(group) = statements.amendments_while(place, fits) else {
                continue;
            };
            let group = group.into_iter().filter(|&place| !self.shown[place]);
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
    pub(super) fn task(&mut self, max_tokens: usize, limit: usize) {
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
            let ends = ctxmem_text::sentences(words).map(|sentence| sentence.end);
            let whole_sentences = ends
                .filter(|&end| end < words.len() && end > words.len() / 3)
                .last();
            let clause = words
                .rfind([' ', '，', '、', '；'])
                .filter(|&at| at > words.len() * 2 / 3);
            words = &words[..whole_sentences.or(clause).unwrap_or(words.len())];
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
}
