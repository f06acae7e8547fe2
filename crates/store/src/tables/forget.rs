//! Taking text out of everything that a user has stored.

use ctxmem_message::Message;
use ctxmem_text::Analyzer;
use jiff::Timestamp;

use super::conversations::{self, Head};
use super::forget_scan::{Scan, Scanned};
use super::users::Owner;
use super::{index, log, memories, message_vectors, replies, timeline};
use crate::database::{Connection, stamp};
use crate::forgetting::{RewriteText, Rewritten};
use crate::limits::{self, ARTIFACT_BYTES, DESCRIPTION_BYTES, STATE_BYTES};
use crate::prepared::{self, Prepared};
use crate::{Forgetting, Forgotten, Result, Tombstone, Tombstones};

pub(crate) fn forget(
    db: &Connection,
    owner: Owner,
    forgetting: &Forgetting,
    mut scan: Scan,
) -> Result<Forgotten> {
    let mut forgotten = Forgotten {
        memories: memories::write::delete(db, owner, forgetting.ids.iter().copied())?,
        ..Forgotten::default()
    };
    for hash in &forgetting.tombstones {
        db.run(
            "INSERT INTO tombstones VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT (owner, hash) DO UPDATE SET at = greatest(tombstones.at, ?3)",
            (
                owner,
                hash.to_be_bytes(),
                stamp(forgetting.now),
                Tombstone::VERSION,
            ),
        )?;
    }
    // A receipt quotes memories as well as its own conversation.
    db.run("DELETE FROM receipts WHERE owner = ?1", [owner])?;
    for head in conversations::heads(db, owner)? {
        let before = (
            forgotten.messages.len(),
            forgotten.states,
            forgotten.artifacts,
        );
        let scanned = scan.take(db, &head)?;
        let clean_artifacts = scanned.clean_artifacts;
        if forgetting.reads_messages() {
            rewrite_replaced(db, &head, forgetting)?;
            replies::rewrite(db, &head, forgetting)?;
            let changed = rewrite_messages(db, &head, forgetting, scanned)?;
            forgotten
                .messages
                .extend(changed.into_iter().map(|at| (head.name.clone(), at)));
        }
        if let Some(rewrite) = &forgetting.states {
            forgotten.states += rewrite_states(db, &head, &**rewrite)?;
        }
        if let Some(rewrite) = &forgetting.artifacts {
            forgotten.artifacts += rewrite_artifacts(db, &head, clean_artifacts, &**rewrite)?;
        }
        // A snapshot or a summary may quote any of the three.
        if before
            != (
                forgotten.messages.len(),
                forgotten.states,
                forgotten.artifacts,
            )
        {
            invalidate(db, head.id)?;
        } else if !forgotten.memories.is_empty() {
            // A turn in flight there may hold one of the memories, and is yet to write its receipt.
            conversations::raise_revision(db, head.id)?;
        }
    }
    Ok(forgotten)
}

fn invalidate(db: &Connection, id: u64) -> Result<()> {
    db.run("DELETE FROM summaries WHERE conversation = ?1", [id])?;
    conversations::raise_revision(db, id)
}

/// What becomes of the messages from position `first` on.
pub(super) fn changes(
    db: &Connection,
    head: &Head,
    first: usize,
    forgetting: &Forgetting,
) -> Result<Vec<(usize, Rewritten)>> {
    let mut changes = Vec::new();
    db.each(
        "SELECT position, messages.json, originals.json
         FROM messages LEFT JOIN originals USING (conversation, position)
         WHERE conversation = ?1 AND position >= ?2 ORDER BY position",
        (head.id, first),
        |row| {
            let (at, visible) = (row.get(0)?, log::decode(row, 1)?);
            let original = row.get::<Option<String>>(2)?;
            let original = original.as_deref().map(prepared::decode).transpose()?;
            let rewritten = forgetting.rewrite(&head.name, at, visible, original);
            changes.extend(rewritten.map(|rewritten| (at, rewritten)));
            Ok(())
        },
    )?;
    Ok(changes)
}

fn rewrite_messages(
    db: &Connection,
    head: &Head,
    forgetting: &Forgetting,
    scanned: Scanned,
) -> Result<Vec<usize>> {
    let later = changes(db, head, scanned.length, forgetting)?;
    let (mut analyzer, mut changed) = (Analyzer::default(), Vec::new());
    for (at, rewritten) in scanned.changes.into_iter().chain(later) {
        replace(db, head, at, rewritten.visible, &mut analyzer)?;
        let sql = "UPDATE messages SET hidden = TRUE WHERE conversation = ?1 AND position = ?2";
        db.run(sql, (head.id, at))?;
        log::set_original(db, head, at, rewritten.original)?;
        changed.push(at);
    }
    Ok(changed)
}

/// Nothing exports or restores a message that was edited away, so it keeps no original.
fn rewrite_replaced(db: &Connection, head: &Head, forgetting: &Forgetting) -> Result<()> {
    let mut changes = Vec::new();
    let sql = "SELECT fingerprint, position, json FROM replaced_messages WHERE conversation = ?1";
    db.each(sql, [head.id], |row| {
        let (fingerprint, at) = (row.get::<Vec<u8>>(0)?, row.get::<usize>(1)?);
        if let Some(new) = forgetting.rewrite(&head.name, at, log::decode(row, 2)?, None) {
            changes.push((at, fingerprint, prepared::encode(&new.visible)?));
        }
        Ok(())
    })?;
    for (at, fingerprint, json) in &changes {
        let sql = "UPDATE replaced_messages SET json = ?4
             WHERE conversation = ?1 AND position = ?2 AND fingerprint = ?3";
        db.run(sql, (head.id, *at, fingerprint, json))?;
    }
    // A summary from before the edit may quote one.
    if !changes.is_empty() {
        invalidate(db, head.id)?;
    }
    Ok(())
}

pub(super) fn replace(
    db: &Connection,
    head: &Head,
    at: usize,
    message: Message,
    analyzer: &mut Analyzer,
) -> Result<()> {
    let row = Prepared::new(message, analyzer)?;
    db.run(
        "UPDATE conversations SET tokens = tokens + ?3
             - (SELECT tokens FROM messages WHERE conversation = ?1 AND position = ?2)
         WHERE id = ?1",
        (head.id, at, row.tokens),
    )?;
    db.run(
        "UPDATE messages SET tokens = ?3, json = ?4 WHERE conversation = ?1 AND position = ?2",
        (head.id, at, row.tokens, &row.json),
    )?;
    if head.title_position == Some(at) {
        conversations::set_title(
            db,
            head,
            at,
            &prepared::title(&row.message).unwrap_or_default(),
        )?;
    }
    timeline::replace(db, head, at, || {
        index::replace_entry(db, head, at, &row.entry)
    })?;
    message_vectors::remove(db, head, at)
}

fn rewrite_states(db: &Connection, head: &Head, rewrite: &RewriteText) -> Result<usize> {
    let mut changed = 0;
    for (table, own, key) in [
        ("conversations", "id = ?1", "id"),
        ("checkpoints", "conversation = ?1", "sequence"),
    ] {
        let sql = format!("SELECT {key}, state FROM {table} WHERE {own} AND state <> ''");
        let states = db.all(&sql, [head.id], |row| {
            Ok((
                row.get::<i64>(0)?,
                rewritten(rewrite, row.get(1)?, STATE_BYTES)?,
            ))
        })?;
        for (row, state) in states.into_iter().filter(|(_, state)| state.is_some()) {
            let sql = format!("UPDATE {table} SET state = ?3 WHERE {own} AND {key} = ?2");
            changed += db.run(&sql, (head.id, row, state))?;
        }
    }
    Ok(changed)
}

fn rewrite_artifacts(
    db: &Connection,
    head: &Head,
    after: u64,
    rewrite: &RewriteText,
) -> Result<usize> {
    let sql = "SELECT sequence, description, content FROM artifacts
        WHERE conversation = ?1 AND sequence > ?2";
    let versions = db.all(sql, (head.id, after), |row| {
        let description = rewritten(rewrite, row.get(1)?, DESCRIPTION_BYTES)?;
        let content = rewritten(rewrite, row.get(2)?, ARTIFACT_BYTES)?;
        Ok((row.get::<u64>(0)?, description, content))
    })?;
    let mut changed = 0;
    for (sequence, description, content) in versions {
        if description.is_none() && content.is_none() {
            continue;
        }
        let (lines, bytes) = content
            .as_ref()
            .map(|text| (text.lines().count(), text.len()))
            .unzip();
        changed += db.run(
            "UPDATE artifacts
             SET description = coalesce(?3, description), content = coalesce(?4, content),
                 lines = coalesce(?5, lines), bytes = coalesce(?6, bytes)
             WHERE conversation = ?1 AND sequence = ?2",
            (head.id, sequence, description, content, lines, bytes),
        )?;
    }
    Ok(changed)
}

fn rewritten(rewrite: &RewriteText, text: &str, limit: usize) -> Result<Option<String>> {
    let new = rewrite(text).filter(|new| new != text);
    limits::check_bytes(
        "a rewritten text",
        new.as_ref().map_or(0, String::len),
        limit,
    )?;
    Ok(new)
}

pub(crate) fn purge_hidden(db: &Connection, owner: Owner) -> Result<Forgotten> {
    let mut forgotten = Forgotten::default();
    for head in conversations::heads(db, owner)? {
        let sql = "SELECT position FROM originals WHERE conversation = ?1 ORDER BY position";
        let hidden = db.all(sql, [head.id], |row| Ok((head.name.clone(), row.get(0)?)))?;
        forgotten.messages.extend(hidden);
        if db.run("DELETE FROM originals WHERE conversation = ?1", [head.id])? > 0 {
            invalidate(db, head.id)?;
        }
    }
    Ok(forgotten)
}

pub(crate) fn tombstones(db: &Connection, owner: Owner) -> Result<Tombstones> {
    let sql = "SELECT hash, version, at FROM tombstones WHERE owner = ?1";
    let all = db.all(sql, [owner], |row| {
        let (version, at) = (row.get(1)?, row.get(2)?);
        Ok((row.get(0)?, Tombstone { version, at }))
    })?;
    Ok(all.into_iter().collect())
}

pub(crate) fn forgotten_at(db: &Connection, owner: Owner, hash: u128) -> Result<Option<Timestamp>> {
    let sql = "SELECT at FROM tombstones WHERE owner = ?1 AND hash = ?2";
    db.first(sql, (owner, hash.to_be_bytes()), |row| row.get(0))
}
