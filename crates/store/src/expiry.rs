//! Deleting conversations that have not been used for long.

use jiff::Timestamp;

use crate::database::{Connection, stamp};
use crate::tables::conversations::{self, Key};
use crate::tables::deleting;
use crate::tables::resent::NO_ACCOUNT_LABEL;
use crate::{Result, Store};

/// So many are deleted in one write, so that other writers get their turn.
const BATCH: usize = 16;

/// Which conversations [expire](Store::expire).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expiring {
    /// Those of [private](crate::Resent::private) histories that have no name.
    NoAccount,
    /// Every user's.
    All,
}

impl Store {
    /// Deletes the conversations that were last used `before` this time, with what was learned only
    /// from them, and says how many there were.
    pub async fn expire(&self, which: Expiring, before: Timestamp) -> Result<usize> {
        let due = move |db: &Connection| {
            db.column::<u64>(
                "SELECT id FROM conversations AS own WHERE updated < ?1
                 AND NOT EXISTS (SELECT 1 FROM conversations WHERE branch_of = own.id AND updated >= ?1)
                 AND (?2 OR EXISTS (SELECT 1 FROM labels WHERE conversation = id AND labels.name = ?3))
                 LIMIT ?4",
                (stamp(before), which == Expiring::All, NO_ACCOUNT_LABEL, BATCH),
            )
        };
        let mut count = 0;
        while !self.database.read(due).await?.is_empty() {
            let delete = move |db: &_| {
                let mut deleted = Vec::new();
                for id in due(db)? {
                    // A branch may have gone with its conversation.
                    if !deleted.contains(&id) {
                        let name = "".into();
                        let head = conversations::head(db, &Key { id, name })?;
                        deleted.extend(deleting::conversation(db, &head, false)?.ids);
                    }
                }
                Ok(deleted.len())
            };
            count += self.database.write(delete).await?;
        }
        if count > 0 {
            self.database.erase_deleted().await;
        }
        Ok(count)
    }
}
