//! The kinds of kept fact.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::statements::StatementKind;

/// What a kept fact is. The shelf-life table uses these names in lower case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FactKind {
    /// The task as the user first stated it.
    Task,
    /// A standing instruction, constraint or negation from the user.
    Rule,
    /// Something that the user allows, or a rule that they lift.
    Permission,
    /// A lasting like, dislike or habit of the user's.
    Preference,
    /// A choice that was made.
    Decision,
    /// An option that was turned down, with its reason.
    Rejected,
    /// An attempt that did not work.
    Failure,
    /// An exact error line.
    Error,
    /// Open work, or the word that it is done.
    Todo,
    /// An amount or a date.
    Figure,
    /// A path, URL, signature, hash or id, with the words around it.
    Identifier,
    /// A command that was run.
    Command,
    /// A file that a tool call read or changed.
    File,
    /// A line that a `keep` pattern of the shelf-life table matches.
    #[serde(skip_deserializing)]
    Pattern,
}

impl FactKind {
    pub(super) const SAID: [Self; 11] = [
        Self::Task,
        Self::Rule,
        Self::Permission,
        Self::Preference,
        Self::Decision,
        Self::Rejected,
        Self::Failure,
        Self::Error,
        Self::Todo,
        Self::Figure,
        Self::Pattern,
    ];

    /// The name in lower case.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Task => "task",
            Self::Rule => "rule",
            Self::Permission => "permission",
            Self::Preference => "preference",
            Self::Decision => "decision",
            Self::Rejected => "rejected",
            Self::Failure => "failure",
            Self::Error => "error",
            Self::Todo => "todo",
            Self::Figure => "figure",
            Self::Identifier => "identifier",
            Self::Command => "command",
            Self::File => "file",
            Self::Pattern => "pattern",
        }
    }

    pub(crate) fn of(statement: StatementKind) -> Self {
        match statement {
            StatementKind::Rule => Self::Rule,
            StatementKind::Permission => Self::Permission,
            StatementKind::Preference => Self::Preference,
            StatementKind::Decision => Self::Decision,
            StatementKind::Rejected => Self::Rejected,
            StatementKind::Failure => Self::Failure,
            StatementKind::Todo | StatementKind::Done => Self::Todo,
            StatementKind::Figure => Self::Figure,
        }
    }

    /// Whether this tells the model what it may and may not do.
    pub(super) fn binds(self) -> bool {
        matches!(self, Self::Rule | Self::Permission | Self::Pattern)
    }
}

impl fmt::Display for FactKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.as_str())
    }
}

/// Kinds by number, for snapshots. By name, a shelf-life table must not accept `pattern`.
pub(super) mod numbered {
    use serde::{Deserialize, Deserializer, Serializer, de};

    use super::FactKind;

    pub(in crate::facts) fn serialize<S: Serializer>(
        kind: &FactKind,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        to.serialize_u8(*kind as u8)
    }

    pub(in crate::facts) fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<FactKind, D::Error> {
        let number = u8::deserialize(from)?;
        let unsaid = [FactKind::Identifier, FactKind::Command, FactKind::File];
        let mut kinds = FactKind::SAID.into_iter().chain(unsaid);
        let kind = kinds.find(|kind| *kind as u8 == number);
        kind.ok_or_else(|| de::Error::custom("unknown kind of fact"))
    }
}
