//! Reading tool calls and their results. A tool's effect comes from a table, never from its name's
//! spelling.

mod call;
mod records;
mod reply;
pub(crate) mod shell;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

pub use self::call::Call;
pub use self::records::Record;
pub(crate) use self::records::records;
pub(crate) use self::reply::{Reply, Status};

/// What a tool does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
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

/// What a check looks at.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum CheckKind {
    Test,
    Lint,
    Build,
}

#[derive(Default, Deserialize)]
struct Table {
    effects: BTreeMap<Effect, Vec<String>>,
    shell: ShellTable,
}

#[derive(Default, Deserialize)]
pub(crate) struct ShellTable {
    pub silent_success: Vec<String>,
    pub launchers: Vec<String>,
    pub task_runners: Vec<String>,
    pub tasks: BTreeMap<CheckKind, Vec<String>>,
    pub programs: BTreeMap<CheckKind, Vec<String>>,
}

static KNOWN: LazyLock<Table> =
    LazyLock::new(|| toml::from_str(include_str!("tools.toml")).unwrap_or_default());

pub(crate) fn shell_table() -> &'static ShellTable {
    &KNOWN.shell
}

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
    pub fn effect(&self, name: &str) -> Option<Effect> {
        let mut known = KNOWN.effects.iter();
        let known = known.find(|(_, names)| names.iter().any(|known| known == name));
        let known = known.map(|(effect, _)| effect);
        self.added.get(name).or(known).copied()
    }
}
