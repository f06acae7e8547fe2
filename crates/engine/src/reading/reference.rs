//! Handles into the store.

use std::fmt;
use std::str::FromStr;

use ctxmem_context::Handle;
use ctxmem_store::{ArtifactInfo, Found};
use serde::{Serialize, Serializer};

use crate::Error;
use crate::memory::{Forgotten, LongTermMemory};

/// Names messages (`m12.kqa`, `m3-40`) or content that was put aside (`a2` for its latest version,
/// `a2.v1`). With a name and `/` in front, it names those of another conversation.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reference {
    pub(super) conversation: Option<String>,
    pub(super) target: Target,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    Messages(Handle),
    Artifact { number: u32, version: Option<u32> },
}

impl From<Handle> for Reference {
    fn from(handle: Handle) -> Self {
        Self {
            conversation: None,
            target: Target::Messages(handle),
        }
    }
}

impl Reference {
    /// The reference to one version of something that was put aside.
    pub fn of_artifact(info: &ArtifactInfo) -> Self {
        let (number, version) = (info.number, Some(info.version));
        Self {
            conversation: None,
            target: Target::Artifact { number, version },
        }
    }

    /// The reference to the message that a search found, with its conversation's name.
    pub fn of_found(found: &Found) -> Self {
        let handle = Handle::of(found.index..found.index + 1, &found.message, &found.message);
        Self {
            conversation: Some(found.conversation.clone()),
            target: Target::Messages(handle),
        }
    }

    /// The conversation that it names, if any.
    pub fn conversation(&self) -> Option<&str> {
        self.conversation.as_deref()
    }

    /// [Erases](LongTermMemory::erase) its messages, or only `text` in them. `conversation` is for
    /// a reference that names none.
    pub async fn erase(
        &self,
        memory: &LongTermMemory,
        conversation: Option<&str>,
        text: Option<&str>,
    ) -> Result<Forgotten, Error> {
        let refuse = |cause: &str| Error::Input(format!("cannot erase {self}: {cause}"));
        let name = self.conversation().or(conversation);
        let name = name.ok_or_else(|| refuse("name its conversation, as in NAME/m12"))?;
        let handle = self.messages();
        let handle = handle
            .ok_or_else(|| refuse("it is no message; erase its words as text, with no handle"))?;
        Ok(memory.erase(name, handle, text).await?)
    }

    /// The handle, unless it names something that was put aside.
    pub fn messages(&self) -> Option<Handle> {
        match self.target {
            Target::Messages(handle) => Some(handle),
            Target::Artifact { .. } => None,
        }
    }

    /// Whether `other` names a part of what this does.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        self.conversation == other.conversation
            && match (self.target, other.target) {
                (Target::Messages(all), Target::Messages(part)) => {
                    all.range().start <= part.range().start && part.range().end <= all.range().end
                }
                (
                    Target::Artifact { number, version },
                    Target::Artifact {
                        number: its,
                        version: its_version,
                    },
                ) => number == its && version.zip(its_version).is_none_or(|(a, b)| a == b),
                _ => false,
            }
    }

    /// The reference as it is written within `conversation`.
    pub(crate) fn seen_from(mut self, conversation: &str) -> Self {
        self.conversation.take_if(|name| name == conversation);
        self
    }
}

impl FromStr for Reference {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let bare = text.trim().trim_matches(['[', ']', '`']);
        let (conversation, own) = match bare.rsplit_once('/') {
            Some((name, own)) => (Some(name.to_owned()), own),
            None => (None, bare),
        };
        let target = artifact(own).or_else(|| own.parse().ok().map(Target::Messages));
        let target = target.ok_or_else(|| {
            let shown: String = text.chars().take(60).collect();
            Error::Input(format!(
                "`{shown}` is not a handle: expected one like m12.kqa, m3-40, a2 or a2.v1"
            ))
        })?;
        Ok(Self {
            conversation,
            target,
        })
    }
}

fn artifact(text: &str) -> Option<Target> {
    let text = text.trim_end_matches(['.', ',', ':']).to_ascii_lowercase();
    let rest = text.strip_prefix('a')?;
    let (number, version) = match rest.split_once(".v") {
        Some((number, version)) => (number, Some(version.parse().ok()?)),
        None => (rest, None),
    };
    let number = number.parse().ok()?;
    Some(Target::Artifact { number, version })
}

impl fmt::Display for Reference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = &self.conversation {
            write!(out, "{name}/")?;
        }
        match self.target {
            Target::Messages(handle) => write!(out, "{handle}"),
            Target::Artifact {
                number,
                version: None,
            } => write!(out, "a{number}"),
            Target::Artifact {
                number,
                version: Some(version),
            } => write!(out, "a{number}.v{version}"),
        }
    }
}

impl Serialize for Reference {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
