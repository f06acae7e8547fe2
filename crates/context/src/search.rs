//! Searching the history for the newest user message.

use std::collections::BTreeSet;

use ctxmem_message::{LocalTime, Role};
use ctxmem_recall::{Hit, Index, Query};

use crate::Settings;
use crate::history::History;
use crate::memo::{self, Bookmark};
use ctxmem_recall::Searchable;

/// A pasted document is no better a query for being longer than this.
const QUERY_BYTES: usize = 4_000;
const CONTEXT_BYTES: usize = 600;
/// How far back the context of a query is looked for.
pub(crate) const CONTEXT_MESSAGES: usize = 8;
const HITS: usize = 600;

/// A search that a fit needs. In its hits, `turn` is a message's index.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SearchRequest {
    /// The newest user message, or the two ends of a very long one.
    pub query: String,
    /// What was said last, for a query that is too thin alone.
    pub context: String,
    /// The names of those who spoke last.
    pub speakers: Vec<String>,
    /// Only messages before this one may be hits.
    pub before: usize,
    /// The time that relative dates in the query count from.
    pub now: Option<LocalTime>,
    /// Whether to search [`for_quoting`](Query::for_quoting). A fit asks for that; clear it to
    /// find whatever shares a word.
    pub for_quoting: bool,
    pub(crate) key: u128,
}

impl SearchRequest {
    /// The request as a query for an index of the messages before [`before`](Self::before).
    pub fn to_query(&self) -> Query<'_> {
        let mut query = Query::new(&self.query).context(&self.context).limit(HITS);
        if self.for_quoting {
            query = query.for_quoting();
        }
        match self.now {
            Some(now) => query.now(now.timestamp()).offset(now.offset()),
            None => query,
        }
    }

    /// A search for message `question`, with what the assistant last said before `latest`.
    pub(crate) fn new(
        history: &History,
        settings: &Settings,
        question: usize,
        before: usize,
        latest: usize,
    ) -> Self {
        let recent = (0..latest)
            .rev()
            .take(CONTEXT_MESSAGES)
            .map(|index| &history[index].message);
        let names: BTreeSet<&str> = recent
            .clone()
            .filter(|m| m.role() != Role::Tool)
            .filter_map(|m| m.name())
            .collect();
        let mut said = recent.filter(|m| m.role() == Role::Assistant && !m.text().is_empty());
        let totals = history.totals(latest.max(before).max(question + 1));
        Self {
            query: ends(history[question].words(), QUERY_BYTES),
            context: said
                .next()
                // In tool work the log says what "yes" answers, and searching for it finds only scraps.
                .filter(|_| !totals.is_work())
                .map(|m| ends(m.text(), CONTEXT_BYTES))
                .unwrap_or_default(),
            speakers: names.into_iter().map(String::from).collect(),
            before,
            for_quoting: true,
            now: settings.now(history[question].time),
            key: memo::key(&[
                totals.hash,
                question as u128,
                before as u128,
                latest as u128,
            ]),
        }
    }
}

fn ends(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let head = &text[..text.floor_char_boundary(max_bytes / 2)];
    let tail = &text[text.ceil_char_boundary(text.len() - max_bytes / 2)..];
    format!("{head}\n{tail}")
}

/// The keyword index, kept up as the history grows.
#[derive(Default)]
pub(crate) struct Keywords {
    index: Index,
    covers: Bookmark,
}

impl Keywords {
    pub(crate) fn heap_bytes(&self) -> usize {
        self.index.heap_bytes()
    }

    pub(crate) fn search(
        &mut self,
        history: &History,
        request: &SearchRequest,
        similar: &[Hit],
        share: f32,
    ) -> Vec<Hit> {
        if history.base() > 0 {
            return Vec::new();
        }
        self.cover(history, request.before.min(history.len()));
        self.index
            .search(&request.to_query().similar(similar, share))
    }

    /// Indexes the messages before `end`, of a history that is whole.
    pub(crate) fn cover(&mut self, history: &History, end: usize) {
        if !self.covers.leads_to(history, end) {
            *self = Self::default();
        }
        for index in self.covers.len..end {
            let searchable = Searchable::of(&history.originals[index]);
            self.index.push(match history[index].action.is_quotable() {
                true => searchable.turn(),
                false => searchable.turn_with(""),
            });
        }
        self.covers = Bookmark::at(history, end);
    }
}
