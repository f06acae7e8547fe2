//! The model's last answer in a proxied conversation, which no request holds yet.

use ctxmem_message::Message;
use ctxmem_text::Analyzer;
use jiff::Timestamp;

use super::conversations::Head;
use super::timeline;
use crate::database::{Connection, stamp};
use crate::records::prepared;
use crate::{Forgetting, Result};

pub(crate) fn put(db: &Connection, head: &Head, reply: Message, at: Timestamp) -> Result<()> {
    remove(db, head)?;
    let entry = prepared::entry(&reply, &mut Analyzer::default()).to_bytes();
    let row = (
        head.id,
        head.length,
        stamp(at),
        entry,
        prepared::encode(&reply)?,
    );
    db.run("INSERT INTO replies VALUES (?1, ?2, ?3, ?4, ?5)", row)?;
    timeline::add(db, head, [(head.length, &reply)])
}

/// Removes the reply, if there is one, and says when it was received.
pub(super) fn remove(db: &Connection, head: &Head) -> Result<Option<Timestamp>> {
    let sql = "SELECT received FROM replies WHERE conversation = ?1";
    let received = db.optional(sql, [head.id])?;
    if received.is_some() {
        timeline::remove(db, head, head.length..head.length + 1)?;
        db.run("DELETE FROM replies WHERE conversation = ?1", [head.id])?;
    }
    Ok(received)
}

pub(super) fn rewrite(db: &Connection, head: &Head, forgetting: &Forgetting) -> Result<()> {
    let sql = "SELECT json, received FROM replies WHERE conversation = ?1";
    if let Some((reply, received)) = db.pairs(sql, [head.id])?.pop()
        && let Some(new) = forgetting.rewrite(&head.name, head.length, reply, None)
    {
        put(db, head, new.visible, received)?;
    }
    Ok(())
}

pub(super) fn reindex(db: &Connection) -> Result<()> {
    let mut analyzer = Analyzer::default();
    let entries = db.all("SELECT conversation, json FROM replies", (), |row| {
        let entry = prepared::entry(&row.get(1)?, &mut analyzer);
        Ok((row.get::<u64>(0)?, entry.to_bytes()))
    })?;
    let sql = "UPDATE replies SET entry = ?2 WHERE conversation = ?1";
    db.run_for_each(sql, &entries)
}
