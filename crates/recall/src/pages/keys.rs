//! What an entry is filed under, and what a query looks up.

use ctxmem_message::LocalTime;
use ctxmem_text::dates::Period;
use ctxmem_text::{Root, Term};
use jiff::ToSpan;
use jiff::civil::Date;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::PAGE;
use crate::entry::{Passage, Word};
use crate::intent::Intent;
use crate::passages::content_tokens;
use crate::speakers::Speakers;
use crate::{Entry, Query, Source, lexical};

/// A turn with more terms holds many keys by chance.
const LONG_TURN: usize = 100;
/// A longer period is looked up by its months.
const MAX_DAYS: usize = 14;
/// Of a still longer one, only the last months are.
const MAX_MONTHS: usize = 12;
/// Events are often told some days after they happen.
const DAYS_AFTER: usize = 3;

// Weights, where an ordinary word has 1.
const DATE: f32 = 1.0;
const AFTER_DATE: f32 = 0.5;
const PREFERENCE: f32 = 1.0;

/// A hash of a term, a root, a day, a month, or the stating of a preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key(u64);

impl Key {
    /// The hash, signed as databases want it.
    pub fn get(self) -> i64 {
        self.0.cast_signed()
    }

    fn of(kind: u8, bytes: &[u8]) -> Self {
        Self(xxh3_64_with_seed(bytes, kind.into()))
    }

    pub(crate) fn term(term: Term) -> Self {
        Self(term.get())
    }

    fn root(root: Root) -> Self {
        Self::of(b'r', &root)
    }

    fn day(day: Date) -> Self {
        Self::of(b'd', day.to_string().as_bytes())
    }

    fn month(day: Date) -> Self {
        Self::of(b'm', day.first_of_month().to_string().as_bytes())
    }

    fn preference() -> Self {
        Self::of(b'p', &[])
    }

    /// The keys of a word: its term, and its root if it has one.
    pub(crate) fn of_word(word: &Word) -> impl Iterator<Item = Self> {
        std::iter::once(Self::term(word.term())).chain(word.root.map(Self::root))
    }
}

/// Which turns of one page have a key. Bit `n` stands for turn `page * PAGE + n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Posting {
    /// The page's number, from 0.
    pub page: usize,
    /// The turns that have the key.
    pub mask: u64,
    /// Those of them that are long, so that having it says less.
    pub long: u64,
}

/// The postings of these numbered entries, by key and then by page.
pub fn postings<'a>(entries: impl IntoIterator<Item = (usize, &'a Entry)>) -> Vec<(Key, Posting)> {
    let mut masks: FxHashMap<(Key, usize), (u64, u64)> = FxHashMap::default();
    for (turn, entry) in entries {
        let bit = 1 << (turn % PAGE);
        let mut file = |key, is_long: bool| {
            let (mask, long) = masks.entry((key, turn / PAGE)).or_default();
            *mask |= bit;
            *long |= if is_long { bit } else { 0 };
        };
        let terms: usize = entry.passages.iter().map(Passage::terms).sum();
        for passage in &entry.passages {
            for key in passage.words.iter().flat_map(Key::of_word) {
                file(key, terms > LONG_TURN);
            }
            if passage.style.states_preference && entry.source == Source::User {
                file(Key::preference(), false);
            }
        }
        if let Some(day) = entry.local_time().map(LocalTime::date) {
            file(Key::day(day), false);
            file(Key::month(day), false);
        }
    }
    let posting = |((key, page), (mask, long))| (key, Posting { page, mask, long });
    let mut postings: Vec<_> = masks.into_iter().map(posting).collect();
    postings.sort_unstable_by_key(|(key, posting)| (*key, posting.page));
    postings
}

/// The terms and roots of `text`, with their weights.
pub(crate) fn word_keys(text: &str) -> Vec<(Key, f32)> {
    let keyed = |(key, weight)| match key {
        lexical::QueryTerm::Term(term) => (Key::term(term), weight),
        lexical::QueryTerm::Root(root) => (Key::root(root), weight),
    };
    lexical::weigh(&content_tokens(text), &Speakers::default())
        .map(keyed)
        .collect()
}

/// The keys of what the priors lift for `query`: its dates, and preferences if it asks for advice.
pub(super) fn intent_keys(query: &Query<'_>, today: Option<Date>) -> Vec<(Key, f32)> {
    let intent = Intent::read(query, Vec::new(), today);
    let mut keys: Vec<_> = intent.periods.iter().flat_map(period_keys).collect();
    if intent.wants_advice {
        keys.push((Key::preference(), PREFERENCE));
    }
    keys.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    keys.dedup_by_key(|(key, _)| *key);
    keys
}

fn period_keys(period: &Period) -> Vec<(Key, f32)> {
    let within = |day: &Date| *day <= period.last;
    let days = period.first.series(1.day()).take_while(within);
    if days.clone().nth(MAX_DAYS).is_some() {
        let months = period.last.first_of_month().series(-1.month());
        let months = months.take_while(|month| month.last_of_month() >= period.first);
        return months
            .take(MAX_MONTHS)
            .map(|day| (Key::month(day), DATE))
            .collect();
    }
    let after = period.last.series(1.day()).skip(1).take(DAYS_AFTER);
    days.map(|day| (Key::day(day), DATE))
        .chain(after.map(|day| (Key::day(day), AFTER_DATE)))
        .collect()
}
