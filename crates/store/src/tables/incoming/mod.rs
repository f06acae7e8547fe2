//! Bringing a conversation up to date with a request, so that each message is stored once.

mod alignment;
mod hashes;
mod matcher;
pub(crate) mod replaced;
mod similarity;

use std::collections::BTreeMap;
use std::ops::Range;

use ctxmem_message::Message;
use ctxmem_text::Analyzer;

use self::alignment::gaps;
use self::matcher::Match;
use super::conversations::{self, Head, Key};
use super::users::Owner;
use super::{branches, labels, log, messages, unlearned};
use crate::database::Connection;
use crate::records::prepared::Prepared;
use crate::{ConversationInfo, IncomingHistory, Result};

pub(crate) enum Outcome {
    Stored(Box<Stored>),
    /// These messages must be prepared, some of them in a stored form that hides a passage.
    Needs {
        wanted: Vec<usize>,
        stored: BTreeMap<usize, Message>,
    },
}

/// See [`Recorded`](crate::Recorded).
pub(crate) struct Stored {
    pub key: Key,
    pub info: ConversationInfo,
    pub known: usize,
    pub first_new: usize,
    pub slid: Range<usize>,
    pub is_aligned: bool,
    pub hidden: BTreeMap<usize, Message>,
}

/// What a request changes. Messages are given as an index in the request and a position in the log.
#[derive(Default)]
struct Plan {
    /// The conversation that it belongs to.
    found: Option<Match>,
    /// The first message that was not seen before, and the first that is appended.
    known: usize,
    appended: usize,
    /// How many stored messages stay.
    kept: usize,
    rewritten: Vec<(usize, usize)>,
    /// Messages that the client put among stored ones, such as a summary of its own.
    inserted: Vec<(usize, usize)>,
    /// The stretches of the log that the request skips.
    skipped: Vec<Range<usize>>,
    hidden: BTreeMap<usize, Message>,
}

impl Plan {
    fn new(db: &Connection, owner: Owner, incoming: &IncomingHistory) -> Result<Self> {
        let mut plan = Self::default();
        let Some(found) = matcher::best(db, owner, incoming)? else {
            return Ok(plan);
        };
        let (opening, start) = (incoming.opening(), found.logged.opening);
        let mut places = found.pairs.clone();
        for (stored, sent) in gaps(&found.pairs).into_iter().filter(|_| found.is_same) {
            if stored.len() == sent.len() {
                places.extend(stored.zip(sent));
                continue;
            }
            let inserted = sent.map(|sent| (opening + sent, start + stored.start));
            plan.inserted.extend(inserted);
            if !stored.is_empty() {
                plan.skipped.push(start + stored.start..start + stored.end);
            }
        }
        let mut hidden = BTreeMap::from_iter(messages::hidden(db, found.head.id)?);
        let scope = incoming.scope();
        for (stored, sent) in places {
            let (index, position) = (opening + sent, start + stored);
            if let Some(form) = hidden.remove(&position) {
                plan.hidden.insert(index, form);
            }
            if found.logged.hashes[stored] != hashes::hash(scope, &incoming.messages[index]) {
                plan.rewritten.push((index, position));
            }
        }
        if !found.is_same {
            // The shared start is stored again, but counts as known so that it is not learned
            // twice.
            let shared = found.pairs.iter().zip(0..);
            let shared = shared.take_while(|(pair, at)| **pair == (*at, *at)).count();
            let known = (opening + shared).min(incoming.messages.len().saturating_sub(1));
            (plan.known, plan.rewritten) = (if shared > 0 { known } else { 0 }, Vec::new());
            plan.hidden.retain(|index, _| *index < plan.known);
        } else if found.head.length > 0 {
            plan.known = opening + found.known;
            (plan.appended, plan.kept) = (plan.known, start + found.kept);
            if found.pairs.is_empty() && found.kept > 0 {
                plan.skipped.push(start..plan.kept);
            }
        }
        plan.found = Some(found).filter(|found| found.is_same);
        Ok(plan)
    }

    fn wanted(&self, incoming: &IncomingHistory) -> impl Iterator<Item = usize> {
        let changed = self.rewritten.iter().chain(&self.inserted);
        let changed = changed.map(|(index, _)| *index);
        changed.chain(self.appended..incoming.messages.len())
    }

    fn needs(self, incoming: &IncomingHistory) -> Outcome {
        Outcome::Needs {
            wanted: self.wanted(incoming).collect(),
            stored: self.hidden,
        }
    }

    fn stored(self, db: &Connection, key: Key, incoming: &IncomingHistory) -> Result<Outcome> {
        let info = conversations::info(db, &conversations::head(db, &key)?)?;
        // A sliding window skips one stretch. A client that skips several is choosing for itself.
        let slid = match &self.skipped[..] {
            [only] => only.clone(),
            _ => 0..0,
        };
        Ok(Outcome::Stored(Box::new(Stored {
            is_aligned: self.inserted.is_empty()
                && (slid.is_empty() || slid.start == incoming.opening())
                && info.messages == incoming.messages.len() + slid.len(),
            first_new: self.kept + self.known - self.appended,
            known: self.known,
            hidden: self.hidden,
            key,
            info,
            slid,
        })))
    }
}

/// Finds a history that is stored already, or says what storing it needs. It writes nothing.
pub(crate) fn look_up(
    db: &Connection,
    owner: Owner,
    incoming: &IncomingHistory,
) -> Result<Outcome> {
    let plan = Plan::new(db, owner, incoming)?;
    match &plan.found {
        Some(found)
            if found.has_opening
                && plan.kept == found.head.length
                && plan.wanted(incoming).next().is_none() =>
        {
            let key = found.head.key();
            plan.stored(db, key, incoming)
        }
        _ => Ok(plan.needs(incoming)),
    }
}

/// Stores the history, unless the conversation has changed and more than `rows` is needed now.
pub(crate) fn store(
    db: &Connection,
    owner: Owner,
    incoming: &IncomingHistory,
    mut rows: BTreeMap<usize, Prepared>,
) -> Result<Outcome> {
    let mut plan = Plan::new(db, owner, incoming)?;
    if !plan.wanted(incoming).all(|index| rows.contains_key(&index)) {
        return Ok(plan.needs(incoming));
    }
    for index in Vec::from_iter(plan.wanted(incoming)) {
        if rows[&index].is_hidden {
            let form = rows[&index].message.clone();
            plan.hidden.entry(index).or_insert(form);
        }
    }
    let key = match &plan.found {
        Some(found) => change(db, found, &plan, incoming, &rows)?,
        None => create(db, owner, incoming)?,
    };
    let head = conversations::head(db, &key)?;
    if head.length == 0 {
        begin(db, &head, incoming)?;
    }
    let new = Vec::from_iter(rows.split_off(&plan.appended).into_values());
    log::append(db, &head, &new)?;
    unlearned::mark(db, &head, incoming, plan.appended)?;

    let (scope, first) = (incoming.scope(), plan.appended.max(incoming.opening()));
    let appended = incoming.messages[first..].iter();
    let appended = Vec::from_iter(appended.map(|message| hashes::hash(scope, message)));
    hashes::put_from(db, &head, head.length + first - plan.appended, &appended)?;
    labels::set(db, head.id, labels::CLIENT, &scope.to_string())?;
    labels::set(
        db,
        head.id,
        labels::OPENING,
        &incoming.opening_hash().to_string(),
    )?;
    plan.stored(db, key, incoming)
}

fn create(db: &Connection, owner: Owner, incoming: &IncomingHistory) -> Result<Key> {
    let Some(name) = &incoming.name else {
        return conversations::create(db, owner, None);
    };
    let Some(id) = conversations::find(db, owner, name)? else {
        return conversations::create(db, owner, Some(name.clone()));
    };
    let taken = conversations::by_id(db, id)?;
    let spare = branches::numbered_name(db, owner, name)?;
    // Another client's history must not be deleted with the one that had the name first.
    if incoming.is_private && hashes::scope_of(db, &taken)? != Some(incoming.scope()) {
        return conversations::create(db, owner, Some(spare));
    }
    branches::create(db, &taken, spare)
}

fn begin(db: &Connection, head: &Head, incoming: &IncomingHistory) -> Result<()> {
    let length = incoming.messages.len().to_string();
    labels::set(db, head.id, labels::FIRST_REQUEST, &length)?;
    if incoming.is_private {
        labels::set(db, head.id, labels::PRIVATE, "true")?;
    }
    if incoming.is_private && incoming.name.is_none() {
        labels::set(db, head.id, labels::NO_ACCOUNT, "true")?;
    }
    Ok(())
}

/// Changes the stored messages, and gives the conversation in which the request goes on.
fn change(
    db: &Connection,
    found: &Match,
    plan: &Plan,
    incoming: &IncomingHistory,
    rows: &BTreeMap<usize, Prepared>,
) -> Result<Key> {
    let (logged, mut saved) = (&found.logged, found.logged.saved);
    let mut key = found.head.key();
    let is_edit = plan.kept < found.head.length;
    if is_edit {
        key = replaced::cut_off(db, &found.head, plan.kept)?;
    }
    let head = conversations::head(db, &key)?;
    if head.id != found.head.id {
        saved = 0;
    }
    if let Some(unsaved) = logged.hashes.get(saved..found.kept) {
        hashes::put_from(db, &head, logged.opening + saved, unsaved)?;
    }

    let mut analyzer = Analyzer::default();
    let opening = incoming.opening().min(logged.opening);
    for at in (0..opening).filter(|_| !found.has_opening) {
        // A handle of an earlier request may start with it.
        for old in messages::range(db, &head, at..at + 1)? {
            if old.fingerprint() != incoming.messages[at].fingerprint() {
                replaced::keep_form(db, &head, at, &old)?;
            }
        }
        log::replace(db, &head, at, incoming.messages[at].clone(), &mut analyzer)?;
        messages::set_original(db, &head, at, None)?;
    }
    for &(index, position) in &plan.rewritten {
        // What is hidden in the stored form could not be found again in the new one.
        if !messages::is_hidden(db, head.id, position)? {
            replaced::rewrite(db, &head, position, &rows[&index], &mut analyzer)?;
        }
        unlearned::carry_over(db, &head, position, &incoming.messages[index])?;
        let hash = hashes::hash(incoming.scope(), &incoming.messages[index]);
        hashes::replace(db, &head, position, hash)?;
    }
    for &(index, position) in &plan.inserted {
        replaced::keep_form(db, &head, position, &rows[&index].message)?;
    }
    if is_edit || !plan.rewritten.is_empty() {
        conversations::raise_revision(db, head.id)?;
    }
    Ok(key)
}
