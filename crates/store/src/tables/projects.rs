//! Looking across a user's conversations and memories, for what belongs to a project.

use super::users::Owner;
use crate::Result;
use crate::database::Connection;

pub(crate) fn names(db: &Connection, owner: Owner) -> Result<Vec<String>> {
    let sql = "SELECT project FROM conversations WHERE owner = ?1 AND project IS NOT NULL
        UNION SELECT project FROM memories WHERE owner = ?1 AND project IS NOT NULL";
    db.column(sql, [owner])
}

pub(crate) fn labelled(db: &Connection, owner: Owner, name: &str) -> Result<Vec<(String, String)>> {
    let sql = "SELECT own.name, labels.value FROM conversations AS own
        JOIN labels ON labels.conversation = own.id WHERE own.owner = ?1 AND labels.name = ?2";
    db.pairs(sql, (owner, name))
}
