//! The state of the work, derived from tool calls and their results.

mod check_command;
mod checks;
mod failures;
mod files;
mod freshness;
mod git;
mod paths;
mod run;
mod steps;
mod tasks;

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

pub use self::check_command::{CheckKind, Command};
pub use self::checks::{Check, Checks, Verdict};
pub use self::failures::{Failure, Failures};
pub use self::files::{Changed, Files};
pub use self::freshness::Freshness;
pub use self::git::{Branch, Commit, Git};
use self::run::{Run, keep_newest};
pub use self::steps::{Step, Steps};
pub use self::tasks::{Progress, Task, Tasks};
use crate::Place;
use crate::tools::{Call, Effect, Reply, Status, shell};
use crate::words::FOLDER_KEYS;

/// Commands that were never polled to their end are forgotten beyond this many.
const MAX_RUNNING: usize = 16;
/// What is kept of a running command's output until it ends.
const MAX_PARTIAL_BYTES: usize = 8_000;

/// What the calls so far have done.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Work {
    /// The files that were changed or read.
    pub files: Files,
    /// Branches, commits and pushes.
    pub git: Git,
    /// The newest result of each test, lint and build command.
    pub checks: Checks,
    /// Other calls that failed, and that nothing has cleared.
    pub failures: Failures,
    /// The task list.
    pub tasks: Tasks,
    /// The newest steps, and the calls of unknown tools.
    pub steps: Steps,
    running: VecDeque<Running>,
}

/// A command whose output comes with later calls.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Running {
    session: u64,
    command: String,
    folder: Option<String>,
    output: String,
}

impl Work {
    pub(crate) fn start_turn(&mut self) {
        self.failures.start_turn();
        self.steps.start_turn();
    }

    pub(crate) fn apply(&mut self, place: Place, call: &Call, reply: &Reply) {
        self.steps.call(place, call, reply);
        let is_done = matches!(reply.status, Status::Done(_));
        match call.effect {
            Some(Effect::Shell) => return self.shell(place, call, reply),
            Some(Effect::Edit) if is_done => self.files.edit(place, call),
            Some(Effect::Patch) if is_done => self.files.patch(place, call),
            Some(Effect::Read) if is_done => self.files.read(call.path()),
            Some(Effect::Tasks) if is_done => self.tasks.apply(place, call, &reply.output),
            _ => {}
        }
        self.failures.call(place, call, reply);
    }

    fn shell(&mut self, place: Place, call: &Call, reply: &Reply) {
        let session = call.arguments["session_id"].as_u64();
        let resumed = self
            .running
            .iter()
            .position(|run| Some(run.session) == session);
        let started = || {
            let folder = call.first_text(&FOLDER_KEYS);
            Some(Running {
                session: 0,
                command: shell::readable(&call.command()?).to_owned(),
                folder: folder.map(String::from),
                output: String::new(),
            })
        };
        let Some(mut running) = resumed
            .and_then(|at| self.running.remove(at))
            .or_else(started)
        else {
            return;
        };
        running.output += &reply.output;
        if let Status::Running(session) = reply.status {
            running.output = crate::shorten::ends(&running.output, MAX_PARTIAL_BYTES) + "\n";
            self.running
                .extend(session.map(|session| Running { session, ..running }));
            return keep_newest(&mut self.running, MAX_RUNNING);
        }
        let mut steps = shell::steps(&running.command);
        self.files.find_root(running.folder.as_deref(), &steps);
        for step in &mut steps {
            step.folder = match step.folder.take() {
                Some(folder) => Some(paths::resolve(running.folder.as_deref(), &folder)),
                None => running.folder.clone(),
            };
        }
        let run = Run {
            place,
            steps,
            status: reply.status,
            output: &running.output,
        };
        self.files.run(&run);
        self.git.run(&run);
        if !self.checks.run(&run, self.files.last_edit()) {
            self.failures
                .run(&run, &shell::without_heredocs(&running.command));
        }
    }
}
