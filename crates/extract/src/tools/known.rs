//! The effects of the tools in `words/tools.txt`, and of those that the caller adds.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize, de};
use strum::{EnumString, VariantNames};

use crate::words::TOOLS;

/// What a tool does. Its name is read in any letter case.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, EnumString, VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Effect {
    /// Reads the file in its path argument.
    Read,
    /// Searches or lists the project's files.
    Search,
    /// Returns text from outside, such as a web page.
    Fetch,
    /// Changes the file in its path argument.
    Edit,
    /// Reads that file if its `command` is `view`, and changes it otherwise.
    Editor,
    /// Applies a patch that names its files.
    Patch,
    /// Runs a shell command.
    Shell,
    /// Sets or updates the task list.
    Tasks,
    /// Asks the user, and returns their answers.
    Question,
    /// Asks the user to approve a plan.
    Plan,
    /// Hands work to another agent.
    Agent,
    /// Does nothing that is worth a record.
    None,
}

impl<'de> Deserialize<'de> for Effect {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        name.parse()
            .map_err(|_| de::Error::unknown_variant(&name, Self::VARIANTS))
    }
}

static KNOWN: LazyLock<FxHashMap<&str, Effect>> = LazyLock::new(|| {
    let mut known = FxHashMap::default();
    for (list, names) in TOOLS.entries() {
        if let Ok(effect) = list.parse::<Effect>() {
            known.extend(names.split_whitespace().map(|name| (name, effect)));
        }
    }
    known
});

/// The table of known tools, with the caller's additions.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tools {
    added: BTreeMap<String, Effect>,
}

impl Tools {
    /// Adds a tool, or overrides a known one.
    pub fn insert(&mut self, name: impl Into<String>, effect: Effect) {
        self.added.insert(name.into(), effect);
    }

    /// What the tool of exactly this name does, if that is known.
    pub(crate) fn effect(&self, name: &str) -> Option<Effect> {
        self.added.get(name).or(KNOWN.get(name)).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_effect_is_read_in_any_letter_case() {
        let read = |name: &str| serde_json::from_value::<Effect>(name.into());
        assert_eq!(read("SHELL").unwrap(), Effect::Shell);
        assert!(read("shel").unwrap_err().to_string().contains("`shell`"));
    }
}
