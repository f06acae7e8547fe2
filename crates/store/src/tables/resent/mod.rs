//! Bringing a conversation up to date with a request, so that each message is stored once.

mod finding;
pub(crate) mod replaced;
mod trails;
pub(crate) mod unlearned;

use std::collections::BTreeMap;
use std::ops::Range;

use ctxmem_message::Message;
use ctxmem_text::Analyzer;

use self::finding::Match;
use super::conversations::{self, Head, Key};
use super::users::Owner;
use super::{branches, forget, log};
use crate::database::Connection;
use crate::prepared::Prepared;
use crate::resent::alignment::gaps;
use crate::{ConversationInfo, Resent, Result};

// The labels are a stored format.
pub(super) const OPENING_LABEL: &str = "ctxmem.opening";
const CLIENT_LABEL: &str = "ctxmem.client";
/// How many messages the conversation began with.
const FIRST_REQUEST_LABEL: &str = "ctxmem.first-request";
pub(crate) const PRIVATE_LABEL: &str = "ctxmem.private";
pub(crate) const NO_ACCOUNT_LABEL: &str = "ctxmem.no-account";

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
    fn new(db: &Connection, owner: Owner, resent: &Resent) -> Result<Self> {
        let mut plan = Self::default();
        let Some(found) = finding::best(db, owner, resent)? else {
            return Ok(plan);
        };
        let (opening, start) = (resent.opening(), found.trail.opening);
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
        let mut hidden = BTreeMap::from_iter(log::hidden(db, found.head.id)?);
        let scope = resent.scope();
        for (stored, sent) in places {
            let (index, position) = (opening + sent, start + stored);
            if let Some(form) = hidden.remove(&position) {
                plan.hidden.insert(index, form);
            }
            if found.trail.hashes[stored] != trails::hash(scope, &resent.messages[index]) {
                plan.rewritten.push((index, position));
            }
        }
        if !found.is_same {
            // The start is stored again, but it has been learned from.
            let shared = found.pairs.iter().zip(0..);
            let shared = shared.take_while(|(pair, at)| **pair == (*at, *at)).count();
            let known = (opening + shared).min(resent.messages.len().saturating_sub(1));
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

    fn wanted(&self, resent: &Resent) -> impl Iterator<Item = usize> {
        let changed = self.rewritten.iter().chain(&self.inserted);
        let changed = changed.map(|(index, _)| *index);
        changed.chain(self.appended..resent.messages.len())
    }

    fn needs(self, resent: &Resent) -> Outcome {
        Outcome::Needs {
            wanted: self.wanted(resent).collect(),
            stored: self.hidden,
        }
    }

    fn stored(self, db: &Connection, key: Key, resent: &Resent) -> Result<Outcome> {
        let info = conversations::info(db, &conversations::head(db, &key)?)?;
        // Several stretches are a client's own choice of what to leave out, and no window.
        let slid = match &self.skipped[..] {
            [only] => only.clone(),
            _ => 0..0,
        };
        Ok(Outcome::Stored(Box::new(Stored {
            is_aligned: self.inserted.is_empty()
                && (slid.is_empty() || slid.start == resent.opening())
                && info.messages == resent.messages.len() + slid.len(),
            first_new: self.kept + self.known - self.appended,
            known: self.known,
            hidden: self.hidden,
            key,
            info,
            slid,
        })))
    }
}

/// Writes nothing.
pub(crate) fn look(db: &Connection, owner: Owner, resent: &Resent) -> Result<Outcome> {
    let plan = Plan::new(db, owner, resent)?;
    match &plan.found {
        Some(found)
            if found.has_opening
                && plan.kept == found.head.length
                && plan.wanted(resent).next().is_none() =>
        {
            let key = found.head.key();
            plan.stored(db, key, resent)
        }
        _ => Ok(plan.needs(resent)),
    }
}

/// Nothing is stored if more than the prepared `rows` is needed by now.
pub(crate) fn store(
    db: &Connection,
    owner: Owner,
    resent: &Resent,
    mut rows: BTreeMap<usize, Prepared>,
) -> Result<Outcome> {
    let mut plan = Plan::new(db, owner, resent)?;
    if !plan.wanted(resent).all(|index| rows.contains_key(&index)) {
        return Ok(plan.needs(resent));
    }
    for index in Vec::from_iter(plan.wanted(resent)) {
        if rows[&index].is_hidden {
            let form = rows[&index].message.clone();
            plan.hidden.entry(index).or_insert(form);
        }
    }
    let key = match &plan.found {
        Some(found) => change(db, found, &plan, resent, &rows)?,
        None => create(db, owner, resent)?,
    };
    let head = conversations::head(db, &key)?;
    if head.length == 0 {
        begin(db, &head, resent)?;
    }
    let new = Vec::from_iter(rows.split_off(&plan.appended).into_values());
    log::append(db, &head, &new)?;
    unlearned::mark(db, &head, resent, plan.appended)?;

    let (scope, first) = (resent.scope(), plan.appended.max(resent.opening()));
    let hashes = resent.messages[first..].iter();
    let hashes = Vec::from_iter(hashes.map(|message| trails::hash(scope, message)));
    trails::put_from(db, &head, head.length + first - plan.appended, &hashes)?;
    conversations::set_label(db, &head, CLIENT_LABEL, &scope.to_string())?;
    conversations::set_label(db, &head, OPENING_LABEL, &resent.opening_hash().to_string())?;
    plan.stored(db, key, resent)
}

fn create(db: &Connection, owner: Owner, resent: &Resent) -> Result<Key> {
    let Some(name) = &resent.name else {
        return conversations::create(db, owner, None);
    };
    if conversations::find(db, owner, name)?.is_none() {
        return conversations::create(db, owner, Some(name.clone()));
    }
    let taken = conversations::head(db, &conversations::named(db, owner, name)?)?;
    let spare = branches::numbered_name(db, owner, name)?;
    // Another client's history must not be deleted with the one that had the name first.
    if resent.is_private && trails::scope_of(db, &taken)? != Some(resent.scope()) {
        return conversations::create(db, owner, Some(spare));
    }
    branches::create(db, &taken, spare)
}

fn begin(db: &Connection, head: &Head, resent: &Resent) -> Result<()> {
    let length = resent.messages.len().to_string();
    conversations::set_label(db, head, FIRST_REQUEST_LABEL, &length)?;
    if resent.is_private {
        conversations::set_label(db, head, PRIVATE_LABEL, "true")?;
    }
    if resent.is_private && resent.name.is_none() {
        conversations::set_label(db, head, NO_ACCOUNT_LABEL, "true")?;
    }
    Ok(())
}

/// Changes the stored messages, and gives the conversation in which the request goes on.
fn change(
    db: &Connection,
    found: &Match,
    plan: &Plan,
    resent: &Resent,
    rows: &BTreeMap<usize, Prepared>,
) -> Result<Key> {
    let (trail, mut saved) = (&found.trail, found.trail.saved);
    let mut key = found.head.key();
    let is_edit = plan.kept < found.head.length;
    if is_edit {
        key = replaced::cut_off(db, &found.head, plan.kept)?;
    }
    let head = conversations::head(db, &key)?;
    if head.id != found.head.id {
        saved = 0;
    }
    if let Some(unsaved) = trail.hashes.get(saved..found.kept) {
        trails::put_from(db, &head, trail.opening + saved, unsaved)?;
    }

    let mut analyzer = Analyzer::default();
    let opening = resent.opening().min(trail.opening);
    for at in (0..opening).filter(|_| !found.has_opening) {
        forget::replace(db, &head, at, resent.messages[at].clone(), &mut analyzer)?;
        log::set_original(db, &head, at, None)?;
    }
    for &(index, position) in &plan.rewritten {
        // What is hidden in the stored form could not be found again in the new one.
        if !log::is_hidden(db, head.id, position)? {
            replaced::rewrite(db, &head, position, &rows[&index], &mut analyzer)?;
        }
        unlearned::carry_over(db, &head, position, &resent.messages[index])?;
        let hash = trails::hash(resent.scope(), &resent.messages[index]);
        trails::replace(db, &head, position, hash)?;
    }
    for &(index, position) in &plan.inserted {
        replaced::keep_form(db, &head, position, &rows[&index].message)?;
    }
    if is_edit || !plan.rewritten.is_empty() {
        conversations::raise_revision(db, head.id)?;
    }
    Ok(key)
}
