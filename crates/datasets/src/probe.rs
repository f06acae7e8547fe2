use serde::Serialize;

/// A question, and how its context and its answer are judged.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Probe {
    /// Figures are also given for each kind.
    pub kind: String,
    /// What is asked.
    pub query: String,
    /// The reference answer, in any words.
    pub answer: String,
    /// The messages that hold the answer, counted from 0 over the case's messages.
    pub evidence: Vec<usize>,
    /// Spellings of the answer's value, any of which is right. Empty if it has no exact form.
    pub accept: Vec<String>,
    /// Values of look-alike facts. A reply that gives one is wrong.
    pub lookalikes: Vec<String>,
    /// Values that the fact had before it changed.
    pub stale: Vec<String>,
    /// Text that must not reach the context: another user's, or forgotten.
    pub forbidden: Vec<String>,
}
