//! What is measured, and the figures that come of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::any_case::any_case;

/// One thing that is measured.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Metric {
    /// Its name in [`Row::figures`].
    pub key: String,
    /// Its name in a table or on an axis.
    pub label: String,
    /// What its numbers are.
    #[serde(deserialize_with = "any_case")]
    pub unit: Unit,
    /// Which way is good.
    #[serde(deserialize_with = "any_case")]
    pub better: Better,
    /// How it is measured, in a sentence.
    pub about: String,
}

/// What a metric's numbers are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Unit {
    /// From 0 to 1.
    Share,
    /// A number of things, or a ratio.
    Number,
    /// Tokens.
    Tokens,
    /// US dollars.
    Dollars,
    /// Milliseconds.
    Milliseconds,
}

/// Which way is good.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Better {
    /// More.
    Higher,
    /// Less.
    Lower,
    /// It depends on the job.
    Neither,
}

/// The figures of one arm at one budget.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Row {
    /// The arm's name, such as `truncate` or `summary/terse`.
    pub arm: String,
    /// The budget, in tokens.
    pub budget: usize,
    /// Why the arm did not run, if it did not.
    pub skipped: Option<String>,
    /// Questions asked, over all repeats.
    pub samples: usize,
    /// Samples that ended in an error. They are in no figure.
    pub errors: usize,
    /// By [`Metric::key`]. A metric that does not apply is missing.
    pub figures: BTreeMap<String, Figure>,
    /// By how far back the evidence lies, in fifths of the conversation, newest first.
    pub by_depth: Vec<Group>,
    /// By the kind of question.
    pub by_kind: Vec<Group>,
    /// The size of the context at each model call of the first conversation.
    pub sizes: Vec<usize>,
}

/// The figures of some of a row's samples.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Group {
    /// A kind, or a depth such as `80-100%`, which is the oldest.
    pub name: String,
    /// By [`Metric::key`].
    pub figures: BTreeMap<String, Figure>,
}

/// A mean, and how far it can be trusted.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Figure {
    /// The mean over samples.
    pub mean: f64,
    /// The number of samples.
    pub n: usize,
    /// A 95% interval, clustered by conversation. One conversation gives none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interval: Option<[f64; 2]>,
    /// The least, the median and the greatest of the conversations' own means.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spread: Option<[f64; 3]>,
    /// The mean of each repeat, if there were several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repeats: Vec<f64>,
    /// This arm less the baseline, over the samples that both have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub difference: Option<Difference>,
}

/// A paired difference.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Difference {
    /// The mean over pairs.
    pub mean: f64,
    /// The number of pairs.
    pub pairs: usize,
    /// A 95% interval, clustered by conversation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interval: Option<[f64; 2]>,
}

impl Unit {
    /// `value` with as many digits as mean something.
    pub fn format(self, value: f64) -> String {
        let size = value.abs();
        match self {
            Self::Share => format!("{value:.3}"),
            Self::Dollars if size < 0.1 => format!("${value:.4}"),
            Self::Dollars => format!("${value:.2}"),
            Self::Tokens => grouped(value),
            Self::Number if size < 10.0 => format!("{value:.2}"),
            Self::Milliseconds if size < 1.0 => format!("{value:.2} ms"),
            Self::Number if size < 100.0 => format!("{value:.1}"),
            Self::Number => grouped(value),
            Self::Milliseconds if size < 100.0 => format!("{value:.1} ms"),
            Self::Milliseconds => format!("{} ms", grouped(value)),
        }
    }
}

fn grouped(value: f64) -> String {
    let digits = format!("{:.0}", value.abs());
    let mut text = String::from(if value.round() < 0.0 { "-" } else { "" });
    for (place, digit) in digits.chars().enumerate() {
        if place > 0 && (digits.len() - place) % 3 == 0 {
            text.push(',');
        }
        text.push(digit);
    }
    text
}
