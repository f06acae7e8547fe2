//! The record of one run: what was measured, how, and every sample that failed.

mod figures;
mod file;
mod report;
mod samples;
mod tables;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use ctxmem_message::Timestamp;
use serde::{Deserialize, Serialize};

pub use figures::{Better, Difference, Figure, Group, Metric, Row, Unit};
pub use samples::{Failure, Introduced, Lie, Question, Shown};
pub use tables::Table;

/// One run of one experiment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Run {
    /// The version of this format.
    pub format: u32,
    /// The experiment's name.
    pub experiment: String,
    /// What it asks.
    pub question: String,
    /// Why the figures must not be used, if so.
    pub void: Option<String>,
    /// Promises that were broken, such as a leak or a context over its budget.
    pub faults: Vec<String>,
    /// What a reader has to know.
    pub notes: Vec<String>,
    /// When it began.
    pub started: Timestamp,
    /// How long it took.
    pub seconds: f64,
    /// ctxmem's version.
    pub version: String,
    /// The commit that ctxmem was built from, with `-dirty` if files had changed.
    pub commit: Option<String>,
    /// The model. With none, figures say what reached the context.
    pub model: Option<Endpoint>,
    /// Seed, tokenizer, prices and all else that the arms share.
    pub settings: BTreeMap<String, serde_json::Value>,
    /// What each arm was.
    pub arms: Vec<serde_json::Value>,
    /// The arm that differences are taken from.
    pub baseline: String,
    /// Whether the figures for each kind of question matter as much as the means.
    pub by_kind: bool,
    /// The data.
    pub data: Data,
    /// What was measured. The first is the headline.
    pub metrics: Vec<Metric>,
    /// The figures for each budget and arm.
    pub rows: Vec<Row>,
    /// Errors that summaries introduced.
    pub introduced: Vec<Introduced>,
    /// The samples that were wrong, or that ended in an error.
    pub failures: Vec<Failure>,
    /// The questions that failures point to.
    pub questions: Vec<Question>,
    /// The messages that failures point to.
    pub messages: Vec<Shown>,
}

/// The model of a run, and how its endpoint behaved.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Endpoint {
    /// The base URL, without credentials.
    pub provider: String,
    /// The model that was asked for.
    pub model: String,
    /// Each name and fingerprint that replies carried, and how many did.
    pub answered_as: BTreeMap<String, usize>,
    /// The temperature, unless it was left to the server.
    pub temperature: Option<f64>,
    /// Calls that the endpoint answered in this run.
    pub answered: usize,
    /// Calls that the cache of replies answered.
    pub cached: usize,
    /// Each error that calls ended in, and how many did.
    pub failed: BTreeMap<String, usize>,
}

/// The data of a run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Data {
    /// Its name.
    pub name: String,
    /// See [`Dataset::hash`](crate::data::Dataset::hash).
    pub hash: String,
    /// The number of conversations.
    pub conversations: usize,
    /// The number of questions.
    pub questions: usize,
    /// The mean length of a conversation.
    pub mean_tokens: usize,
    /// The length of the first conversation at each model call, to set beside [`Row::sizes`].
    pub sizes: Vec<usize>,
}

impl fmt::Display for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tokens = Unit::Tokens.format(self.mean_tokens as f64);
        write!(
            f,
            "Data: {}. Conversations: {}, of about {tokens} tokens. Questions: {}.",
            self.name, self.conversations, self.questions
        )
    }
}

impl Run {
    /// The metric with this key, if the run has it.
    pub fn metric(&self, key: &str) -> Option<&Metric> {
        self.metrics.iter().find(|metric| metric.key == key)
    }

    /// The budgets, from the smallest.
    pub fn budgets(&self) -> Vec<usize> {
        let budgets: BTreeSet<usize> = self.rows.iter().map(|row| row.budget).collect();
        budgets.into_iter().collect()
    }

    /// The figures of one arm at one budget.
    pub fn row(&self, arm: &str, budget: usize) -> Option<&Row> {
        self.rows
            .iter()
            .find(|row| row.arm == arm && row.budget == budget)
    }

    /// The messages that a failed sample's model saw, or would have seen.
    pub fn context_of<'a>(&'a self, failure: &'a Failure) -> impl Iterator<Item = &'a Shown> {
        let stretch = |&[start, end]: &[usize; 2]| self.messages.get(start..end);
        failure.context.iter().filter_map(stretch).flatten()
    }

    /// One line on what kind of figures these are, for any table or chart that shows them.
    pub fn caveat(&self) -> String {
        match (&self.void, &self.model) {
            (Some(why), _) => format!("VOID: {why}"),
            (None, Some(endpoint)) => format!("Answered by {}.", endpoint.model),
            (None, None) => "No model was involved: this is what reached the context.".into(),
        }
    }
}
