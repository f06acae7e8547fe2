//! The kinds of kept fact.

use serde::{Deserialize, Serialize};

/// Where a kept fact comes from. No kind says what its words mean. The shelf-life table uses these
/// names in lower case.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum FactKind {
    /// A sentence of the user's that the scorer picked, or their words in a refusal or an answer.
    Said,
    /// A user's message.
    Request,
    /// A plan that the user approved through a plan tool.
    Plan,
    /// An error that nothing has cleared.
    Error,
    /// A task on the agent's list.
    Todo,
    /// A file that a call changed or read.
    File,
    /// A commit, or the branch.
    Commit,
    /// The newest result of a test, lint or build command.
    Check,
    /// An id that a tool was sent or returned, with its field.
    Identifier,
    /// A call that was made.
    Command,
    /// The assistant's words, in short.
    Outcome,
    /// A line that a `keep` pattern of the shelf-life table matches.
    #[serde(skip_deserializing)]
    Pattern,
}

impl FactKind {
    /// The name in lower case.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}
