//! Asking for a summary, and taking the answer.

use ctxmem_budget::Counter;
use serde::{Deserialize, Serialize};

use super::check::Evidence;
use super::source::Passage;
use super::{Depth, IntroducedError, Order, Point, Summary, cost, line_cost};
use crate::frame;

/// A summary that a fit needs someone to write.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SummaryRequest {
    /// What to summarise: an entry such as `[m12] user: …` for each message.
    pub source: Vec<String>,
    /// The summary so far, which the new one replaces.
    pub previous: Option<String>,
    /// The user's message at the compaction, if the settings ask for it.
    pub query: Option<String>,
    /// Claims past this length are cut off.
    pub max_tokens: usize,
    /// How much to keep.
    pub depth: Depth,
    pub(crate) key: u128,
    extractive: Summary,
}

/// The answer to a [`SummaryRequest`]. It can be cached under the request's
/// [`key`](SummaryRequest::key).
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Written {
    prompt: String,
    claims: Result<Vec<String>, String>,
}

impl Written {
    /// A summary as a list of claims, and the version of the prompt that gave it.
    pub fn claims(prompt: impl Into<String>, claims: Vec<String>) -> Self {
        Self {
            prompt: prompt.into(),
            claims: Ok(claims),
        }
    }

    /// No summary could be had. The extractive one stands in, marked with this reason.
    pub fn failed(prompt: impl Into<String>, reason: impl Into<String>) -> Self {
        Self {
            prompt: prompt.into(),
            claims: Err(reason.into()),
        }
    }
}

impl SummaryRequest {
    pub(super) fn new(
        passages: &[Passage],
        previous: Option<&Summary>,
        query: Option<&str>,
        order: &Order,
        extractive: Summary,
    ) -> Self {
        let entry = |passage: &Passage| {
            format!(
                "[m{}] {}: {}",
                passage.message + 1,
                passage.label,
                frame::entry(&passage.text)
            )
        };
        let listed = |summary: &Summary| {
            summary
                .points()
                .map(|point| format!("- {point}\n"))
                .collect::<String>()
        };
        Self {
            source: passages.iter().map(entry).collect(),
            previous: previous.map(listed).filter(|previous| !previous.is_empty()),
            query: query.map(|query| ctxmem_text::opening(query, 2_000)),
            max_tokens: order.max_tokens,
            depth: order.depth,
            key: extractive.key,
            extractive,
        }
    }

    /// A hash of all that the summary covers and of how it is asked for, the same in every process.
    pub fn key(&self) -> u128 {
        self.key
    }

    /// The points that the extractive summariser picks for this request, in order, each with its
    /// rank: 0 for the best.
    pub fn extractive_points(&self) -> Vec<(&str, usize)> {
        self.extractive
            .points
            .iter()
            .map(|point| (point.text.as_str(), point.rank))
            .collect()
    }

    pub(crate) fn accept(&self, written: Written, counter: &Counter) -> Summary {
        let mut summary = Summary {
            prompt: written.prompt,
            ..self.extractive.clone()
        };
        let checked = written
            .claims
            .and_then(|claims| self.check(claims, counter, &mut summary.introduced_errors));
        match checked {
            Ok(points) => Summary {
                tokens: cost(counter, &points),
                points,
                ..summary
            },
            Err(reason) => Summary {
                degraded: Some(reason),
                ..summary
            },
        }
    }

    fn check(
        &self,
        claims: Vec<String>,
        counter: &Counter,
        removed: &mut Vec<IntroducedError>,
    ) -> Result<Vec<Point>, String> {
        let texts = || self.source.iter().chain(&self.previous).map(String::as_str);
        let length: usize = claims.iter().map(|claim| counter.text(claim)).sum();
        if length == 0 {
            return Err("the reply is empty".into());
        }
        if length > texts().map(|text| counter.text(text)).sum() {
            return Err("the reply is longer than its source".into());
        }
        let evidence = Evidence::new(texts().chain(self.query.as_deref()));
        let mut room = self.max_tokens;
        let mut points = Vec::new();
        for claim in claims {
            if let Some(unsupported) = evidence.lacks(&claim) {
                removed.push(IntroducedError { claim, unsupported });
                continue;
            }
            let text = frame::entry(&claim);
            if let Some(left) = room
                .checked_sub(line_cost(counter, &text))
                .filter(|_| !text.is_empty())
            {
                room = left;
                points.push(Point {
                    text,
                    rank: points.len(),
                });
            }
        }
        if points.is_empty() {
            return Err("no claim of the reply both fits and is borne out by the source".into());
        }
        Ok(points)
    }
}
