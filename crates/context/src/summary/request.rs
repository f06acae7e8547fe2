//! Asking for a summary, and taking the answer.

use ctxmem_budget::Counter;
use serde::{Deserialize, Serialize};

use super::check::Evidence;
use super::source::Passage;
use crate::types::frame::{self, line_cost};
use crate::types::summary::{Depth, IntroducedError, Point, Summary, SummarySpec, points_cost};

/// A summary that a fit needs someone to write.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SummaryRequest {
    /// What to summarise: an entry such as `[m12] user: …` for each message.
    pub source: Vec<String>,
    /// The same, taken apart.
    pub messages: Vec<SourceMessage>,
    /// The summary so far, which the new one replaces.
    pub previous: Option<String>,
    /// The same, point by point.
    pub previous_points: Vec<String>,
    /// The user's message at the compaction, if the settings ask for it.
    pub query: Option<String>,
    /// Claims past this length are cut off.
    pub max_tokens: usize,
    /// How much to keep.
    pub depth: Depth,
    pub(crate) key: u128,
    extractive: Summary,
}

/// One message of what is to be summarised.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SourceMessage {
    /// Its number, counted from 1.
    pub number: usize,
    /// Its role.
    pub role: ctxmem_message::Role,
    /// The speaker, or for a tool's result the call that it answers.
    pub label: String,
    /// Its text, as the source has it.
    pub text: String,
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
    pub(crate) fn new(
        passages: &[Passage],
        previous: Option<&Summary>,
        query: Option<&str>,
        spec: &SummarySpec,
        extractive: Summary,
    ) -> Self {
        let message = |passage: &Passage| SourceMessage {
            number: passage.message + 1,
            role: passage.role,
            label: passage.label.clone(),
            text: frame::entry(&passage.text),
        };
        let previous_points = previous.into_iter().flat_map(Summary::points);
        let previous_points = previous_points.map(str::to_owned).collect();
        let entry = |passage: &Passage| {
            let (number, text) = (passage.message + 1, frame::entry(&passage.text));
            format!("[m{number}] {}: {text}", passage.label)
        };
        let points = previous.into_iter().flat_map(Summary::points);
        let previous: String = points.map(|point| format!("- {point}\n")).collect();
        Self {
            source: passages.iter().map(entry).collect(),
            messages: passages.iter().map(message).collect(),
            previous_points,
            previous: Some(previous).filter(|previous| !previous.is_empty()),
            query: query.map(|query| ctxmem_text::opening(query, 2_000)),
            max_tokens: spec.max_tokens,
            depth: spec.depth,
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
        let points = self.extractive.points.iter();
        points.map(|point| (&*point.text, point.rank)).collect()
    }

    pub(crate) fn accept(&self, written: Written, counter: &Counter) -> Summary {
        let mut summary = Summary {
            prompt: written.prompt,
            ..self.extractive.clone()
        };
        let removed = &mut summary.introduced_errors;
        match written
            .claims
            .and_then(|all| self.check(all, counter, removed))
        {
            Ok(points) => {
                (summary.tokens, summary.points) = (points_cost(counter, &points), points)
            }
            Err(reason) => summary.degraded = Some(reason),
        }
        summary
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
            let cost = line_cost(counter, &text);
            if !text.is_empty() && cost <= room {
                room -= cost;
                points.push(Point::given(text, points.len()));
            }
        }
        if points.is_empty() {
            return Err("no claim of the reply both fits and is borne out by the source".into());
        }
        Ok(points)
    }
}
