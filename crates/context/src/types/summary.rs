//! A summary, its points, and what a strategy asks of one.

use std::ops::Range;

use ctxmem_budget::Counter;
use serde::{Deserialize, Serialize, Serializer};

use super::frame::line_cost;
use super::handle::Handle;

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
    #[serde(serialize_with = "point_texts")]
    pub(crate) points: Vec<Point>,
    #[serde(skip)]
    pub(crate) key: u128,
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

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Point {
    pub text: String,
    /// 0 for the point that is the last to go when room is short.
    pub rank: usize,
    /// Where the words begin in `text`, after any speaker.
    pub words_start: usize,
}

impl Point {
    /// A point that came as text, from a model or in the input. It may start with a speaker.
    pub(crate) fn given(text: String, rank: usize) -> Self {
        let is_speaker = |at: &usize| 2 * at + 2 < text.len() || *at < 16;
        let words_start = text.find(": ").filter(is_speaker).map_or(0, |at| at + 2);
        Self {
            text,
            rank,
            words_start,
        }
    }

    /// What is said, to look for elsewhere in the context.
    pub(crate) fn words(&self) -> &str {
        let words = self.text.get(self.words_start..);
        words.unwrap_or(&self.text).trim_matches('…')
    }
}

/// A receipt lists the points as plain lines.
fn point_texts<S: Serializer>(points: &[Point], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(points.iter().map(|point| &point.text))
}

/// The rolling summary up to a block, and where that block ends.
#[derive(Serialize, Deserialize)]
pub(crate) struct Rolled {
    pub end: usize,
    #[serde(with = "Saved")]
    pub summary: Summary,
}

/// A summary in a snapshot. Unlike a receipt, that needs the ranks and the cache key.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Summary")]
struct Saved {
    source: Handle,
    source_tokens: usize,
    tokens: usize,
    depth: Depth,
    prompt: String,
    degraded: Option<String>,
    introduced_errors: Vec<IntroducedError>,
    points: Vec<Point>,
    key: u128,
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
        summary.tokens = points_cost(counter, &summary.points);
        summary
    }
}

pub(crate) fn points_cost(counter: &Counter, points: &[Point]) -> usize {
    points
        .iter()
        .map(|each| line_cost(counter, &each.text))
        .sum()
}

/// The summary that a strategy wants.
pub(crate) struct SummarySpec {
    pub messages: Range<usize>,
    pub max_tokens: usize,
    pub depth: Depth,
    /// The user message that a query-aware prompt is told about.
    pub asked: Option<usize>,
}
