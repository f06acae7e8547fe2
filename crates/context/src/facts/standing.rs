//! Where a task stands, by the facts in a ledger.

use std::sync::LazyLock;

use regex::RegexSet;
use rustc_hash::FxHashSet;

use super::details::{Detail, Layout};
use super::said::{Entry, Said};
use super::{FactKind, Ledger};
use crate::history::History;
use crate::statements::{LIKELY, SURE, StatementKind};
use crate::wording::{listed, one_line, opening};

const MOST_OF_A_KIND: usize = 60;
const MOST_ERRORS: usize = 3;
const MOST_DETAILS: usize = 12;
const LONGEST_CALL: usize = 70;
/// The share of their words that two sentences on one matter have in common.
const SAME_MATTER: f32 = 0.5;
const ALWAYS: [&str; 5] = ["always", "from now on", "总是", "以后", "一律"];
const FILES_ON_A_LINE: usize = 8;
const LONGEST_DETAIL: usize = 200;
/// Below this, a name came up only in passing.
const LEAST_DETAIL_VALUE: f32 = 2.0;

/// Lines for a working state. In each list the most valuable come first.
#[derive(Default)]
pub(crate) struct Standing {
    pub task: Option<String>,
    pub rules: Vec<String>,
    /// Rules that a later sentence may lift or change, each alone and with that sentence.
    pub lifted: Vec<(String, String)>,
    pub findings: Vec<String>,
    /// Sentences of the user's that may be rules.
    pub notes: Vec<String>,
    /// Error lines and names in use, each with where it is from.
    pub details: Vec<String>,
    pub done: Vec<String>,
    pub todo: Vec<String>,
}

impl Ledger {
    pub(crate) fn standing(&self, history: &History) -> Standing {
        let entries = &self.statements.entries;
        let mut standing = Standing::default();
        let mut rules: Vec<(bool, String)> = Vec::new();
        let mut amendments = Vec::new();
        for (
            place,
            Entry {
                said, amended_by, ..
            },
        ) in entries.iter().enumerate()
        {
            let is_done = matches!(said.statement, Some((StatementKind::Done, _)));
            let text = one_line(&said.text);
            match said.kind {
                FactKind::Task => standing.task = Some(text),
                _ if said.confidence < LIKELY => {}
                // The request that opens a task is its goal, though it reads like a rule.
                _ if said.confidence < SURE
                    && standing
                        .task
                        .as_ref()
                        .is_some_and(|task| task.starts_with(&text)) => {}
                _ if text.ends_with(['?', '？', ':', '：']) => {}
                // Under "Constraints", a sentence that only may be a rule would read as one.
                FactKind::Rule if !is_worded_as_rule(&text) => {
                    let note = format!("{}: {text}", said.label.replace("(rule)", "(note)"));
                    let is_goal = standing
                        .task
                        .as_ref()
                        .is_some_and(|task| task.contains(&text));
                    let is_lifted = amended_by.iter().any(|id| {
                        entries
                            .iter()
                            .any(|later| later.id == *id && takes_back(&later.said, said))
                    });
                    standing.notes.extend(
                        (said.confidence >= SURE && !is_goal && !is_lifted).then_some(note),
                    );
                }
                // A permission matters beside the rule that it lifts.
                FactKind::Permission => {}
                // One that stands after the rule that it changes need not stand alone too.
                kind if kind.binds() && said.by_user && !amendments.contains(&place) => {
                    let mut later = self.statements.with_amendments(place).split_off(1);
                    later.retain(|&place| takes_back(&entries[place].said, said));
                    later.sort_unstable();
                    let words = later
                        .iter()
                        .map(|&place| one_line(&entries[place].said.text));
                    let whole =
                        words.fold(text.clone(), |all, next| format!("{all} Later: {next}"));
                    if !later.is_empty() {
                        standing.lifted.push((text.clone(), whole.clone()));
                    }
                    standing.task = standing.task.and_then(|task| without(task, said));
                    amendments.extend(later);
                    rules.push((said.confidence >= SURE, whole));
                }
                kind if kind.binds() || !amended_by.is_empty() => {}
                FactKind::Todo if is_done => standing.done.push(text),
                FactKind::Todo => standing.todo.push(text),
                _ => standing.findings.push(labelled(said)),
            }
        }
        rules.sort_by_key(|(is_sure, _)| !is_sure);
        standing.rules = rules.into_iter().map(|(_, rule)| rule).collect();
        for list in [
            &mut standing.findings,
            &mut standing.done,
            &mut standing.todo,
        ] {
            list.reverse();
            list.truncate(MOST_OF_A_KIND);
        }
        self.add_tool_use(history, &mut standing);
        standing
    }

    fn add_tool_use(&self, history: &History, standing: &mut Standing) {
        let of_kind = |kind| {
            self.details
                .pool
                .iter()
                .filter(move |detail| detail.kind == kind)
        };
        // A plan that a tool keeps is more current than a promise in passing.
        let steps = of_kind(FactKind::Todo).map(|step| one_line(&step.text));
        standing.todo.splice(0..0, steps);

        let changed =
            of_kind(FactKind::File).filter(|file| file.origin.place == self.changed.place);
        let changed: Vec<&str> = changed.rev().map(|file| file.text.as_str()).collect();
        let lines = changed.chunks(FILES_ON_A_LINE).take(MOST_OF_A_KIND);
        let lines = lines.map(|files| format!("{}: {}", self.changed.header, files.join(", ")));
        standing.done.splice(0..0, lines);

        let errors = of_kind(FactKind::Error).rev().take(MOST_ERRORS);
        standing.details = errors.map(|error| sourced(error)).collect();
        let has_tool_use = history.totals(history.len()).tool_use > 0;
        let mut named: Vec<&Detail> = of_kind(FactKind::Identifier)
            .chain(of_kind(FactKind::Command))
            .filter(|detail| {
                has_tool_use || detail.names.iter().any(|&key| self.details.is_in_use(key))
            })
            .map(|detail| &**detail)
            .collect();
        let (mut known, mut calls) = (FxHashSet::default(), FxHashSet::default());
        let value = |detail: &Detail| self.details.value(detail, &known);
        named.sort_by_cached_key(|detail| std::cmp::Reverse(value(detail).to_bits()));
        for detail in named {
            let is_new = self.details.value(detail, &known) >= LEAST_DETAIL_VALUE;
            // One line for each call is enough to find it again.
            let call = detail.origin.header.rsplit_once(" [").map(|(call, _)| call);
            let is_new = is_new && calls.insert(call.unwrap_or(&detail.text));
            if is_new && standing.details.len() < MOST_DETAILS {
                known.extend(detail.names.iter().chain(&detail.origin.names));
                standing.details.push(sourced(detail));
            }
        }
    }
}

/// A rule inside the task stands among the rules instead, with whatever lifts it. A request can read
/// like a rule, so the task's first sentence stays unless it forbids something or says "always".
fn without(task: String, rule: &Said) -> Option<String> {
    let text = one_line(&rule.text);
    let forbids = rule
        .statement
        .as_ref()
        .is_some_and(|(_, topic)| topic.negated);
    let is_standing = forbids || ALWAYS.iter().any(|word| text.to_lowercase().contains(word));
    if task.starts_with(&text) && !is_standing {
        return Some(task);
    }
    Some(one_line(&task.replacen(&text, "", 1))).filter(|rest| !rest.is_empty())
}

/// Whether `later`, which touches `rule`, may also lift or change it. One that only repeats or adds
/// to it stands on a line of its own.
fn takes_back(later: &Said, rule: &Said) -> bool {
    let topics = later.statement.as_ref().zip(rule.statement.as_ref());
    let differs = topics.is_some_and(|((_, new), (_, old))| {
        let has_new_figure =
            !new.figures.is_empty() && !old.figures.is_empty() && new.figures != old.figures;
        let (overlap, is_alternative) = (
            new.overlap(old),
            new.families
                .iter()
                .any(|family| old.families.contains(family)),
        );
        overlap >= SAME_MATTER && (has_new_figure || new.negated != old.negated)
            || new.changes && (is_alternative || overlap >= SAME_MATTER / 2.0)
    });
    let is_later = later.message > rule.message;
    later.by_user
        && later.confidence >= LIKELY
        && (later.kind == FactKind::Permission || differs && is_later)
}

/// The rule finder leans towards keeping, and is wrong most often where no such word is said.
fn is_worded_as_rule(text: &str) -> bool {
    static WORDS: LazyLock<RegexSet> =
        LazyLock::new(|| RegexSet::new(listed(include_str!("rule_words.txt"))).unwrap_or_default());
    WORDS.is_match(&text.to_lowercase())
}

fn labelled(said: &Said) -> String {
    format!("{}: {}", said.label, one_line(&said.text))
}

/// Tool output gains no authority by standing in the state, so it is marked as data.
fn sourced(detail: &Detail) -> String {
    let origin = &detail.origin;
    let text = opening(&detail.text, LONGEST_DETAIL);
    let header = match origin.header.rsplit_once(" [") {
        Some((call, handle)) => format!("{} [{handle}", opening(call, LONGEST_CALL)),
        None => one_line(&origin.header),
    };
    match &detail.layout {
        Layout::Header => one_line(&origin.header),
        _ if origin.is_speech => format!("{header}: {text}"),
        Layout::Field(field) => format!("{header} (data): {field} {text}"),
        Layout::Line => format!("{header} (data): {text}"),
    }
}
