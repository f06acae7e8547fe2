//! Taking text out of everything that a user has stored.

use ctxmem_text::Analyzer;

use super::conversations::{self, Head};
use super::forget_scan::{Scan, Scanned, changes};
use super::users::Owner;
use super::{log, memories, messages, replies, requests, tombstones};
use crate::database::Connection;
use crate::limits::{self, ARTIFACT_BYTES, DESCRIPTION_BYTES, STATE_BYTES};
use crate::records::forgetting::RewriteText;
use crate::records::prepared;
use crate::{Forgetting, Forgotten, Result, Tombstone};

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
    let (version, at) = (Tombstone::VERSION, forgetting.now);
    for &hash in &forgetting.tombstones {
        tombstones::put(db, owner, hash, Tombstone { version, at })?;
    }
    // A receipt quotes memories as well as its own conversation.
    db.run("DELETE FROM receipts WHERE owner = ?1", [owner])?;
    requests::clear_texts(db, owner)?;
    let count = |done: &Forgotten| done.messages.len() + done.states + done.artifacts;
    for head in conversations::heads(db, owner)? {
        let before = count(&forgotten);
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
        // A snapshot or a summary may quote a message, a state or an artifact.
        if count(&forgotten) > before {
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

fn rewrite_messages(
    db: &Connection,
    head: &Head,
    forgetting: &Forgetting,
    scanned: Scanned,
) -> Result<Vec<usize>> {
    let later = changes(db, head, scanned.length, forgetting)?;
    let (mut analyzer, mut changed) = (Analyzer::default(), Vec::new());
    for (at, rewritten) in scanned.changes.into_iter().chain(later) {
        log::replace(db, head, at, rewritten.visible, &mut analyzer)?;
        messages::set_hidden(db, head.id, at, true)?;
        messages::set_original(db, head, at, rewritten.original)?;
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
        if let Some(new) = forgetting.rewrite(&head.name, at, row.get(2)?, None) {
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
            changed += db.run_counting(&sql, (head.id, row, state))?;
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
        changed += db.run_counting(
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
    if let Some(new) = &new {
        limits::check_bytes("a rewritten text", new.len(), limit)?;
    }
    Ok(new)
}

pub(crate) fn purge_hidden(db: &Connection, owner: Owner) -> Result<Forgotten> {
    let mut forgotten = Forgotten::default();
    for head in conversations::heads(db, owner)? {
        let sql = "SELECT position FROM originals WHERE conversation = ?1 ORDER BY position";
        let hidden = db.all(sql, [head.id], |row| Ok((head.name.clone(), row.get(0)?)))?;
        forgotten.messages.extend(hidden);
        if db.run_counting("DELETE FROM originals WHERE conversation = ?1", [head.id])? > 0 {
            invalidate(db, head.id)?;
        }
    }
    Ok(forgotten)
}
