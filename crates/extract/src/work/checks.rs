//! The newest result of each test, lint and build command.

use std::collections::VecDeque;
use std::sync::LazyLock;

use ctxmem_text::opening;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::check_command::{Command, is_check};
use super::run::{Run, keep_newest};
use crate::tools::Status;
use crate::words::CHECK_FAILURES;
use crate::{Place, error_lines};

// These keep the size of the digest bounded, however long the work goes on.
const MAX_CHECKS: usize = 8;
const MAX_STEPS: usize = 8;
const MAX_ERRORS: usize = 4;
const MAX_LINE_BYTES: usize = 200;

/// Lines by which test runners, linters and compilers report a failure. A test's own logging may
/// say "error" anywhere, so these are narrower than [`error_lines`].
static FAILURE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(&format!("(?m-u){}", CHECK_FAILURES.join("|"))).ok());

/// How a check ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    /// Its own exit status was 0.
    Passed,
    /// Its exit status was hidden, as by a pipe, and the output shows no failure.
    NoFailureShown,
    /// Its exit status or its output says so.
    Failed,
}

/// One run of one or more checks.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Check {
    /// Several, where a chain of them failed and nothing says which.
    commands: Vec<Command>,
    /// Its result.
    pub place: Place,
    /// How it ended.
    pub verdict: Verdict,
    /// The first lines that report the failure.
    pub errors: Vec<String>,
}

impl Check {
    /// The command, without pipes and redirections.
    pub fn command(&self) -> String {
        let texts: Vec<&str> = self.commands.iter().map(|c| c.text.as_str()).collect();
        texts.join(" && ")
    }

    /// Its commands, in the order in which they ran.
    pub fn commands(&self) -> &[Command] {
        &self.commands
    }

    /// Whether it is several commands, so that a failure may be that of any.
    pub fn is_chain(&self) -> bool {
        self.commands.len() > 1
    }

    /// The folder that the command went to, if it went anywhere.
    pub fn folder(&self) -> Option<&str> {
        self.commands.first()?.folder.as_deref()
    }
}

/// The checks whose results nothing has replaced.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Checks(VecDeque<Check>);

impl Checks {
    /// Oldest first.
    pub fn newest(&self) -> Vec<&Check> {
        self.0.iter().collect()
    }

    /// Returns whether the run was one of checks.
    pub(super) fn run(&mut self, run: &Run, last_edit: Option<usize>) -> bool {
        let steps = run
            .steps
            .iter()
            .filter_map(|step| Some((Command::of(step)?, step.shows_status)));
        let steps: Vec<(Command, bool)> = steps.take(MAX_STEPS).collect();
        if steps.is_empty() {
            return false;
        }
        let is_proven =
            run.status == Status::Done(Some(0)) && steps.iter().all(|(_, shown)| *shown);
        let mut errors = if is_proven {
            Vec::new()
        } else {
            failure_lines(run.output)
        };
        let ends_with_check = run.steps.last().is_some_and(is_check);
        let has_failed = match run.status {
            Status::Failed(Some(_)) if ends_with_check => true,
            // Another step failed, such as a `grep` that found nothing, or the command never ran.
            Status::Failed(_) if errors.is_empty() => return false,
            _ => !errors.is_empty(),
        };
        if has_failed && errors.is_empty() {
            let lines = error_lines(run.output).into_iter().take(MAX_ERRORS);
            errors.extend(lines.map(|line| opening(&run.output[line], MAX_LINE_BYTES)));
        }
        for old in &mut self.0 {
            let is_edited = last_edit > Some(old.place.index);
            let is_stale = is_edited && (!has_failed || old.verdict != Verdict::Failed);
            let replaces = |new: &Command, old: &Command| {
                new.folder == old.folder && (new.covers(old) || is_stale && new.revisits(old))
            };
            old.commands
                .retain(|old| !steps.iter().any(|(new, _)| replaces(new, old)));
        }
        self.0.retain(|old| !old.commands.is_empty());
        self.0.push_back(Check {
            commands: steps.into_iter().map(|(command, _)| command).collect(),
            place: run.place,
            verdict: if has_failed {
                Verdict::Failed
            } else if is_proven {
                Verdict::Passed
            } else {
                Verdict::NoFailureShown
            },
            errors,
        });
        keep_newest(&mut self.0, MAX_CHECKS);
        true
    }
}

fn failure_lines(output: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for found in FAILURE.iter().flat_map(|regex| regex.find_iter(output)) {
        let line = opening(
            &output[crate::line_around(output, found.range())],
            MAX_LINE_BYTES,
        );
        if !lines.contains(&line) {
            lines.push(line);
        }
        if lines.len() == MAX_ERRORS {
            break;
        }
    }
    // A bare "FAIL" says nothing beside a line that names the test.
    if lines.iter().any(|line| line.contains(' ')) {
        lines.retain(|line| line.contains(' '));
    }
    lines
}
