//! What is sent to a model.

use std::fmt;

/// The two messages to send to a model. It displays both, for a snapshot test.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prompt {
    /// The system message. It never holds quoted text.
    pub system: String,
    /// The user message: the quoted material and the task.
    pub user: String,
}

impl fmt::Display for Prompt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "=== system\n{}\n=== user\n{}", self.system, self.user)
    }
}
