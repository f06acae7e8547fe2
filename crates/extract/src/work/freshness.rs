//! Whether an old passage still shows how things are.

use super::Work;
use super::check_command::is_check;
use crate::shorten::has_code;
use crate::tools::{Call, Effect};

/// What later calls mean for an old passage.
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
    /// For `passage` of message `index`, which is the result of `call` or else someone's words.
    pub fn freshness(&self, call: Option<&Call>, index: usize, passage: &str) -> Freshness {
        let is_edited = self.files.last_edit().is_some_and(|edit| edit > index);
        let Some(call) = call.filter(|call| call.effect != Some(Effect::Agent)) else {
            let quotes_old_code = is_edited && has_code(passage);
            return if quotes_old_code {
                Freshness::Outdated
            } else {
                Freshness::Current
            };
        };
        match call.effect {
            Some(Effect::Read | Effect::Search | Effect::Shell) => {
                let steps = call.shell_steps();
                let is_newest = self
                    .checks
                    .newest()
                    .iter()
                    .any(|check| check.place.index == index);
                // What was only looked at can be looked at again, as it is now.
                if is_edited && (call.is_read_only() || has_source(passage))
                    || steps.iter().any(is_check) && !is_newest
                {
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

/// Whether a command printed source code, as opposed to a log or a table.
fn has_source(output: &str) -> bool {
    let mut lines = output.lines().map(str::trim);
    lines.any(|line| line.starts_with("//") || line.ends_with(" {") && !line.starts_with('"'))
}
