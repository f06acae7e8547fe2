//! Finding the conversation that a resent history continues, and bringing it up to date.

use ctxmem_message::Message;
use ctxmem_recall::pages::PAGE;
use ctxmem_text::Analyzer;

use super::conversations::{self, Head, Key};
use super::users::Owner;
use super::{branches, forget, index, log};
use crate::database::Connection;
use crate::prepared::Prepared;
use crate::{ConversationInfo, Resent, Result};

const OPENING_LABEL: &str = "ctxmem.opening";
/// Some clients change the end of the history on every call: they add retrieved text to the newest
/// message, or clear tool results that are a few rounds old. A fork for each would take quadratic
/// room, so this many messages are replaced in place…
const MOST_REPLACED: usize = 2;
/// …or this many, if the history has not got shorter…
const MOST_REWRITTEN: usize = 64;
/// …once so much is shared that the two are one conversation, and not two that open alike.
const LEAST_SHARED: usize = 8;

pub(crate) struct Sighting {
    pub(crate) known: usize,
    /// The conversation, if it needs no change.
    pub(crate) whole: Option<Whole>,
}

pub(crate) struct Whole {
    pub(crate) key: Key,
    pub(crate) info: ConversationInfo,
    pub(crate) hidden: Vec<(usize, Message)>,
}

pub(crate) fn look(
    db: &Connection,
    owner: Owner,
    resent: &Resent,
    trail: &[u128],
) -> Result<Sighting> {
    let Some((head, known)) = longest_match(db, owner, resent, trail)? else {
        return Ok(Sighting {
            known: 0,
            whole: None,
        });
    };
    let is_whole = known == trail.len() && known == head.length && has_opening(db, &head, resent)?;
    let whole = is_whole.then(|| described(db, &head.key())).transpose()?;
    Ok(Sighting { known, whole })
}

/// `new` is the end of the history. Nothing is stored if more than that is needed by now.
pub(crate) fn store(
    db: &Connection,
    owner: Owner,
    resent: &Resent,
    trail: &[u128],
    new: &[Prepared],
) -> Result<Sighting> {
    let found = longest_match(db, owner, resent, trail)?;
    let known = found.as_ref().map_or(0, |(_, known)| *known);
    let Some(skipped) = (known + new.len()).checked_sub(trail.len()) else {
        return Ok(Sighting { known, whole: None });
    };
    let key = match found {
        None => start(db, owner, resent)?,
        Some((head, _)) if head.length == known => head.key(),
        Some((head, _)) => part_from(db, &head, resent, known)?,
    };
    let head = conversations::head(db, &key)?;
    if !has_opening(db, &head, resent)? {
        replace_opening(db, &head, resent)?;
    }
    log::append(db, &head, &new[skipped..])?;
    // The last known message now leads here too, so that the same request does not fork again.
    let first = known
        .min(trail.len().saturating_sub(1))
        .max(resent.opening());
    let row = |at: usize| (owner, trail[at].to_be_bytes(), key.id, at);
    db.run_for_each(
        "INSERT INTO trails VALUES (?1, ?2, ?3, ?4)
         ON CONFLICT (owner, hash) DO UPDATE SET conversation = ?3",
        &Vec::from_iter((first..trail.len()).map(row)),
    )?;
    Ok(Sighting {
        known,
        whole: Some(described(db, &key)?),
    })
}

/// Instructions alone do not make two histories one.
fn longest_match(
    db: &Connection,
    owner: Owner,
    resent: &Resent,
    trail: &[u128],
) -> Result<Option<(Head, usize)>> {
    let sql = "SELECT conversation FROM trails WHERE owner = ?1 AND hash = ?2";
    for at in (resent.opening()..trail.len()).rev() {
        if let Some(id) = db.optional(sql, (owner, trail[at].to_be_bytes()))? {
            let name = "".into();
            return Ok(Some((conversations::head(db, &Key { id, name })?, at + 1)));
        }
    }
    Ok(None)
}

fn described(db: &Connection, key: &Key) -> Result<Whole> {
    let info = conversations::info(db, &conversations::head(db, key)?)?;
    Ok(Whole {
        key: key.clone(),
        info,
        hidden: log::hidden(db, key.id)?,
    })
}

/// An empty conversation under the name is taken, since a state may have been set in it.
fn start(db: &Connection, owner: Owner, resent: &Resent) -> Result<Key> {
    let Some(name) = &resent.name else {
        return conversations::create(db, owner, None);
    };
    if conversations::find(db, owner, name)?.is_none() {
        return conversations::create(db, owner, Some(name.clone()));
    }
    match conversations::head(db, &conversations::named(db, owner, name)?)? {
        head if head.length == 0 => Ok(head.key()),
        head => branches::create(db, &head, branches::numbered_name(db, owner, name)?),
    }
}

/// The conversation that has only the first `known` messages of `head`.
fn part_from(db: &Connection, head: &Head, resent: &Resent, known: usize) -> Result<Key> {
    let spare_name =
        || branches::numbered_name(db, head.owner, resent.name.as_ref().unwrap_or(&head.name));
    let is_settled: bool = db.value(
        "SELECT fresh_start > ?2 OR coalesce(title_position, ?2) >= ?2
             OR EXISTS (SELECT 1 FROM checkpoints WHERE conversation = ?1 AND length > ?2)
         FROM conversations WHERE id = ?1",
        (head.id, known),
    )?;
    let most = match resent.messages.len() >= head.length {
        true => MOST_REWRITTEN.min(known),
        false => MOST_REPLACED,
    };
    if known >= LEAST_SHARED && head.length <= known + most && !is_settled {
        move_end(db, head, known, spare_name()?)?;
        return Ok(head.key());
    }
    match &resent.name {
        Some(name) if *name == head.name => {
            let fork = branches::go_back_to(db, head, known)?;
            let sql =
                "UPDATE trails SET conversation = ?3 WHERE conversation = ?1 AND position < ?2";
            db.run(sql, (head.id, known, fork.id)).map(|_| fork)
        }
        Some(_) => branches::fork_messages(db, head, known, Some(spare_name()?)),
        None => branches::fork_messages(db, head, known, None),
    }
}

/// Moves the messages from `length` on to a new conversation.
fn move_end(db: &Connection, head: &Head, length: usize, name: String) -> Result<()> {
    let end = Prepared::all(log::messages(db, head, length..head.length)?)?;
    let aside = branches::create(db, head, name)?;
    log::append(db, &conversations::head(db, &aside)?, &end)?;
    index::unpost(db, head.id, length / PAGE..head.length / PAGE)?;
    let numbers = [
        (":parent", head.id),
        (":aside", aside.id),
        (":length", length as u64),
    ];
    db.run_script(include_str!("move_end.sql"), &numbers)?;
    conversations::raise_revision(db, head.id)
}

fn has_opening(db: &Connection, head: &Head, resent: &Resent) -> Result<bool> {
    Ok(conversations::label(db, head, OPENING_LABEL)? == Some(resent.opening_hash().to_string()))
}

fn replace_opening(db: &Connection, head: &Head, resent: &Resent) -> Result<()> {
    let mut analyzer = Analyzer::default();
    for at in 0..resent.opening().min(head.length) {
        forget::replace(db, head, at, resent.messages[at].clone(), &mut analyzer)?;
        log::set_original(db, head, at, None)?;
    }
    conversations::set_label(db, head, OPENING_LABEL, &resent.opening_hash().to_string())
}
