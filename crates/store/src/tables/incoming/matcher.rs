//! Finding the conversation that a request belongs to.
//!
//! Taking two conversations for one sets the messages of one aside, which is worse than storing a
//! few twice. So unless the request names its conversation, it must share enough to prove it.

use ctxmem_message::{Message, Role};

use super::alignment::{Pairs, align, ends, gaps};
use super::hashes::{self, MessageHashes, is_distinctive};
use super::similarity::{differs_in_digits, is_similar, is_variant};
use crate::database::Connection;
use crate::tables::conversations::{self, Head};
use crate::tables::users::Owner;
use crate::tables::{labels, messages};
use crate::{IncomingHistory, Result};

/// Two histories that share this many messages, or bytes of the model's replies, are one.
const MIN_SHARED_MESSAGES: usize = 6;
const MIN_SHARED_BYTES: usize = 200;
/// An edit is preferred to a plain continuation only if it saves storing this many messages.
const EDIT_COST: usize = 3;
/// How far from its end a request may hold the message that was last stored.
const MAX_NEW: usize = 64;

/// How a request lines up with a conversation. Indexes count from the end of the opening
/// instructions.
pub(super) struct Match {
    pub head: Head,
    pub logged: MessageHashes,
    pub pairs: Pairs,
    /// How many stored messages stay, and how many of the request's are not new.
    pub kept: usize,
    pub known: usize,
    pub has_opening: bool,
    /// Whether the request belongs to it, or only begins alike.
    pub is_same: bool,
}

/// The conversation that the request belongs to, or else the one that it shares most with.
pub(super) fn best(
    db: &Connection,
    owner: Owner,
    incoming: &IncomingHistory,
) -> Result<Option<Match>> {
    let scope = incoming.scope();
    let dialogue = &incoming.messages[incoming.opening()..];
    let request = Request {
        db,
        incoming,
        dialogue,
        hashes: dialogue.iter().map(|m| hashes::hash(scope, m)).collect(),
    };
    let named = conversations::find_if_given(db, owner, incoming.name.as_deref())?;
    let (mut tried, mut found) = (Vec::new(), Vec::<Match>::new());
    let finders = [
        hashes::by_message_hashes,
        hashes::by_prefix_hashes,
        hashes::just_begun,
    ];
    for (round, finder) in finders.into_iter().enumerate() {
        for id in finder(db, owner, incoming)? {
            if !tried.contains(&id) {
                tried.push(id);
                found.extend(request.compare(id, round == 1, false)?);
            }
        }
        if found.iter().any(|found| found.is_same) {
            break;
        }
    }
    if let Some(id) = named.filter(|_| !found.iter().any(|found| found.is_same)) {
        found.extend(request.compare(id, false, true)?);
    }
    let cost = |found: &Match| {
        let edit = usize::from(found.kept < found.logged.hashes.len()) * EDIT_COST;
        let new = dialogue.len() - found.pairs.len();
        let has_gaps = found.pairs.len() < found.kept;
        (!found.is_same, new + edit, has_gaps, !found.has_opening)
    };
    Ok(found.into_iter().min_by_key(cost))
}

struct Request<'a> {
    db: &'a Connection,
    incoming: &'a IncomingHistory,
    dialogue: &'a [Message],
    hashes: Vec<u128>,
}

impl Request<'_> {
    /// `is_v1` says that a hash of schema 1 has shown the conversation to be the sender's.
    fn compare(&self, id: u64, is_v1: bool, has_its_name: bool) -> Result<Option<Match>> {
        let (db, scope) = (self.db, self.incoming.scope());
        let head = conversations::by_id(db, id)?;
        let its_scope = hashes::scope_of(db, &head)?;
        let is_clients = its_scope == Some(scope);
        // An empty conversation is taken, since a state may have been set in it.
        let is_free = its_scope.is_none() && (head.length == 0 || !self.incoming.is_private);
        if !(is_clients || is_v1 || is_free) {
            return Ok(None);
        }
        let logged = hashes::read(db, &head, scope, is_clients)?;
        let pairs = self.pairs(&head, &logged)?;
        let (kept, known) = ends(&pairs);
        let opening = labels::get(db, head.id, labels::OPENING)?;
        let mut found = Match {
            has_opening: opening == Some(self.incoming.opening_hash().to_string()),
            is_same: false,
            head,
            logged,
            pairs,
            kept,
            known,
        };
        found.is_same = if !is_clients && !is_v1 {
            kept == found.logged.hashes.len() && found.pairs.len() == kept
        } else if self.incoming.name.is_none() {
            self.is_proven(&found)?
        } else {
            self.has_distinctive_pair(&found)
                || has_its_name && self.goes_on_unshared(&mut found)?
        };
        Ok(Some(found))
    }

    /// The last stored message has no later one to place it by, so it may match in another form.
    fn pairs(&self, head: &Head, logged: &MessageHashes) -> Result<Pairs> {
        let (pairs, length) = (align(&logged.hashes, &self.hashes), logged.hashes.len());
        if ends(&pairs).0 == length {
            return Ok(pairs);
        }
        let last = messages::get(self.db, head.id, head.length - 1)?;
        let is_hidden = messages::is_hidden(self.db, head.id, head.length - 1)?;
        // A message that the model has not answered yet is an edit.
        let answered = self
            .dialogue
            .iter()
            .rposition(|m| m.role() == Role::Assistant);
        let mut places = (0..answered.unwrap_or(0)).rev().take(MAX_NEW);
        let Some(place) = places.find(|&place| {
            let sent = &self.dialogue[place];
            (is_variant(&last, sent) || is_hidden && last.role() == sent.role())
                && pairs.binary_search_by_key(&place, |pair| pair.1).is_err()
        }) else {
            return Ok(pairs);
        };
        let mut hashes = logged.hashes.clone();
        hashes[length - 1] = self.hashes[place];
        let with_last = align(&hashes, &self.hashes);
        // A hidden message matches anything, so that pair alone is no evidence.
        let is_better = ends(&with_last).0 == length && with_last.len() > usize::from(is_hidden);
        Ok(if is_better { with_last } else { pairs })
    }

    fn shared<'a>(&'a self, found: &'a Match) -> impl Iterator<Item = &'a Message> {
        found.pairs.iter().map(|(_, sent)| &self.dialogue[*sent])
    }

    fn has_distinctive_pair(&self, found: &Match) -> bool {
        self.shared(found).any(is_distinctive)
    }

    /// A request that shares nothing with the conversation of its name may be an edit of the first
    /// message, or a window too short to overlap. Otherwise it is another history, such as a
    /// sub-agent's.
    fn goes_on_unshared(&self, found: &mut Match) -> Result<bool> {
        let (Some(first), length) = (self.dialogue.first(), found.logged.hashes.len()) else {
            return Ok(found.logged.hashes.is_empty());
        };
        let start = found.logged.opening;
        let stored = messages::range(self.db, &found.head, start..start + 2)?;
        let has_replies = stored.iter().any(|m| m.role() != Role::User);
        let is_edit = self.dialogue.len() == 1
            && (length == 1 || has_replies)
            && stored.first().is_some_and(|old| is_similar(old, first));
        let is_window = first.role() == Role::Assistant
            || self.dialogue.len() == 1 && !has_replies && self.has_similar_opening(found)?;
        if is_edit || is_window {
            (found.pairs, found.known) = (Pairs::new(), 0);
            found.kept = if is_edit { 0 } else { length };
        }
        Ok(is_edit || is_window || length == 0)
    }

    /// Whether a request that names no conversation shares enough with this one to belong to it.
    fn is_proven(&self, found: &Match) -> Result<bool> {
        let replies = self.shared(found).filter(|m| m.role() == Role::Assistant);
        let is_much = found.pairs.len() >= MIN_SHARED_MESSAGES
            || replies.map(|m| m.text().len()).sum::<usize>() >= MIN_SHARED_BYTES;
        let is_at_end = found.kept == found.logged.hashes.len();
        if is_at_end && self.has_distinctive_pair(found) {
            let others: usize = gaps(&found.pairs).iter().map(|gap| gap.1.len()).sum();
            let goes_on = found.known < self.dialogue.len();
            if (found.has_opening || goes_on) && (is_much || others <= 1) {
                return Ok(true);
            }
        }
        // Clients with no account have nothing but their instructions to be told apart by.
        if !is_much || self.incoming.is_private && !self.has_similar_opening(found)? {
            return Ok(false);
        }
        // The first request may be a template, such as examples or a greeting, that every chat
        // starts with.
        let first = labels::get(self.db, found.head.id, labels::FIRST_REQUEST)?;
        let first: usize = first.and_then(|length| length.parse().ok()).unwrap_or(0);
        let parting = found.logged.opening + found.kept;
        if is_at_end || parting > first {
            return Ok(true);
        }
        let old = messages::get(self.db, found.head.id, parting)?;
        let new = self.dialogue.get(found.known);
        Ok(found.head.length <= first && new.is_some_and(|new| is_similar(&old, new)))
    }

    fn has_similar_opening(&self, found: &Match) -> Result<bool> {
        let stored = messages::range(self.db, &found.head, 0..found.logged.opening)?;
        let sent = &self.incoming.messages[..self.incoming.opening()];
        Ok(stored.len() == sent.len()
            && stored
                .iter()
                .zip(sent)
                .all(|(a, b)| differs_in_digits(a, b)))
    }
}
