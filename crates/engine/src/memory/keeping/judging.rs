//! Choosing the verdict on a statement, given the memories that it may bear on.

use ctxmem_store::{Action, Memory, Scope};
use jiff::Timestamp;

use super::Run;
use crate::memory::reading::{Part, is_copy, parts_of_note};
use crate::memory::relation::{Relation, relate};
use crate::memory::statement::{Said, Statement};

pub(super) enum Judgement<'a> {
    Ignore(String),
    Merge {
        into: &'a Memory,
        reword: bool,
    },
    Store {
        scope: Scope,
        replaced: Vec<Replaced<'a>>,
        why: String,
    },
}

pub(super) struct Replaced<'a> {
    pub memory: &'a Memory,
    /// What it says besides, which still holds.
    pub rest: Vec<String>,
}

/// A memory, taken apart.
struct Known<'a> {
    memory: &'a Memory,
    parts: Vec<Part>,
}

pub(super) fn judge<'a>(
    statement: &Statement,
    related: &'a [Memory],
    run: &Run,
    now: Timestamp,
) -> Judgement<'a> {
    let earlier = || {
        related
            .iter()
            .filter(|memory| !run.seen.contains(&memory.id))
    };
    if let Some(memory) = earlier().find(|memory| has_source(memory, statement)) {
        return Judgement::Ignore(format!("already learned as memory {}", memory.id));
    }
    let is_current = |memory: &&Memory| {
        memory.superseded_by.is_none() && memory.expires.is_none_or(|expires| expires > now)
    };
    let take_apart = |memory: &'a Memory| Known {
        parts: parts_of_note(&memory.text),
        memory,
    };
    let current: Vec<Known<'_>> = related.iter().filter(is_current).map(take_apart).collect();
    let (replaced, why) = replacements(statement, &current);
    let merge = current.iter().find_map(|known| known.merge(statement));
    if let Some(merge) = merge.filter(|_| replaced.is_empty()) {
        return merge;
    }
    if let Some(memory) = earlier().find(|memory| revives(statement, memory)) {
        return Judgement::Ignore(format!(
            "memory {} said this, and has been replaced since",
            memory.id
        ));
    }
    let is_newer = |old: &&Replaced<'_>| {
        matches!(statement.said, Said::At(time) if !is_as_late(time, old.memory.said))
            && !run.seen.contains(&old.memory.id)
            || is_said_after(old.memory, statement)
    };
    if let Some(newer) = replaced.iter().find(is_newer) {
        return Judgement::Ignore(format!(
            "memory {} says otherwise, and is newer",
            newer.memory.id
        ));
    }
    if statement.only_permits()
        && replaced.is_empty()
        && statement.given.is_none()
        && statement.ruling.is_none()
    {
        return Judgement::Ignore("it allows something that no stored rule forbids".into());
    }
    let scopes = replaced.iter().map(|old| &old.memory.scope);
    let Some(scope) = scopes.chain(&statement.scope).min() else {
        return Judgement::Ignore("it holds for one task only, which is not stored".into());
    };
    let why = match (&statement.ruling, why) {
        (Some(ruling), _) if replaced.is_empty() || !ruling.replaces.is_empty() => {
            ruling.why.clone()
        }
        (_, Some(why)) => why.to_owned(),
        _ if statement.given.is_some() => "given on purpose".to_owned(),
        _ if statement.expires.is_some() => {
            format!("a new {} that holds for a time", statement.kind)
        }
        _ => format!("a new {}", statement.kind),
    };
    Judgement::Store {
        scope: scope.clone(),
        replaced,
        why,
    }
}

/// The memories that `statement` supersedes, and the reason for the first.
fn replacements<'a>(
    statement: &Statement,
    current: &[Known<'a>],
) -> (Vec<Replaced<'a>>, Option<&'static str>) {
    let (mut replaced, mut why, mut perhaps) = (Vec::new(), None, Vec::new());
    for known in current
        .iter()
        .filter(|known| may_replace(statement, known.memory))
    {
        let (mut rest, mut reason) = (Vec::new(), None);
        for old in &known.parts {
            let mut relations = statement.parts.iter().map(|new| relate(new, old));
            match relations.find(|relation| *relation != Relation::Unrelated) {
                Some(Relation::Replaces(cause)) => reason = Some(cause),
                Some(Relation::Narrows(text)) => {
                    reason = Some("it changes one item of a list");
                    rest.push(text);
                }
                Some(Relation::MayReplace) if known.parts.len() == 1 => perhaps.push(known.memory),
                Some(Relation::Extends) => {}
                _ => rest.push(old.text.clone()),
            }
        }
        let memory = known.memory;
        let ruling = statement.ruling.as_ref();
        let is_replaced = match ruling.filter(|ruling| ruling.offered.contains(&memory.id)) {
            Some(ruling) => ruling.replaces.contains(&memory.id),
            None => reason.is_some(),
        };
        if is_replaced {
            rest.retain(|_| reason.is_some());
            why = why.or(reason);
            replaced.push(Replaced { memory, rest });
        }
    }
    let is_known = || current.iter().any(|known| known.merge(statement).is_some());
    match perhaps[..] {
        [memory] if replaced.is_empty() && statement.ruling.is_none() && !is_known() => {
            let rest = Vec::new();
            (
                vec![Replaced { memory, rest }],
                Some("it changes the one memory that it can mean"),
            )
        }
        _ => (replaced, why),
    }
}

/// What holds for a time, or in one place, does not end what holds always and everywhere, unless
/// it tells of a change. Scopes order from the widest to the narrowest.
fn may_replace(statement: &Statement, old: &Memory) -> bool {
    let is_as_wide = statement
        .scope
        .as_ref()
        .is_some_and(|scope| *scope <= old.scope);
    let tells_of_change = statement.given.is_none()
        && !statement.is_confined
        && (statement.ruling.is_some() || statement.parts.iter().any(Part::tells_of_change));
    (is_as_wide || tells_of_change) && (statement.expires.is_none() || old.expires.is_some())
}

impl<'a> Known<'a> {
    fn merge(&self, statement: &Statement) -> Option<Judgement<'a>> {
        let into = self.memory;
        let merge = |reword| Some(Judgement::Merge { into, reword });
        if statement
            .scope
            .as_ref()
            .is_some_and(|scope| *scope < into.scope)
        {
            return None;
        }
        let is_ruled = statement
            .ruling
            .as_ref()
            .is_some_and(|r| r.repeats.contains(&into.id));
        if let ([new], [old]) = (&statement.parts[..], &self.parts[..]) {
            // A note is kept in its own words, unless the memory's say more.
            let is_fuller = match relate(new, old) {
                Relation::Extends => true,
                Relation::Repeats if statement.given.is_some() => {
                    statement.text.len() > into.text.len() && relate(old, new) == Relation::Repeats
                }
                Relation::Repeats => false,
                _ => return merge(false).filter(|_| is_ruled),
            };
            // What is added for a time, or in one place, must not be made to hold beyond it.
            let is_as_lasting =
                statement.expires.is_none() && statement.scope.as_ref() == Some(&into.scope);
            let is_copy = is_copy(&statement.text, &into.text);
            return merge(is_fuller && !is_copy).filter(|_| !is_fuller || is_as_lasting || is_copy);
        }
        merge(false).filter(|_| is_ruled || repeats(statement, &into.text, &self.parts))
    }
}

fn repeats(statement: &Statement, text: &str, parts: &[Part]) -> bool {
    let is_known = |new| {
        parts
            .iter()
            .any(|old| relate(new, old) == Relation::Repeats)
    };
    is_copy(&statement.text, text) || statement.parts.iter().all(is_known)
}

fn has_source(memory: &Memory, statement: &Statement) -> bool {
    statement.source.as_ref().is_some_and(|new| {
        memory.sources.iter().any(|old| {
            (&old.conversation, old.message) == (&new.conversation, new.message)
                && old.span.start < new.span.end
                && new.span.start < old.span.end
        })
    })
}

/// Whether `memory` comes from later in the statement's own conversation.
fn is_said_after(memory: &Memory, statement: &Statement) -> bool {
    statement.source.as_ref().is_some_and(|new| {
        let mut sources = memory.sources.iter();
        sources.any(|old| old.conversation == new.conversation && old.message > new.message)
    })
}

/// Whether `statement` may be an old copy of what `memory` said before it was replaced or edited.
fn revives(statement: &Statement, memory: &Memory) -> bool {
    let follows_it = statement.source.as_ref().is_some_and(|new| {
        let mut sources = memory.sources.iter();
        sources.any(|old| old.conversation == new.conversation && old.message < new.message)
    });
    let may_be_old = match statement.said {
        Said::At(time) => is_as_late(memory.said, time),
        Said::JustNow => false,
        Said::Undated => true,
    };
    let is_superseded = memory.superseded_by.is_some();
    let events = memory.history.iter();
    let former = events.filter(|event| is_superseded || event.action == Action::Edited);
    let mut former = former
        .filter_map(|event| event.text.as_deref())
        .chain(is_superseded.then_some(memory.text.as_str()));
    may_be_old && !follows_it && former.any(|text| repeats(statement, text, &parts_of_note(text)))
}

/// The store keeps times less finely than a message may give them.
fn is_as_late(time: Timestamp, other: Timestamp) -> bool {
    time.as_millisecond() >= other.as_millisecond()
}
