//! The messages that wait for a model to learn from them.

use super::conversations::Head;
use super::users::Owner;
use crate::database::Connection;
use crate::{Error, Result, Waiting};

/// A message that waits already keeps its place.
pub(crate) fn push(db: &Connection, head: &Head, messages: &[Waiting]) -> Result<()> {
    for message in messages.iter().filter(|each| each.index < head.length) {
        let metadata = serde_json::to_string(&message.metadata).map_err(Error::damaged)?;
        db.run(
            "INSERT INTO learning_queue (owner, conversation, position, said, dated, metadata)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO NOTHING",
            (
                head.owner,
                head.id,
                message.index,
                format!("{:.9}", message.said),
                message.is_dated,
                metadata,
            ),
        )?;
    }
    Ok(())
}

pub(crate) fn front(db: &Connection, owner: Owner, limit: usize) -> Result<Vec<(String, Waiting)>> {
    db.all(
        "SELECT (SELECT name FROM conversations WHERE id = conversation), position, said, dated, metadata
         FROM learning_queue WHERE owner = ?1 ORDER BY id LIMIT ?2",
        (owner, limit),
        |row| {
            let waiting = Waiting {
                index: row.get(1)?,
                said: row.get(2)?,
                is_dated: row.get(3)?,
                metadata: serde_json::from_str(row.get(4)?).map_err(Error::damaged)?,
            };
            Ok((row.get(0)?, waiting))
        },
    )
}

/// Says whether the message was waiting.
pub(crate) fn remove(db: &Connection, head: &Head, position: usize) -> Result<bool> {
    let sql = "DELETE FROM learning_queue WHERE conversation = ?1 AND position = ?2";
    Ok(db.run(sql, (head.id, position))? > 0)
}

/// The users whose messages wait, each with their number.
pub(crate) fn lengths(db: &Connection) -> Result<Vec<(String, usize)>> {
    db.all(
        "SELECT (SELECT name FROM users WHERE id = owner), count(*) FROM learning_queue
         GROUP BY owner ORDER BY min(id)",
        (),
        |row| Ok((row.get(0)?, row.get(1)?)),
    )
}
