//! Summaries: picked by code, or written by a model and checked by code.

mod candidates;
mod check;
mod extractive;
mod numbers;
mod request;
pub(crate) mod saved;
mod source;

use std::ops::Range;
use std::sync::Arc;

use ctxmem_budget::Counter;
use serde::{Deserialize, Serialize};

pub use check::unsupported;
pub use request::{SummaryRequest, Written};

use crate::frame::Heading;
use crate::history::History;
use crate::need::{Need, Stop};
use crate::{Handle, Summaries, View, memo};

const EXTRACTIVE: &str = "extractive";

/// How much of its source a summary should keep.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Depth {
    /// What was said and done, point by point.
    Points,
    /// Only what came of it.
    Conclusions,
    /// What tool results showed.
    ToolOutput,
}

/// A summary, with the record of where it came from.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The messages that it covers.
    pub source: Handle,
    /// Their length.
    pub source_tokens: usize,
    /// Its own length.
    pub tokens: usize,
    /// How much it set out to keep.
    pub depth: Depth,
    /// The version of the prompt that asked for it, or `extractive`.
    pub prompt: String,
    /// Why the extractive summary stands in for the one that was asked for.
    pub degraded: Option<String>,
    /// Claims that the check removed.
    pub introduced_errors: Vec<IntroducedError>,
    pub(crate) points: Vec<Point>,
    #[serde(skip)]
    key: u128,
}

/// A claim in a model's summary that its source does not bear out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct IntroducedError {
    /// The claim as the model wrote it.
    pub claim: String,
    /// The path, id, number or citation in it that the source lacks.
    pub unsupported: String,
}

#[derive(Debug, Clone, Serialize)]
#[serde(into = "String")]
pub(crate) struct Point {
    pub text: String,
    /// 0 for the point that is the last to go when room is short.
    pub rank: usize,
}

impl From<Point> for String {
    fn from(point: Point) -> Self {
        point.text
    }
}

impl Summary {
    /// The summary's lines, in order.
    pub fn points(&self) -> impl Iterator<Item = &str> {
        self.points.iter().map(|point| point.text.as_str())
    }

    /// The summary with only those of its points that are among `lines`.
    pub(crate) fn narrowed_to(&self, counter: &Counter, lines: &[&str]) -> Self {
        let mut summary = self.clone();
        summary
            .points
            .retain(|point| lines.contains(&point.text.as_str()));
        summary.tokens = cost(counter, &summary.points);
        summary
    }

    /// The summary that an earlier fit wrote, as it stands.
    pub(crate) fn carried(history: &History) -> Option<Arc<Self>> {
        let points = history.carried.under(Heading::Summary).zip(0..);
        let points: Vec<Point> = points
            .map(|(text, rank)| Point {
                text: text.into(),
                rank,
            })
            .collect();
        let tokens = cost(&history.counter, &points);
        (!points.is_empty()).then(|| {
            Arc::new(Self {
                source: history.handle_of(history.carried.message),
                source_tokens: tokens,
                tokens,
                depth: Depth::Conclusions,
                prompt: "carried over".into(),
                degraded: None,
                introduced_errors: Vec::new(),
                points,
                key: history.totals(history.carried.message + 1).hash,
            })
        })
    }
}

/// A point without the speaker that an extractive one starts with.
pub(crate) fn words_of(point: &str) -> &str {
    let labelled = point
        .split_once(": ")
        .filter(|(label, words)| label.len() < words.len() || label.len() < 16);
    labelled.map_or(point, |(_, words)| words).trim_matches('…')
}

/// What a point costs as an entry of a list.
pub(crate) fn line_cost(counter: &Counter, text: &str) -> usize {
    counter.text(text) + 2
}

fn cost(counter: &Counter, points: &[Point]) -> usize {
    points
        .iter()
        .map(|point| line_cost(counter, &point.text))
        .sum()
}

/// The summary that a strategy wants.
pub(crate) struct Order {
    pub messages: Range<usize>,
    pub max_tokens: usize,
    pub depth: Depth,
    /// The user message that a query-aware prompt is told about.
    pub asked: Option<usize>,
}

impl View<'_> {
    /// The summary of the ordered messages, with `previous` rolled into it.
    pub(crate) fn summarise(
        &mut self,
        order: Order,
        previous: Option<Arc<Summary>>,
    ) -> Result<Arc<Summary>, Stop> {
        let history = self.history;
        if order.messages.start < history.base() {
            return Err(Need::History.into());
        }
        let writer = if self.summarises_by_code() {
            Summaries::Extractive
        } else {
            self.settings.summaries
        };
        let asked = order
            .asked
            .filter(|_| writer == Summaries::RequestedWithQuery);
        let query = asked.map(|asked| &history[asked].message);
        let key = memo::key(&[
            history.totals(order.messages.end).hash,
            previous.as_ref().map_or(0, |previous| previous.key),
            query.map_or(0, |query| query.fingerprint()),
            order.messages.start as u128,
            order.max_tokens as u128,
            order.depth as u128,
            writer as u128,
        ]);
        if let Some(summary) = self.memo.summaries.get(&key) {
            return Ok(summary.clone());
        }

        let passages = source::passages(history, &self.settings.shelf_life, &order);
        let (counter, analyzer) = (&history.counter, &mut self.memo.analyzer);
        let points =
            extractive::summarise(counter, analyzer, &passages, previous.as_deref(), &order);
        let start = previous.as_ref().map_or(order.messages.start, |previous| {
            previous.source.range().start
        });
        let covered = start.min(order.messages.start)..order.messages.end;
        let summary = Summary {
            source: history.handle(covered.clone()),
            source_tokens: history.talk_in(covered),
            tokens: cost(&history.counter, &points),
            depth: order.depth,
            prompt: EXTRACTIVE.into(),
            degraded: None,
            introduced_errors: Vec::new(),
            points,
            key,
        };
        if writer != Summaries::Extractive && !passages.is_empty() {
            let query = query.map(|query| query.text());
            let request =
                SummaryRequest::new(&passages, previous.as_deref(), query, &order, summary);
            return Err(Need::Summary(Box::new(request)).into());
        }
        Ok(self
            .memo
            .summaries
            .entry(key)
            .or_insert(Arc::new(summary))
            .clone())
    }
}
