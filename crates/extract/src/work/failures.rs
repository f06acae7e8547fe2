//! Calls other than checks that failed, for as long as nothing has cleared them.

use std::collections::VecDeque;

use ctxmem_text::opening;
use serde::{Deserialize, Serialize};

use super::run::{Run, keep_newest};
use crate::tools::{Call, Effect, Reply, Status};
use crate::{Place, error_lines};

// These keep the size of the digest bounded, however long the work goes on.
const MAX_FAILURES: usize = 4;
const MAX_LINE_BYTES: usize = 200;

/// A call that failed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// Its result.
    pub place: Place,
    /// The call, on one line.
    pub call: String,
    /// The line that says why.
    pub error: String,
    /// What it tried. A later try at any of these takes its place.
    attempts: Vec<String>,
    is_from_last_turn: bool,
}

/// The failures of this turn and the last. Older ones are left to the log of turns.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Failures(VecDeque<Failure>);

impl Failures {
    /// Oldest first.
    pub fn open(&self) -> Vec<&Failure> {
        self.0.iter().collect()
    }

    pub(super) fn start_turn(&mut self) {
        self.0
            .retain_mut(|old| !std::mem::replace(&mut old.is_from_last_turn, true));
    }

    pub(super) fn call(&mut self, place: Place, call: &Call, reply: &Reply) {
        let attempts = match call.effect {
            Some(Effect::Edit) => Vec::from_iter(call.path().map(String::from)),
            Some(Effect::Patch) => call
                .patched()
                .iter()
                .map(|(path, _)| (*path).into())
                .collect(),
            None => vec![opening(call.name, MAX_LINE_BYTES)],
            Some(_) => return,
        };
        let has_failed = matches!(reply.status, Status::Failed(_));
        let error = reply.output.lines().find(|line| !line.trim().is_empty());
        let error = has_failed.then(|| (call.to_string(), error.unwrap_or_default()));
        self.attempt(place, attempts, error);
    }

    pub(super) fn run(&mut self, run: &Run, command: &str) {
        let acting = run.steps.iter().filter(|step| !step.is_read_only());
        let attempt =
            |words: &[String]| opening(&words[..words.len().min(2)].join(" "), MAX_LINE_BYTES);
        let attempts: Vec<String> = acting.map(|step| attempt(&step.words)).collect();
        // With no exit status to go by, only a crash is sure to be a failure.
        let has_failed = matches!(run.status, Status::Failed(_))
            || run.status == Status::Done(None)
                && run.output.contains("Traceback (most recent call last)");
        let error = has_failed.then(|| error_lines(run.output).pop()).flatten();
        let call = || format!("`{}`", opening(command, MAX_LINE_BYTES));
        self.attempt(
            run.place,
            attempts,
            error.map(|line| (call(), &run.output[line])),
        );
    }

    fn attempt(
        &mut self,
        place: Place,
        mut attempts: Vec<String>,
        failure: Option<(String, &str)>,
    ) {
        attempts.truncate(4 * MAX_FAILURES);
        self.0
            .retain(|old| !old.attempts.iter().any(|tried| attempts.contains(tried)));
        if let Some((call, error)) = failure.filter(|_| !attempts.is_empty()) {
            self.0.push_back(Failure {
                place,
                call,
                error: opening(error, MAX_LINE_BYTES),
                attempts,
                is_from_last_turn: false,
            });
            keep_newest(&mut self.0, MAX_FAILURES);
        }
    }
}
