//! The entries of an earlier fit or hand-off, which compete for room again.
//!
//! They are part of the input and reach us only as text, so this is the one place that reads an
//! entry back. A line that is not recognised is carried on as it is.

use ctxmem_extract::log::Kind;
use ctxmem_extract::{Digest, Place};
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::labels::{
    ANSWERED, APPROVED, BRANCH, FAILURE, REFUSED, REMINDER, REQUEST_BELOW, ROOT, TASKS, UNFINISHED,
    WITH_WORDS, WorkRow,
};
use crate::types::frame::Heading;
use crate::types::handle::Handle;

const MAX_DATE_BYTES: usize = "2026-03-10 Tue".len();

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Carried {
    /// The message that held the frame.
    pub holder: Option<Handle>,
    /// By place, the handle that each entry of the log had. A bare number is dropped, since it would
    /// name the wrong message here.
    pub handles: Vec<Option<String>>,
    /// Entries of the log that nobody spoke, such as calls.
    pub calls: Vec<(Place, String)>,
    /// The state of the work as it was.
    pub state: Vec<(WorkRow, String)>,
}

impl Carried {
    /// What was spoken goes into `digest`, as if it were said again.
    pub(super) fn read<'a>(
        entries: impl Iterator<Item = &'a (Heading, String)>,
        holder: Option<Handle>,
        digest: &mut Digest,
    ) -> Self {
        let mut carried = Self {
            holder,
            ..Self::default()
        };
        let mut day = None;
        for (heading, entry) in entries {
            match (heading, date(entry)) {
                (Heading::Work, _) => carried.state.push((work_row(entry), entry.clone())),
                (Heading::Log, Some(date)) => day = Some(date),
                (Heading::Log, None) => carried.read_entry(entry, day, digest),
                _ => {}
            }
        }
        carried
    }

    pub(super) fn len(&self) -> usize {
        self.handles.len()
    }

    fn read_entry(&mut self, entry: &str, day: Option<Date>, digest: &mut Digest) {
        let place = Place {
            day,
            ..Place::at(self.len())
        };
        let (handle, entry) = match entry.split_once(' ') {
            Some((first, rest)) if first.parse::<Handle>().is_ok() => (first, rest),
            _ => ("", entry),
        };
        let has_check = handle.contains('.');
        self.handles.push(has_check.then(|| handle.to_owned()));
        let entry = entry.replace("\n  ", "\n");
        if entry.ends_with(REQUEST_BELOW) {
            return;
        }
        match read_line(&entry) {
            Some((Kind::Request, name, text)) => digest.user(place, name, text),
            Some((kind, name, text)) => digest.record(place, name, kind, text),
            None => self.calls.push((place, entry)),
        }
    }
}

fn date(entry: &str) -> Option<Date> {
    let is_alone = entry.len() <= MAX_DATE_BYTES;
    entry.split(' ').next().filter(|_| is_alone)?.parse().ok()
}

/// The kind, the name and the words of a spoken line.
fn read_line(line: &str) -> Option<(Kind, Option<&str>, &str)> {
    if let Some(refused) = line.strip_prefix(REFUSED) {
        let (call, words) = refused.split_once(&format!("{WITH_WORDS}: "))?;
        return Some((Kind::Refusal { call: call.into() }, None, words));
    }
    let (label, words) = line.split_once(": ")?;
    read_label(label).map(|(kind, name)| (kind, name, words))
}

/// The kind and the name behind a label, unless it is a call's or a tool's.
fn read_label(label: &str) -> Option<(Kind, Option<&str>)> {
    let (who, is_final) = (
        label.trim_end_matches(UNFINISHED),
        !label.ends_with(UNFINISHED),
    );
    let named = who.strip_prefix("you (");
    let named = named.map(|name| name.trim_end_matches(')'));
    Some(match who {
        _ if who == "you" || named.is_some() => (Kind::Outcome { is_final }, named),
        ANSWERED => (Kind::Answer, None),
        APPROVED => (Kind::Plan, None),
        _ if who.starts_with("call ") || who.starts_with("tool ") => return None,
        _ => (Kind::Request, Some(who).filter(|who| *who != "user")),
    })
}

/// Which row an entry of the state of the work is, if it is one that can go out of date.
fn work_row(entry: &str) -> WorkRow {
    match entry.split([':', ',']).next() {
        Some(ROOT) => WorkRow::Root,
        Some(BRANCH) => WorkRow::Branch,
        Some(TASKS) => WorkRow::Tasks,
        Some(FAILURE) => WorkRow::Failures,
        _ if entry.starts_with('`') => WorkRow::Checks,
        _ if entry == REMINDER => WorkRow::Reminder,
        _ => WorkRow::Carried,
    }
}
