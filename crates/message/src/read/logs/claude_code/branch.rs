//! Finds the branch that the conversation ended on.

use std::collections::{HashMap, HashSet};

use super::record::{Kind, Parent, Record};

/// For each record, whether it is part of the live conversation.
pub(super) fn live_records(records: &[Record]) -> Vec<bool> {
    let mut live = ancestors_of_last(records);
    // With parallel calls, the branch may leave a reply before its last line.
    let replies = records.iter().zip(&live).filter(|&(_, &is_live)| is_live);
    let live_replies: HashSet<&str> = replies.filter_map(|(record, _)| reply_id(record)).collect();
    let mut is_turn_live = true;
    for (record, is_live) in records.iter().zip(&mut live) {
        match reply_id(record) {
            Some(id) => {
                *is_live = live_replies.contains(id);
                is_turn_live = *is_live;
            }
            // Queued words go with the reply that they broke into.
            None if record.uuid.is_none() => *is_live = is_turn_live,
            None => {}
        }
    }
    live
}

fn reply_id(record: &Record) -> Option<&str> {
    match &record.kind {
        Kind::Reply { id, .. } => id.as_deref(),
        Kind::User | Kind::Link => None,
    }
}

fn ancestors_of_last(records: &[Record]) -> Vec<bool> {
    let places: HashMap<&str, usize> = records
        .iter()
        .enumerate()
        .filter_map(|(index, record)| Some((record.uuid.as_deref()?, index)))
        .collect();
    let last_said_before = |end: usize| {
        records[..end]
            .iter()
            .rposition(|record| record.uuid.is_some() && !matches!(record.kind, Kind::Link))
    };
    let mut live = vec![false; records.len()];
    let mut earliest = records.len();
    let mut next = last_said_before(earliest);
    while let Some(index) = next {
        live[index] = true;
        earliest = earliest.min(index);
        let parent = match &records[index].parent {
            Parent::Root => break,
            Parent::Uuid(uuid) => places.get(uuid.as_str()).copied(),
            Parent::Unknown => None,
        };
        // A link to nowhere, or round in a circle, must not cost the history before it.
        next = parent
            .filter(|&parent| !live[parent])
            .or_else(|| last_said_before(earliest));
    }
    live
}
