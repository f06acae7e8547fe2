//! What comes of playing one case to one arm.

use ctxmem_context::Message;

use crate::record::{Introduced, Question};

/// What an outcome is about. Arms are paired on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Item {
    Step(usize),
    Rule(usize),
    Identifier(usize),
    Whole,
}

/// One sample.
#[derive(Debug, Clone, Default)]
pub(crate) struct Outcome {
    /// Each under its metric's key. Metrics that the experiment does not list are dropped.
    pub values: Vec<(&'static str, f64)>,
    /// What was tested, if this is a test. The player fills in its conversation and number.
    pub question: Option<Question>,
    /// How far back the evidence lies, in fifths of the conversation, from 0.
    pub depth: Option<usize>,
    pub miss: Option<Miss>,
}

/// Why a test failed, with the reply and the context for the report.
#[derive(Debug, Clone, Default)]
pub(crate) struct Miss {
    pub why: String,
    pub is_error: bool,
    pub reply: Option<String>,
    pub context: Vec<Message>,
}

#[derive(Debug, Default)]
pub(crate) struct Played {
    pub outcomes: Vec<(Item, Outcome)>,
    /// The size of each call's context.
    pub sizes: Vec<usize>,
    /// The size of the whole conversation at each call.
    pub whole_sizes: Vec<usize>,
    pub introduced: Vec<Introduced>,
    pub faults: Vec<String>,
    /// Why turns got no context.
    pub refusals: Vec<String>,
    /// Why the extractive summary stood in for the model's.
    pub rejections: Vec<String>,
    /// Answers that ran into the reply limit, and were judged as they stood.
    pub cut_off: usize,
    /// The prompt and output tokens of all that a model was asked, or would have been.
    pub model_tokens: [usize; 2],
}

impl Outcome {
    pub(crate) fn of(values: impl IntoIterator<Item = (&'static str, f64)>) -> Self {
        Self {
            values: values.into_iter().collect(),
            ..Self::default()
        }
    }

    /// A test that could not be taken. It has no values, so it is in no figure.
    pub(crate) fn error(question: Question, why: String) -> Self {
        Self {
            question: Some(question),
            miss: Some(Miss {
                why,
                is_error: true,
                ..Miss::default()
            }),
            ..Self::default()
        }
    }

    pub(crate) fn value(&self, key: &str) -> Option<f64> {
        let found = self.values.iter().find(|(own, _)| *own == key);
        found.map(|(_, value)| *value)
    }

    pub(crate) fn is_error(&self) -> bool {
        self.miss.as_ref().is_some_and(|miss| miss.is_error)
    }
}
