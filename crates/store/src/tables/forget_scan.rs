//! The slow part of a forgetting, which is reading all that the user has stored. It is done before
//! the write begins, so that other writers do not wait for it.

use std::collections::HashMap;

use super::conversations::{self, Head};
use super::labels;
use super::users::Owner;
use crate::database::Connection;
use crate::records::forgetting::Rewritten;
use crate::{Forgetting, Result};

/// What was found in each conversation, by its id.
pub(crate) struct Scan(HashMap<u64, Scanned>);

#[derive(Default)]
pub(super) struct Scanned {
    revision: u64,
    /// A client's new system prompt replaces the stored one within a revision.
    opening: Option<String>,
    /// The messages from here on came later, and are yet to be read.
    pub(super) length: usize,
    pub(super) changes: Vec<(usize, Rewritten)>,
    /// The versions of artifacts up to this one need no change.
    pub(super) clean_artifacts: u64,
}

impl Scan {
    pub(crate) fn new(db: &Connection, owner: Owner, forgetting: &Forgetting) -> Result<Self> {
        let mut all = HashMap::new();
        for head in conversations::heads(db, owner)? {
            let mut scanned = Scanned {
                revision: head.revision,
                opening: labels::get(db, head.id, labels::OPENING)?,
                length: head.length,
                ..Scanned::default()
            };
            if forgetting.reads_messages() {
                scanned.changes = changes(db, &head, 0, forgetting)?;
            }
            if let Some(rewrite) = &forgetting.artifacts {
                let sql = "SELECT sequence, description, content FROM artifacts
                    WHERE conversation = ?1 ORDER BY sequence";
                db.each_while(sql, [head.id], |row| {
                    let is_clean = rewrite(row.get(1)?).is_none() && rewrite(row.get(2)?).is_none();
                    if is_clean {
                        scanned.clean_artifacts = row.get(0)?;
                    }
                    Ok(is_clean)
                })?;
            }
            all.insert(head.id, scanned);
        }
        Ok(Self(all))
    }

    /// The scan of a conversation. It is empty if anything but appending has happened since.
    pub(super) fn take(&mut self, db: &Connection, head: &Head) -> Result<Scanned> {
        let opening = labels::get(db, head.id, labels::OPENING)?;
        let holds = |then: &Scanned| {
            then.revision == head.revision && then.opening == opening && then.length <= head.length
        };
        Ok(self.0.remove(&head.id).filter(holds).unwrap_or_default())
    }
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
            let at = row.get(0)?;
            let rewritten = forgetting.rewrite(&head.name, at, row.get(1)?, row.get(2)?);
            changes.extend(rewritten.map(|rewritten| (at, rewritten)));
            Ok(())
        },
    )?;
    Ok(changes)
}
