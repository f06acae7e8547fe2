//! The kind and scope of a memory, the actions in its history, and their text forms.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, de};
use strum::{Display, EnumString, IntoStaticStr, VariantNames};

use crate::{Error, MemoryId, Result, names};

impl FromStr for MemoryId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let unfit = |_| Error::invalid("a memory's id", format!("is a number, not {text:?}"));
        text.trim().parse().map(Self::new).map_err(unfit)
    }
}

/// What sort of thing a memory is. Its name is read in any letter case.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Display,
    EnumString,
    IntoStaticStr,
    VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[strum(parse_err_ty = Error, parse_err_fn = unknown_kind)]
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

fn unknown_kind(text: &str) -> Error {
    let reason = format!("is fact, preference, rule or decision, not {text:?}");
    Error::invalid("a memory's kind", reason)
}

impl<'de> Deserialize<'de> for Kind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        in_any_case(deserializer)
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
            None if text.eq_ignore_ascii_case("user") => Self::User,
            Some((word, name)) if word.eq_ignore_ascii_case("project") => {
                Self::Project(name.to_owned())
            }
            Some((word, name)) if word.eq_ignore_ascii_case("conversation") => {
                Self::Conversation(name.to_owned())
            }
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
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Display,
    EnumString,
    IntoStaticStr,
    VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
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

impl<'de> Deserialize<'de> for Action {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        in_any_case(deserializer)
    }
}

/// People edit exports by hand, and serde's derive would accept only lower case.
fn in_any_case<'de, T, D>(deserializer: D) -> Result<T, D::Error>
where
    T: FromStr + VariantNames,
    D: Deserializer<'de>,
{
    let name = String::deserialize(deserializer)?;
    name.parse()
        .map_err(|_| de::Error::unknown_variant(&name, T::VARIANTS))
}
