//! Names and errors with the words around them, and how much each name has been in use.

use std::sync::{Arc, OnceLock};

use ctxmem_budget::Counter;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::FactKind;
use super::names::{NameKind, name_key, names};
use crate::Handle;

const POOL: usize = 3_000;
const MOST_NAMES: usize = 20_000;
/// After this many messages without a mention, a name counts half.
const HALF_LIFE: f32 = 40.0;

/// Where details come from: a tool call, a speaker's message, or a list such as the files changed.
#[derive(Serialize, Deserialize)]
pub(super) struct Origin {
    pub header: String,
    pub names: Vec<u64>,
    /// Details are shown in the order of this key.
    pub place: (usize, usize),
    /// Whether this is someone's words, not tool use.
    pub is_speech: bool,
}

impl Origin {
    pub(super) fn new(header: String, place: (usize, usize), is_speech: bool) -> Self {
        Self {
            names: Vec::new(),
            header,
            place,
            is_speech,
        }
    }
}

/// How a detail stands under its origin.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Layout {
    /// The origin's header says it all.
    Header,
    /// In a list after the header, behind its field's name if it has one.
    Field(String),
    /// On a line of its own.
    Line,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Detail {
    #[serde(with = "super::kind::numbered")]
    pub kind: FactKind,
    pub origin: Arc<Origin>,
    pub message: usize,
    pub handle: Handle,
    pub layout: Layout,
    pub text: String,
    /// Shown in brackets where there is room.
    pub more: Option<String>,
    pub names: Vec<u64>,
    /// What it is worth beside its names.
    pub worth: f32,
    /// How many details came before it.
    pub serial: usize,
    #[serde(skip)]
    tokens: OnceLock<usize>,
}

impl Detail {
    pub(super) fn new(
        kind: FactKind,
        origin: &Arc<Origin>,
        handle: Handle,
        layout: Layout,
        text: &str,
    ) -> Self {
        let mut names = keys(text);
        if names.is_empty() && matches!(layout, Layout::Field(_)) {
            names.push(name_key(text));
        }
        Self {
            kind,
            origin: origin.clone(),
            message: handle.range().start,
            handle,
            layout,
            text: crate::frame::entry(text),
            more: None,
            names,
            worth: 0.0,
            serial: 0,
            tokens: OnceLock::new(),
        }
    }

    pub(super) fn worth(self, worth: f32) -> Self {
        Self { worth, ..self }
    }

    pub(super) fn tokens(&self, counter: &Counter) -> usize {
        *self.tokens.get_or_init(|| match self.layout {
            Layout::Header => 0,
            Layout::Field(_) => counter.text(&self.text) + 1,
            Layout::Line => counter.text(&self.text) + 2,
        })
    }
}

pub(super) fn keys(text: &str) -> Vec<u64> {
    let mut keys: Vec<u64> = names(text).map(|name| name_key(&text[name.span])).collect();
    keys.sort_unstable();
    keys.dedup();
    keys
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Use {
    weight: f32,
    last: usize,
    is_symbol: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Details {
    pub pool: Vec<Arc<Detail>>,
    uses: FxHashMap<u64, Use>,
    /// The newest message taken in.
    pub now: usize,
    added: usize,
}

impl Details {
    /// Notes that the current message uses the names in `text`. A name among hundreds, as in a
    /// directory listing, gains less than one among a few. Says whether there was any.
    pub(super) fn mention(&mut self, text: &str, weight: f32) -> bool {
        let mut seen = FxHashSet::default();
        let found = names(text).map(|name| (name_key(&text[name.span]), name.kind));
        let found: Vec<_> = found
            .filter(|(key, _)| seen.insert(*key))
            .take(MOST_NAMES / 4)
            .collect();
        let weight = weight / (1.0 + found.len() as f32 / 16.0);
        for &(key, kind) in &found {
            self.add_use(key, weight, kind == NameKind::Symbol);
        }
        !found.is_empty()
    }

    fn add_use(&mut self, key: u64, weight: f32, is_symbol: bool) {
        let known = self.uses.entry(key).or_insert(Use {
            weight: 0.0,
            last: 0,
            is_symbol,
        });
        known.weight += weight;
        known.last = self.now;
    }

    pub(super) fn add(&mut self, detail: Detail) {
        for &key in &detail.names {
            // An id that only its field marks as one.
            if !self.uses.contains_key(&key) {
                self.add_use(key, 0.5, false);
            }
        }
        self.added += 1;
        self.pool.push(Arc::new(Detail {
            serial: self.added,
            ..detail
        }));
    }

    /// Whether the user or a call used the name, or it came up again and again.
    pub(super) fn is_in_use(&self, key: u64) -> bool {
        self.uses
            .get(&key)
            .is_some_and(|used| used.weight >= 2.0 && !used.is_symbol)
    }

    fn freshness(&self, message: usize) -> f32 {
        1.0 / (1.0 + self.now.saturating_sub(message) as f32 / HALF_LIFE)
    }

    fn name_value(&self, key: u64) -> f32 {
        self.uses.get(&key).map_or(0.0, |used| {
            let exactness = if used.is_symbol { 0.6 } else { 1.0 };
            exactness * used.weight.min(6.0) * self.freshness(used.last)
        })
    }

    /// What showing `detail` adds when the names in `known` are in the context already.
    pub(super) fn value(&self, detail: &Detail, known: &FxHashSet<u64>) -> f32 {
        let of_header = detail
            .origin
            .names
            .iter()
            .filter(|key| !detail.names.contains(key));
        let unknown = detail
            .names
            .iter()
            .chain(of_header)
            .filter(|key| !known.contains(key));
        let values = unknown.map(|&key| self.name_value(key));
        let (sum, best) = values.fold((0.0, 0.0), |(sum, best), value| {
            (sum + value, value.max(best))
        });
        // A line is there for one name. Counting all in full would favour dense lines of code.
        let of_names = if detail.layout == Layout::Line {
            best + (sum - best) / 3.0
        } else {
            sum
        };
        detail.worth * self.freshness(detail.message) + of_names
    }

    /// Keeps the pool and the names within their bounds.
    pub(super) fn prune(&mut self) {
        if self.pool.len() > POOL + POOL / 2 {
            let nothing = FxHashSet::default();
            let density = |d: &Arc<Detail>| self.value(d, &nothing) / (d.text.len() + 24) as f32;
            let mut ranked: Vec<(f32, usize)> = self.pool.iter().map(density).zip(0..).collect();
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
            ranked.truncate(POOL);
            ranked.sort_by_key(|(_, place)| *place);
            self.pool = ranked
                .iter()
                .map(|&(_, place)| self.pool[place].clone())
                .collect();
        }
        if self.uses.len() > MOST_NAMES + MOST_NAMES / 2 {
            let mut ranked: Vec<(f32, u64)> = self
                .uses
                .keys()
                .map(|&key| (self.name_value(key), key))
                .collect();
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            for (_, key) in &ranked[MOST_NAMES..] {
                self.uses.remove(key);
            }
        }
    }
}
