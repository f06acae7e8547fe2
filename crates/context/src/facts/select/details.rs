//! Picking names, errors and files by their value per token.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Pick, Picker};
use crate::facts::FactKind;
use crate::facts::details::{Detail, Layout};
use crate::frame::Heading;

/// Value per token below which a detail is noise.
const LEAST_DENSITY: f32 = 0.012;

impl Picker<'_> {
    /// Adds the details that give the most value per token, until `limit` is spent.
    pub(super) fn details(&mut self, limit: usize) {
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
            if self.spent + 4 > limit {
                break;
            }
            if taken.contains(&place) {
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
