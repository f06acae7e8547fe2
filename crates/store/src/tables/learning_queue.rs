//! The messages that wait for a model to learn from them.

use super::conversations::Head;
use super::users::Owner;
use crate::database::{Connection, from_row};
use crate::{Error, Result, Waiting};

/// A message that waits already keeps its place.
pub(crate) fn push(db: &Connection, head: &Head, messages: &[Waiting]) -> Result<()> {
    for message in messages.iter().filter(|each| each.index < head.length) {
        let metadata = serde_json::to_string(&message.metadata).map_err(Error::damaged)?;
        let sql =
            "INSERT INTO learning_queue (owner, conversation, position, said, dated, metadata)
            VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO NOTHING";
        let (index, said, is_dated) = (
            message.index,
            format!("{:.9}", message.said),
            message.is_dated,
        );
        db.run(sql, (head.owner, head.id, index, said, is_dated, metadata))?;
    }
    Ok(())
}

pub(crate) fn front(db: &Connection, owner: Owner, limit: usize) -> Result<Vec<(String, Waiting)>> {
    let sql = "SELECT position, said, dated, metadata,
        (SELECT name FROM conversations WHERE id = conversation)
        FROM learning_queue WHERE owner = ?1 ORDER BY id LIMIT ?2";
    db.all(sql, (owner, limit), |row| {
        let waiting = from_row!(row => Waiting { index, said, is_dated, metadata });
        Ok((row.get(4)?, waiting))
    })
}

/// Says whether the message was waiting.
pub(crate) fn remove(db: &Connection, head: &Head, position: usize) -> Result<bool> {
    let sql = "DELETE FROM learning_queue WHERE conversation = ?1 AND position = ?2";
    Ok(db.run_counting(sql, (head.id, position))? > 0)
}

/// The users whose messages wait, each with their number.
pub(crate) fn lengths(db: &Connection) -> Result<Vec<(String, usize)>> {
    let sql = "SELECT (SELECT name FROM users WHERE id = owner), count(*) FROM learning_queue
        GROUP BY owner ORDER BY min(id)";
    db.pairs(sql, ())
}
