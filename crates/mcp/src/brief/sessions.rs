//! What the last sessions were asked, how they ended, and what they left open.

use std::collections::HashSet;

use ctxmem_engine::memory::holds_secret;
use ctxmem_text::opening;

use super::recap::{Quote, Recap};
use super::section::{counted, section};
use crate::quote::{inert, quoted};

/// So many sessions are shown, and of those so many with more than their two ends.
const SHOWN: usize = 5;
const IN_FULL: usize = 3;
const MAX_BYTES: usize = 4_800;
const MAX_FILES: usize = 3;
const MAX_FAILING: usize = 2;
const MAX_TASKS: usize = 6;
const TITLE_BYTES: usize = 100;
const TASK_BYTES: usize = 1_200;

pub(super) fn sessions(recaps: &[Recap], room: usize) -> String {
    let shown = recaps.iter().take(SHOWN).enumerate();
    let entries = Vec::from_iter(shown.map(|(age, recap)| session(recap, age < IN_FULL)));
    section(
        "The last sessions, newest first",
        &entries,
        room.min(MAX_BYTES),
    )
}

/// A task that a later session has on its list too is shown as that one left it.
pub(super) fn open_tasks(recaps: &[Recap]) -> String {
    let (mut seen, mut entries) = (HashSet::new(), Vec::new());
    for recap in recaps.iter().take(SHOWN) {
        let Some(list) = &recap.tasks else {
            continue;
        };
        let open = Vec::from_iter(list.open.iter().filter(|&task| seen.insert(task)));
        seen.extend(&list.done);
        if open.is_empty() {
            continue;
        }
        let mut entry = format!("- {}", recap.day);
        if list.later_requests > 0 {
            let requests = counted(list.later_requests, "request");
            entry += &format!(", last updated {requests} before the end");
        }
        let titles = open.iter().take(MAX_TASKS);
        let titles = Vec::from_iter(titles.map(|task| quoted(&opening(task, TITLE_BYTES))));
        entry += &format!(": {}", titles.join(", "));
        if open.len() > MAX_TASKS {
            entry += &format!(" and {} more", open.len() - MAX_TASKS);
        }
        entries.push(format!("{entry} [{}/{}]", inert(&recap.name), list.handle));
    }
    let heading = "Left open on the agent's task lists";
    section(heading, &entries, TASK_BYTES)
}

fn title(recap: &Recap) -> String {
    let mut title = format!("{}, {}", recap.day, counted(recap.requests, "request"));
    if let Some(branch) = &recap.branch {
        title += &format!(", on branch {}", inert(branch));
    }
    title
}

fn line(recap: &Recap, label: &str, quote: &Quote) -> String {
    let (name, Quote { handle, text, .. }) = (inert(&recap.name), quote);
    let caveat = if quote.may_be_pasted {
        " (long, may be pasted)"
    } else {
        ""
    };
    format!("- {label}{caveat}: {text} [{name}/{handle}]")
}

fn session(recap: &Recap, in_full: bool) -> String {
    let mut lines = vec![title(recap)];
    let first = if recap.last.is_some() {
        "user, first"
    } else {
        "user"
    };
    for (label, quote) in [
        (first, Some(&recap.first)),
        ("user, later", recap.later.as_ref().filter(|_| in_full)),
        ("agent", recap.offer.as_ref().filter(|_| in_full)),
        ("user, last", recap.last.as_ref().filter(|_| in_full)),
        ("agent, last", recap.answer.as_ref()),
    ] {
        lines.extend(quote.map(|quote| line(recap, label, quote)));
    }
    if !recap.is_answered {
        lines.push("- no closing answer: it was cut off, or is still running".into());
    }
    let work = work(recap);
    if in_full && !work.is_empty() {
        lines.push(format!("- its calls: {}", inert(&work.join("; "))));
    }
    lines.join("\n")
}

fn work(recap: &Recap) -> Vec<String> {
    let mut parts = Vec::new();
    let (named, more) = recap.changed.split_at(recap.changed.len().min(MAX_FILES));
    match more.len() {
        _ if named.is_empty() => {}
        0 => parts.push(format!("changed {}", named.join(", "))),
        more => parts.push(format!("changed {} and {more} more", named.join(", "))),
    }
    parts.extend(
        recap
            .commit
            .iter()
            .map(|hash| format!("last commit {hash}")),
    );
    let failing = recap
        .failing
        .iter()
        .rev()
        .filter(|text| !holds_secret(text));
    let failed = |command| format!("`{command}` failed when last run");
    parts.extend(failing.take(MAX_FAILING).map(failed));
    parts
}
