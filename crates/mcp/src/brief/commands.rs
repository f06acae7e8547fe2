//! The commands that build, test and lint here, ranked by the sessions in which they worked.

use std::cmp::Reverse;
use std::path::Path;

use ctxmem_engine::memory::holds_secret;
use ctxmem_extract::work::{CheckKind, Verdict};
use jiff::civil::Date;

use super::recap::{Ran, Recap};
use super::section::{counted, section};
use crate::quote::inert;

const MAX_OF_A_KIND: usize = 3;
const MAX_BYTES: usize = 900;
/// A command for the whole project is of use to any task, so each of its sessions counts this often.
const WHOLE_WEIGHT: usize = 3;
/// One that worked in this many times fewer sessions than the first of its kind is a stray.
const STRAY_RATIO: usize = 8;

struct Tally<'a> {
    newest: &'a Ran,
    day: Date,
    /// The sessions in which it worked.
    sessions: usize,
}

pub(super) fn commands(recaps: &[Recap]) -> String {
    let mut tallies = tally(recaps);
    tallies.retain(|tally| tally.sessions > 0 && !holds_secret(&tally.newest.text));
    tallies.sort_by_key(|tally| {
        let weight = if tally.newest.is_whole {
            WHOLE_WEIGHT
        } else {
            1
        };
        (
            tally.newest.folder.is_absolute(),
            Reverse(tally.sessions * weight),
        )
    });
    let mut entries = Vec::new();
    for kind in [CheckKind::Build, CheckKind::Test, CheckKind::Lint] {
        let mut ranked = tallies.iter().filter(|tally| tally.newest.kind == kind);
        let Some(first) = ranked.next() else {
            continue;
        };
        // What ran elsewhere, or for one package or test, is shown only for want of better.
        let others = ranked.filter(|tally| {
            tally.newest.is_whole
                && tally.newest.folder.is_relative()
                && tally.sessions * STRAY_RATIO > first.sessions
        });
        let shown = [first].into_iter().chain(others);
        entries.extend(shown.take(MAX_OF_A_KIND).map(line));
    }
    let heading = "Build, test and lint commands that have worked";
    section(heading, &entries, MAX_BYTES)
}

/// The most recently used come first.
fn tally(recaps: &[Recap]) -> Vec<Tally<'_>> {
    let mut tallies: Vec<Tally> = Vec::new();
    for recap in recaps {
        for ran in recap.commands.iter().rev() {
            let sessions = usize::from(ran.has_worked);
            let is_same =
                |old: &&mut Tally| old.newest.text == ran.text && old.newest.folder == ran.folder;
            match tallies.iter_mut().find(is_same) {
                Some(old) => old.sessions += sessions,
                None => tallies.push(Tally {
                    newest: ran,
                    day: recap.day,
                    sessions,
                }),
            }
        }
    }
    tallies
}

fn line(tally: &Tally) -> String {
    let Ran { text, folder, .. } = tally.newest;
    let mut line = format!("- `{text}`");
    if folder != Path::new("") {
        line += &format!(" in {}", folder.display());
    }
    let verdict = match tally.newest.last {
        Verdict::Passed => "passed",
        Verdict::NoFailureShown => "showed no failure",
        Verdict::Failed => "failed",
    };
    let (sessions, day) = (counted(tally.sessions, "session"), tally.day);
    inert(&format!("{line} ({sessions}; {verdict} on {day})"))
}
