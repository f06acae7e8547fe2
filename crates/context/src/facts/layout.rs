//! Writing the picked facts out, in the order in which they came up.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::details::{Detail, Layout};
use super::select::Pick;
use super::{FactKind, Ledger};
use crate::frame::Heading;

pub(super) fn write(ledger: &Ledger, picks: &[Pick]) -> String {
    let entries = &ledger.statements.entries;
    let mut said: Vec<((usize, usize), String)> = Vec::new();
    let mut origins: BTreeMap<(usize, usize), Vec<&Arc<Detail>>> = BTreeMap::new();
    let mut bracketed = Vec::new();
    let mut task = "";
    for pick in picks {
        match pick {
            Pick::Said(group) => {
                for (place, entry) in group {
                    let statement = &entries[*place].said;
                    task = if statement.kind == FactKind::Task {
                        entry
                    } else {
                        task
                    };
                    said.push(((statement.message, *place), entry.clone()));
                }
            }
            Pick::Detail(detail) => origins.entry(detail.origin.place).or_default().push(detail),
            Pick::More(detail) => bracketed.push(detail),
        }
    }
    let in_task = |place: usize| {
        let statement = &entries[place].said;
        statement.kind != FactKind::Task
            && entries[0].said.message == statement.message
            && task.contains(&statement.text)
    };
    said.retain(|((_, place), _)| !in_task(*place));

    let mut tool_use = Vec::new();
    for ((message, _), mut details) in origins {
        details.sort_by_key(|detail| detail.serial);
        let entry = entry(&details, &bracketed);
        match details[0].origin.is_speech {
            true => said.push(((message, usize::MAX), entry)),
            false => tool_use.push(entry),
        }
    }
    said.sort_by_key(|(order, _)| *order);
    let said: Vec<String> = said.into_iter().map(|(_, entry)| entry).collect();
    let sections = [Heading::Facts.over(&said), Heading::Tools.over(&tool_use)];
    sections
        .into_iter()
        .filter(|section| !section.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}

/// `header: field a, b; other c`, then one indented line for each detail that is a line.
fn entry(details: &[&Arc<Detail>], bracketed: &[&Arc<Detail>]) -> String {
    let mut fields: Vec<(&str, Vec<String>)> = Vec::new();
    let mut lines = Vec::new();
    for detail in details {
        match &detail.layout {
            Layout::Header => {}
            Layout::Line => lines.push(detail.text.as_str()),
            Layout::Field(field) => {
                let value = match detail
                    .more
                    .as_ref()
                    .filter(|_| bracketed.iter().any(|b| Arc::ptr_eq(b, detail)))
                {
                    Some(more) => format!("{} ({more})", detail.text),
                    None => detail.text.clone(),
                };
                match fields.iter_mut().find(|(known, _)| known == field) {
                    Some((_, values)) => values.push(value),
                    None => fields.push((field, vec![value])),
                }
            }
        }
    }
    let listed = |(field, values): &(&str, Vec<String>)| {
        format!("{field} {}", values.join(", "))
            .trim_start()
            .to_owned()
    };
    let listed: Vec<String> = fields.iter().map(listed).collect();
    let header = &details[0].origin.header;
    match (&listed[..], &lines[..]) {
        ([], []) => header.clone(),
        ([], [only]) => format!("{header}: {only}"),
        ([], lines) => format!("{header}:\n  {}", lines.join("\n  ")),
        (listed, lines) => {
            let first = format!("{header}: {}", listed.join("; "));
            [first.as_str()]
                .into_iter()
                .chain(lines.iter().copied())
                .collect::<Vec<_>>()
                .join("\n  ")
        }
    }
}
