//! Stands in for PostgreSQL in a build without it.

use super::backend::{Opened, Reindex};
use crate::{Error, Result};

/// The URL may hold a password, so it is not shown.
pub(crate) fn open(_url: &str, _reindex: Reindex) -> Result<Opened> {
    Err(Error::Open {
        place: "on PostgreSQL".into(),
        reason: "this program was built without the cargo feature `postgres` of ctxmem-store"
            .into(),
    })
}
