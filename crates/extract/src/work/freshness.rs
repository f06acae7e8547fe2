//! Whether an old tool result still shows how things are.

use super::Work;
use super::checks::is_check;
use crate::tools::{Call, Effect, shell};

/// What later calls mean for an old result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    /// Nothing that is known has changed it.
    Current,
    /// It came from the project, and some file has been edited since.
    BeforeEdits,
    /// It shows a file that has changed since, or something that the state tells better.
    Outdated,
}

impl Work {
    /// For the `output` of `call`, in message `index`.
    pub fn freshness(&self, call: &Call, index: usize, output: &str) -> Freshness {
        let command = call.command().unwrap_or_default();
        match call.effect {
            Some(Effect::Read | Effect::Search | Effect::Shell) => {}
            Some(Effect::Edit | Effect::Patch | Effect::Tasks | Effect::Plan | Effect::None) => {
                return Freshness::Outdated;
            }
            _ => return Freshness::Current,
        }
        let changed = self
            .files
            .changed()
            .into_iter()
            .filter(|file| file.place.index > index);
        let names: Vec<&str> = changed
            .filter_map(|file| file.path.rsplit(['/', '\\']).next())
            .collect();
        let is_named = |text: &str| names.iter().any(|name| text.contains(name));
        let steps = shell::steps(&command);
        let is_rerun = steps.iter().any(is_check)
            && !self
                .checks
                .newest()
                .iter()
                .any(|check| check.place.index == index);
        if is_rerun || is_named(call.path().unwrap_or(&command)) || is_named(output) {
            Freshness::Outdated
        } else if names.is_empty() || call.effect == Some(Effect::Read) {
            Freshness::Current
        } else {
            Freshness::BeforeEdits
        }
    }
}
