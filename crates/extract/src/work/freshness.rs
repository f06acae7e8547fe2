//! Whether an old tool result still shows how things are.

use super::Work;
use super::checks::is_check;
use crate::tools::{Call, Effect, shell};

/// What later calls mean for an old result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    /// Nothing that is known has changed it.
    Current,
    /// A command printed it, and some file has been edited since.
    BeforeEdits,
    /// It shows files as they were before an edit, or something that the state tells better.
    Outdated,
}

impl Work {
    /// For the result of `call`, in message `index`.
    pub fn freshness(&self, call: &Call, index: usize) -> Freshness {
        let is_edited = self.files.last_edit().is_some_and(|edit| edit > index);
        match call.effect {
            Some(Effect::Read | Effect::Search | Effect::Shell) => {
                let steps = shell::steps(&call.command().unwrap_or_default());
                let is_newest = self
                    .checks
                    .newest()
                    .iter()
                    .any(|check| check.place.index == index);
                // What was only looked at can be looked at again, as it is now.
                if is_edited && call.only_looks() || steps.iter().any(is_check) && !is_newest {
                    Freshness::Outdated
                } else if is_edited {
                    Freshness::BeforeEdits
                } else {
                    Freshness::Current
                }
            }
            Some(Effect::Edit | Effect::Patch | Effect::Tasks | Effect::Plan | Effect::None) => {
                Freshness::Outdated
            }
            _ => Freshness::Current,
        }
    }
}
