//! The id, kind and scope of a memory, and their text forms.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result, names};

/// A memory's number among those of its user, from 1. It is never used again.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct MemoryId(u64);

impl MemoryId {
    /// The id with this number.
    pub const fn new(number: u64) -> Self {
        Self(number)
    }

    /// The number.
    pub const fn get(self) -> u64 {
        self.0
    }
}

impl fmt::Display for MemoryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for MemoryId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let unfit = |_| Error::invalid("a memory's id", format!("is a number, not {text:?}"));
        text.trim().parse().map(Self).map_err(unfit)
    }
}

/// What sort of thing a memory is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// Something that is so.
    Fact,
    /// A like or a dislike.
    Preference,
    /// A standing instruction.
    Rule,
    /// A choice that was made.
    Decision,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 4] = [Self::Fact, Self::Preference, Self::Rule, Self::Decision];

    /// Its name, in lower case.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Fact => "fact",
            Self::Preference => "preference",
            Self::Rule => "rule",
            Self::Decision => "decision",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_named = |kind: &Self| kind.as_str().eq_ignore_ascii_case(text);
        Self::ALL.into_iter().find(is_named).ok_or_else(|| {
            let reason = format!("is fact, preference, rule or decision, not {text:?}");
            Error::invalid("a memory's kind", reason)
        })
    }
}

/// Where a memory applies. As text and in JSON: `user`, `project:NAME` or `conversation:NAME`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
#[non_exhaustive]
pub enum Scope {
    /// In all the user's conversations.
    User,
    /// In the conversations of this project.
    Project(String),
    /// In the conversation of this name.
    Conversation(String),
}

impl Scope {
    pub(crate) fn check(&self) -> Result<()> {
        match self {
            Self::User => Ok(()),
            Self::Project(name) => names::checked("the project's name", name).map(drop),
            Self::Conversation(name) => names::conversation(name).map(drop),
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::User => f.pad("user"),
            Self::Project(name) => f.pad(&format!("project:{name}")),
            Self::Conversation(name) => f.pad(&format!("conversation:{name}")),
        }
    }
}

impl FromStr for Scope {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let scope = match text.split_once(':') {
            None if text == "user" => Self::User,
            Some(("project", name)) => Self::Project(name.to_owned()),
            Some(("conversation", name)) => Self::Conversation(name.to_owned()),
            _ => {
                let reason = format!("is user, project:NAME or conversation:NAME, not {text:?}");
                return Err(Error::invalid("a memory's scope", reason));
            }
        };
        scope.check().map(|()| scope)
    }
}

impl From<Scope> for String {
    fn from(scope: Scope) -> Self {
        scope.to_string()
    }
}

impl TryFrom<String> for Scope {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

/// What happened to a memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Action {
    /// It was first stored.
    Added,
    /// It was said again.
    Merged,
    /// It was changed.
    Edited,
    /// Another replaced it.
    Superseded,
    /// It came from an export.
    Imported,
    /// The event's wording stands without any message, so deleting messages does not undo it.
    Given,
    /// A message that said it was deleted.
    Detached,
}

impl Action {
    pub(crate) const ALL: [Self; 7] = [
        Self::Added,
        Self::Merged,
        Self::Edited,
        Self::Superseded,
        Self::Imported,
        Self::Given,
        Self::Detached,
    ];

    /// Its name, in lower case.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Merged => "merged",
            Self::Edited => "edited",
            Self::Superseded => "superseded",
            Self::Imported => "imported",
            Self::Given => "given",
            Self::Detached => "detached",
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
