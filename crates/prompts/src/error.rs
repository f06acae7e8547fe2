//! Why a prompt cannot be used.

use strum::VariantNames;

use crate::builtin::Builtin;

/// The result of choosing, reading or rendering a prompt.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a prompt cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No built-in prompt has this name.
    #[error("there is no summary prompt `{name}`: choose from {}", Builtin::VARIANTS.join(", "))]
    UnknownPrompt {
        /// The name that was asked for.
        name: String,
    },
    /// A template is malformed or over a limit.
    #[error("prompt `{name}`{}: {cause}", line.map(|n| format!(", line {n}")).unwrap_or_default())]
    Template {
        /// The prompt's name.
        name: String,
        /// The line at fault, from 1, unless the fault is of the whole template.
        line: Option<usize>,
        /// What is wrong.
        cause: String,
    },
}
