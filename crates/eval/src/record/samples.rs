//! The samples that a reader may want to look into.

use serde::{Deserialize, Serialize};

/// A sample that was wrong, or that ended in an error.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failure {
    /// Its arm.
    pub arm: String,
    /// Its budget.
    pub budget: usize,
    /// Its repeat, from 0.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub repeat: usize,
    /// An index into [`Run::questions`](super::Run::questions).
    pub question: usize,
    /// What was wrong, or the error.
    pub why: String,
    /// Whether it ended in an error, and so is no wrong answer.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_error: bool,
    /// What the model said.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply: Option<String>,
    /// Half-open ranges of [`Run::messages`](super::Run::messages), since contexts overlap so much.
    pub context: Vec<[usize; 2]>,
}

/// A question and its labels. The texts are empty in a record that was made without them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Question {
    /// Its conversation's id.
    pub conversation: String,
    /// Its place among that conversation's questions, from 0.
    pub number: usize,
    /// Its kind.
    pub kind: String,
    /// What was asked.
    pub query: String,
    /// The reference answer.
    pub answer: String,
    /// The messages that hold the answer.
    pub evidence: Vec<String>,
}

/// One message of a context.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Shown {
    /// Its role, and its speaker if it names one.
    pub role: String,
    /// Its text and its tool calls.
    pub text: String,
}

/// A claim in a summary that its source does not bear out.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Introduced {
    /// The arm whose summariser wrote it.
    pub arm: String,
    /// That arm's budget.
    pub budget: usize,
    /// The conversation's id.
    pub conversation: String,
    /// What sort of error it is.
    pub lie: Lie,
    /// Whether ctxmem's own check took it out before any model saw it.
    pub removed: bool,
    /// The claim.
    pub claim: String,
    /// What is wrong with it.
    pub why: String,
    /// The messages that the summary covers, such as `m3-40`.
    pub covers: String,
    /// The sentence of those messages that is closest to the claim.
    pub source: String,
}

/// How a claim departs from its source.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Lie {
    /// It holds a value, or is made of words, that the source lacks.
    Invented,
    /// It gives a fact the value of another, or turns a sentence into its opposite.
    Distorted,
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}
