//! The largest values that the store takes. Past them a call fails with [`Error::TooLarge`].

use crate::{Error, Result};

/// The name of a user, conversation, project, checkpoint, artifact, model or subject.
pub const NAME_BYTES: usize = 1024;
/// One message as JSON, inline images included. A query may be as long.
pub const MESSAGE_BYTES: usize = 32 << 20;
/// The content of one version of an artifact.
pub const ARTIFACT_BYTES: usize = 64 << 20;
/// The description of an artifact.
pub const DESCRIPTION_BYTES: usize = 4 << 10;
/// A working state.
pub const STATE_BYTES: usize = 256 << 10;
/// One summary.
pub const SUMMARY_BYTES: usize = 4 << 20;
/// A snapshot.
pub const SNAPSHOT_BYTES: usize = 256 << 20;
/// The text of a memory, and each text in its history.
pub const MEMORY_BYTES: usize = 16 << 10;
/// The sources of one memory, and likewise its events.
pub const MEMORY_RECORDS: usize = 10_000;
/// The fields of a memory's metadata.
pub const METADATA_FIELDS: usize = 32;
/// The value of one such field.
pub const METADATA_BYTES: usize = 1 << 20;
/// One receipt.
pub const RECEIPT_BYTES: usize = 32 << 20;
/// The length of a vector, which is pgvector's limit.
pub const DIMENSIONS: usize = 16_000;
/// The requests of one user that the log keeps. Older ones are dropped.
pub const LOGGED_REQUESTS: usize = 100_000;

pub(crate) fn check_bytes(what: &'static str, size: usize, limit: usize) -> Result<()> {
    check(what, size, limit, "bytes")
}

pub(crate) fn check(
    what: &'static str,
    size: usize,
    limit: usize,
    unit: &'static str,
) -> Result<()> {
    if size <= limit {
        return Ok(());
    }
    Err(Error::TooLarge {
        what,
        size,
        limit,
        unit,
    })
}
