//! What has no vectors yet, and which process is embedding it.

use std::time::Duration;

use jiff::Timestamp;

use super::conversations::{Head, Key};
use super::labels;
use super::users::{self, Owner};
use crate::database::{Connection, missing_row, stamp};
use crate::{Coverage, Error, Result};

/// The position before which all of `own` is embedded under the model `?1`.
const DONE: &str = "coalesce(
    (SELECT position FROM messages_embedded WHERE conversation = own.id AND model = ?1), 0)";
/// Whether `own` lacks the label `?2`, which is that of a private conversation.
const IS_OWN: &str =
    "NOT EXISTS (SELECT 1 FROM labels WHERE conversation = own.id AND labels.name = ?2)";

pub(crate) fn of_conversation(
    db: &Connection,
    head: &Head,
    model: &str,
    before: usize,
) -> Result<Coverage> {
    let total = before.min(head.length);
    let sql = "SELECT position FROM messages_embedded WHERE conversation = ?1 AND model = ?2";
    let done = total.min(db.optional(sql, (head.id, model))?.unwrap_or(0));
    let sql = "SELECT count(*) FROM message_vectors WHERE conversation = ?1 AND model = ?2
        AND position >= ?3 AND position < ?4 AND passage = 0";
    let later: usize = db.value(sql, (head.id, model, done, total))?;
    let missing = (total - done).saturating_sub(later);
    Ok(Coverage { total, missing })
}

/// Of the user's own conversations: a project's, or with "" all, but for the one with id `except`.
pub(crate) fn of_history(
    db: &Connection,
    owner: Owner,
    model: &str,
    project: &str,
    except: u64,
) -> Result<Coverage> {
    let sql = format!(
        "SELECT CAST(coalesce(sum(length), 0) AS BIGINT),
                CAST(coalesce(sum(CASE WHEN length <= {DONE} THEN 0 ELSE length - {DONE} - (
                    SELECT count(*) FROM message_vectors WHERE conversation = own.id AND model = ?1
                    AND position >= {DONE} AND passage = 0
                ) END), 0) AS BIGINT)
         FROM conversations AS own
         WHERE owner = ?3 AND id <> ?4 AND (?5 = '' OR project = ?5) AND {IS_OWN}"
    );
    let mut sums = db.pairs(&sql, (model, labels::PRIVATE, owner, except, project))?;
    let (total, missing) = sums.pop().ok_or_else(missing_row)?;
    Ok(Coverage { total, missing })
}

pub(crate) fn of_memories(db: &Connection, owner: Owner, model: &str) -> Result<Coverage> {
    let sql = "SELECT memory FROM memories_embedded WHERE owner = ?1 AND model = ?2";
    let done: u64 = db.optional(sql, (owner, model))?.unwrap_or(0);
    let sql = "SELECT (SELECT count(*) FROM memories WHERE owner = ?1 AND id >= ?3)
        - (SELECT count(*) FROM memory_vectors WHERE owner = ?1 AND memory >= ?3 AND model = ?2)";
    Ok(Coverage {
        total: users::last_memory(db, owner)? as usize,
        missing: db.value(sql, (owner, model, done))?,
    })
}

/// The most recently active of the user's own conversations that has a message with no vectors.
pub(crate) fn next_conversation(db: &Connection, owner: Owner, model: &str) -> Result<Option<Key>> {
    let sql = format!(
        "SELECT id, name FROM conversations AS own WHERE owner = ?3 AND length > {DONE} AND {IS_OWN}
         ORDER BY updated DESC LIMIT 1"
    );
    db.first(&sql, (model, labels::PRIVATE, owner), |row| {
        let (id, name) = (row.get(0)?, row.get::<&str>(1)?.into());
        Ok(Key { id, name })
    })
}

/// The users who have a memory, or a message in a conversation of their own, with no vectors.
pub(crate) fn users(db: &Connection, model: &str) -> Result<Vec<String>> {
    let sql = format!(
        "SELECT name FROM users WHERE EXISTS (
             SELECT 1 FROM conversations AS own
             WHERE own.owner = users.id AND length > {DONE} AND {IS_OWN}
         ) OR EXISTS (
             SELECT 1 FROM memories WHERE memories.owner = users.id AND memories.id >= coalesce(
                 (SELECT memory FROM memories_embedded WHERE owner = users.id AND model = ?1), 0
             ) AND NOT EXISTS (
                 SELECT 1 FROM memory_vectors
                 WHERE owner = users.id AND memory = memories.id AND model = ?1
             )
         ) ORDER BY name"
    );
    db.column(&sql, (model, labels::PRIVATE))
}

pub(crate) fn lease(
    db: &Connection,
    owner: Owner,
    model: &str,
    holder: &str,
    time: Duration,
) -> Result<bool> {
    if owner == users::NOBODY {
        return Ok(false);
    }
    let now = Timestamp::now();
    let until = now
        .checked_add(time)
        .map_err(|_| Error::invalid("a lease", "is too long"))?;
    let changed = db.run_counting(
        "INSERT INTO embedding_leases VALUES (?1, ?2, ?3, ?4)
         ON CONFLICT (owner, model) DO UPDATE SET holder = ?3, until = ?4
         WHERE embedding_leases.holder = ?3 OR embedding_leases.until <= ?5",
        (owner, model, holder, stamp(until), stamp(now)),
    )?;
    Ok(changed > 0)
}
