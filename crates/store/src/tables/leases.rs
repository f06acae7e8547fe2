//! Who is taking a turn in a conversation.

use std::time::Duration;

use jiff::Timestamp;

use super::conversations::Head;
use crate::database::{Connection, stamp};
use crate::{Error, Result};

pub(crate) fn take(db: &Connection, head: &Head, holder: &str, time: Duration) -> Result<bool> {
    let now = Timestamp::now();
    let until = now
        .checked_add(time)
        .map_err(|_| Error::invalid("a lease", "is too long"))?;
    let changed = db.run_counting(
        "INSERT INTO leases VALUES (?1, ?2, ?3)
         ON CONFLICT (conversation) DO UPDATE SET holder = ?2, until = ?3
         WHERE leases.holder = ?2 OR leases.until <= ?4",
        (head.id, holder, stamp(until), stamp(now)),
    )?;
    Ok(changed > 0)
}
