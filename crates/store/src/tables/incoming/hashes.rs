//! The hashes by which a client's messages are recognised, in the table `trails`.

use ctxmem_message::{Message, Role, order};

use crate::database::Connection;
use crate::records::incoming::chained;
use crate::tables::conversations::Head;
use crate::tables::users::Owner;
use crate::tables::{labels, messages};
use crate::{IncomingHistory, Result};

/// How many conversations a request is compared with, for each way of finding them.
const MAX_CANDIDATES: usize = 4;
/// How many of a request's last messages are looked up.
const MAX_LOOKUPS: usize = 64;
/// A shorter reply, such as "OK.", stands in too many conversations to identify one.
const MIN_DISTINCTIVE_BYTES: usize = 40;
/// How many of a user's newest conversations are checked for being one client's.
const MAX_RECENT: usize = 64;

/// The hashes of a conversation's messages after its opening instructions.
pub(super) struct MessageHashes {
    pub opening: usize,
    pub hashes: Vec<u128>,
    /// How many of them are in the table.
    pub saved: usize,
}

pub(super) fn is_distinctive(message: &Message) -> bool {
    message.role() != Role::Assistant || message.text().len() >= MIN_DISTINCTIVE_BYTES
}

pub(super) fn hash(scope: u128, message: &Message) -> u128 {
    chained(scope, message.fingerprint())
}

/// Messages that did not come from the client have no saved hash, so their stored form is hashed.
pub(super) fn read(
    db: &Connection,
    head: &Head,
    scope: u128,
    is_clients: bool,
) -> Result<MessageHashes> {
    let sql = "SELECT position, hash FROM trails WHERE conversation = ?1 ORDER BY position";
    let mut rows: Vec<(usize, u128)> = Vec::new();
    if is_clients {
        rows = db.pairs(sql, [head.id])?;
    }
    let from = rows.last().map_or(0, |(at, _)| at + 1);
    let rest = messages::originals(db, head, from..head.length)?;
    let skipped = if from == 0 { order::opening(&rest) } else { 0 };
    let unsaved = rest[skipped..].iter().map(|message| hash(scope, message));
    Ok(MessageHashes {
        opening: rows.first().map_or(skipped, |(at, _)| *at),
        hashes: rows.iter().map(|row| row.1).chain(unsaved).collect(),
        saved: rows.len(),
    })
}

/// Puts `hashes` in place of all from `position` on.
pub(super) fn put_from(
    db: &Connection,
    head: &Head,
    position: usize,
    hashes: &[u128],
) -> Result<()> {
    let sql = "DELETE FROM trails WHERE conversation = ?1 AND position >= ?2";
    db.run(sql, (head.id, position))?;
    let row = |(at, hash): (usize, &u128)| (head.owner, hash.to_be_bytes(), head.id, at);
    let rows = Vec::from_iter((position..).zip(hashes).map(row));
    db.run_for_each("INSERT INTO trails VALUES (?1, ?2, ?3, ?4)", &rows)
}

pub(super) fn replace(db: &Connection, head: &Head, position: usize, hash: u128) -> Result<()> {
    let sql = "UPDATE trails SET hash = ?3 WHERE conversation = ?1 AND position = ?2";
    db.run(sql, (head.id, position, hash.to_be_bytes()))
}

/// The sender's conversations that hold one of the last or first messages of the request.
pub(super) fn by_message_hashes(
    db: &Connection,
    owner: Owner,
    incoming: &IncomingHistory,
) -> Result<Vec<u64>> {
    let (dialogue, scope) = (&incoming.messages[incoming.opening()..], incoming.scope());
    let last = dialogue
        .iter()
        .rev()
        .filter(|m| is_distinctive(m))
        .take(MAX_LOOKUPS);
    let mut found = with_hashes(db, owner, last.map(|message| hash(scope, message)))?;
    let first = dialogue.iter().take(2).map(|message| hash(scope, message));
    found.extend(with_hashes(db, owner, first)?);
    Ok(found)
}

/// The same for conversations of schema 1, which stored prefix hashes: each of all the messages
/// up to its own.
pub(super) fn by_prefix_hashes(
    db: &Connection,
    owner: Owner,
    incoming: &IncomingHistory,
) -> Result<Vec<u64>> {
    let (opening, mut hash) = (incoming.opening(), incoming.scope());
    let step = |(index, message): (usize, &Message)| {
        let own = (index >= opening).then(|| message.fingerprint());
        hash = chained(hash, own.unwrap_or(0));
        hash
    };
    let hashes = Vec::from_iter(incoming.messages.iter().enumerate().map(step));
    let last = hashes[opening..].iter().rev().take(MAX_LOOKUPS);
    with_hashes(db, owner, last.copied())
}

fn with_hashes(
    db: &Connection,
    owner: Owner,
    hashes: impl Iterator<Item = u128>,
) -> Result<Vec<u64>> {
    let sql = "SELECT DISTINCT conversation FROM trails WHERE owner = ?1 AND hash = ?2
        ORDER BY conversation DESC LIMIT ?3";
    let mut found: Vec<u64> = Vec::new();
    let params = Vec::from_iter(hashes.map(|hash| (owner, hash.to_be_bytes(), MAX_CANDIDATES)));
    for ids in db.all_for_each(sql, &params, |row| row.get::<u64>(0))? {
        // Few conversations share more than their first messages, so each hash adds few.
        found.extend(ids);
        found.sort_unstable_by(|a, b| b.cmp(a));
        found.dedup();
        if found.len() >= 2 * MAX_CANDIDATES {
            break;
        }
    }
    Ok(found)
}

/// The sender's newest conversations that are still at their first message. The client may have
/// changed that one since.
pub(super) fn just_begun(
    db: &Connection,
    owner: Owner,
    incoming: &IncomingHistory,
) -> Result<Vec<u64>> {
    let (scope, length) = (incoming.scope().to_string(), incoming.opening() + 2);
    let params = (owner, MAX_RECENT, labels::CLIENT, scope, length);
    db.column(include_str!("../sql/just_begun.sql"), params)
}

/// The client whose messages are hashed here. Conversations of schema 1 name none.
pub(super) fn scope_of(db: &Connection, head: &Head) -> Result<Option<u128>> {
    let label = labels::get(db, head.id, labels::CLIENT)?;
    Ok(label.and_then(|scope| scope.parse().ok()))
}
