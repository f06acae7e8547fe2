//! Searching the history for the newest user message.

use std::collections::BTreeSet;

use ctxmem_message::{LocalTime, Message, Role};
use ctxmem_recall::{Hit, Index, Query, Searchable};

use crate::history::log::{Bookmark, History, Loaded};
use crate::inputs::Inputs;
use crate::types::row::{Row, combined_hash};

/// A pasted document is no better a query for being longer than this.
const QUERY_BYTES: usize = 4_000;
const CONTEXT_BYTES: usize = 600;
/// How far back the context of a query is looked for.
pub(crate) const CONTEXT_MESSAGES: usize = 8;
/// More hits than any room for quotes can take, since many are shown already or too weak.
const MAX_HITS: usize = 600;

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
    /// A search for whatever shares a word with `query`, in the messages before `before`.
    pub fn of_words(query: &str, before: usize) -> Self {
        Self {
            query: ends(query, QUERY_BYTES),
            context: String::new(),
            speakers: Vec::new(),
            before,
            now: None,
            for_quoting: false,
            key: 0,
        }
    }

    /// The request as a query for an index of the messages before [`before`](Self::before).
    pub fn to_query(&self) -> Query<'_> {
        let mut query = Query::new(&self.query)
            .context(&self.context)
            .limit(MAX_HITS);
        if self.for_quoting {
            query = query.for_quoting();
        }
        match self.now {
            Some(now) => query.now(now.timestamp()).offset(now.offset()),
            None => query,
        }
    }

    /// A search for `question`, with what the assistant last said before message `latest`.
    pub(crate) fn new(
        inputs: &Inputs,
        question: &Row,
        before: usize,
        latest: usize,
    ) -> Loaded<Self> {
        let history = inputs.history;
        let recent = history.rows(latest.saturating_sub(CONTEXT_MESSAGES)..latest)?;
        let recent = || recent.iter().map(|row| &row.message);
        let speakers = recent().filter(|message| message.role() != Role::Tool);
        let speakers: BTreeSet<&str> = speakers.filter_map(Message::name).collect();
        let totals = history.totals(latest.max(before).max(question.index + 1))?;
        let said = recent().rfind(|m| m.role() == Role::Assistant && !m.text().is_empty());
        // In tool work the log says what "yes" answers, and searching for it finds only scraps.
        let said = said.filter(|_| !totals.is_work());
        let [asked, end, latest] = [question.index, before, latest].map(|index| index as u128);
        Ok(Self {
            query: ends(question.words(), QUERY_BYTES),
            context: ends(said.map_or("", Message::text), CONTEXT_BYTES),
            speakers: speakers.into_iter().map(String::from).collect(),
            before,
            for_quoting: true,
            now: inputs.options.now(question.time),
            key: combined_hash(&[totals.hash, asked, end, latest]),
        })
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
        let unread = history.loaded_from(0).iter().zip(&history.originals);
        for (row, original) in unread.take(end).skip(self.covers.len) {
            self.push(original, row.action.is_quotable());
        }
        self.mark_covered(history);
    }

    /// Indexes the next message. [`mark_covered`](Self::mark_covered) has to follow the last.
    pub(crate) fn push(&mut self, message: &Message, is_quotable: bool) {
        let searchable = Searchable::of(message);
        let text = if is_quotable { searchable.text() } else { "" };
        self.index.push(searchable.document_with(text));
    }

    pub(crate) fn mark_covered(&mut self, history: &History) {
        self.covers = Bookmark::at(history, self.index.len()).unwrap_or_default();
    }

    pub(crate) fn is_begun(&self) -> bool {
        !self.index.is_empty()
    }
}
