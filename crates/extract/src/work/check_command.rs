//! Recognising a test, lint or build command, and what it covers.

use std::sync::LazyLock;

use ctxmem_text::opening;
use serde::{Deserialize, Serialize};

use crate::tools::shell;
use crate::words::{COMMANDS, TASK_RUNNERS};

// These keep the size of the digest bounded.
const MAX_OPERANDS: usize = 8;
const MAX_TEXT_BYTES: usize = 200;

type Table = LazyLock<Vec<(CheckKind, &'static str)>>;
static PROGRAMS: Table = LazyLock::new(|| table("programs"));
static TASKS: Table = LazyLock::new(|| table("tasks"));

/// What a check looks at.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckKind {
    /// It runs tests.
    Test,
    /// It looks at the code without running it.
    Lint,
    /// It compiles.
    Build,
}

/// The entries of the lists `test_{suffix}`, `lint_{suffix}` and `build_{suffix}`.
fn table(suffix: &str) -> Vec<(CheckKind, &'static str)> {
    let mut table = Vec::new();
    for (kind, name) in [
        (CheckKind::Test, "test"),
        (CheckKind::Lint, "lint"),
        (CheckKind::Build, "build"),
    ] {
        table.extend(
            COMMANDS
                .phrases(&format!("{name}_{suffix}"))
                .map(|entry| (kind, entry)),
        );
    }
    table
}

fn kind_and_arguments(step: &shell::Step) -> Option<(CheckKind, &[String])> {
    for (kind, program) in PROGRAMS.iter() {
        if let Some(arguments) = step.after(program) {
            return Some((*kind, arguments));
        }
    }
    let (task, arguments) = TASK_RUNNERS
        .iter()
        .find_map(|runner| step.after(runner))?
        .split_first()?;
    let mut words = task.split([':', '-', '_']);
    let (kind, _) = words.find_map(|word| TASKS.iter().find(|(_, name)| *name == word))?;
    Some((*kind, arguments))
}

/// One test, lint or build command.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Command {
    /// As it was typed, without pipes and redirections.
    pub text: String,
    /// The folder that it went to, if it went anywhere.
    pub folder: Option<String>,
    /// What it looks at.
    pub kind: CheckKind,
    /// The program and its task, such as `go test`.
    runner: String,
    /// The files or packages that it is limited to.
    paths: Vec<String>,
    /// Other operands, such as the name of one test.
    filters: Vec<String>,
}

impl Command {
    pub(super) fn of(step: &shell::Step) -> Option<Self> {
        let (kind, arguments) = kind_and_arguments(step)?;
        if arguments
            .iter()
            .any(|word| ["--help", "-h", "--version"].contains(&word.as_str()))
        {
            return None;
        }
        let operands = arguments
            .iter()
            .filter_map(|word| match word.split_once('=') {
                Some(("-run" | "-k" | "--filter", value)) => Some(value),
                // A number is the value of a flag such as `-timeout`.
                _ if word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) => None,
                _ => Some(word.trim_end_matches(['.', '/']).trim_start_matches("./")),
            });
        let operands = operands.filter(|word| !word.is_empty()).take(MAX_OPERANDS);
        let operands = operands.map(|word| opening(word, MAX_TEXT_BYTES));
        let is_path = |word: &String| {
            word.contains(['/', '.']) || arguments.iter().any(|a| a.contains(&format!("./{word}")))
        };
        let (paths, filters) = operands.partition(is_path);
        Some(Self {
            text: opening(&step.text, MAX_TEXT_BYTES),
            folder: step
                .folder
                .as_deref()
                .map(|folder| opening(folder, MAX_TEXT_BYTES)),
            kind,
            runner: opening(
                &step.words[..step.words.len() - arguments.len()].join(" "),
                MAX_TEXT_BYTES,
            ),
            paths,
            filters,
        })
    }

    /// Whether no file, package or test's name limits it.
    pub fn is_whole(&self) -> bool {
        self.paths.is_empty() && self.filters.is_empty()
    }

    /// Whether this runs all that `old` ran.
    pub(super) fn covers(&self, old: &Self) -> bool {
        let is_covered = |path: &String| self.paths.iter().any(|own| path.starts_with(own));
        self.runner == old.runner
            && (self.filters.is_empty() || self.filters == old.filters)
            && (self.paths.is_empty() || !old.paths.is_empty() && old.paths.iter().all(is_covered))
    }

    /// Whether this looks at the same code in the same way as `old`, if not with the same command.
    pub(super) fn revisits(&self, old: &Self) -> bool {
        let overlaps = |own: &String| old.paths.iter().any(|path| path.starts_with(own));
        let is_alike =
            self.kind == old.kind || (self.kind, old.kind) == (CheckKind::Test, CheckKind::Build);
        is_alike
            && (self.is_whole()
                || self.paths.iter().any(overlaps) && self.filters.len() <= old.filters.len())
    }
}

pub(super) fn is_check(step: &shell::Step) -> bool {
    Command::of(step).is_some()
}
