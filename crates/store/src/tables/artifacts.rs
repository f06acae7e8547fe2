//! Content that was put aside, in versions.

use jiff::Timestamp;

use super::conversations::Head;
use crate::database::{Connection, Row, missing_row, stamp};
use crate::{Artifact, ArtifactInfo, Error, Result};

const INFO: &str = "number, version, name, description, lines, bytes, created";
const LATEST: &str =
    "(SELECT max(version) FROM artifacts WHERE conversation = ?1 AND number = own.number)";

pub(crate) fn put(
    db: &Connection,
    head: &Head,
    name: &str,
    description: &str,
    content: &str,
) -> Result<ArtifactInfo> {
    let latest: Option<(u32, u32, bool)> = db.first(
        "SELECT number, version, content = ?3 FROM artifacts
         WHERE conversation = ?1 AND name = ?2 ORDER BY version DESC LIMIT 1",
        (head.id, name, content),
        |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)),
    )?;
    let (number, version) = match latest {
        Some((number, version, is_same)) => (number, version + u32::from(!is_same)),
        None => {
            let sql = "SELECT coalesce(max(number), 0) + 1 FROM artifacts WHERE conversation = ?1";
            (db.value(sql, [head.id])?, 1)
        }
    };
    let (sequence, now) = (last_sequence(db, head)? + 1, stamp(Timestamp::now()));
    let (lines, bytes) = (content.lines().count(), content.len());
    db.run(
        "INSERT INTO artifacts VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
         ON CONFLICT (conversation, number, version) DO UPDATE SET description = ?6",
        (
            head.id,
            sequence,
            number,
            version,
            name,
            description,
            lines,
            bytes,
            now,
            content,
        ),
    )?;
    let which = "conversation = ?1 AND number = ?2 AND version = ?3";
    let sql = format!("SELECT {INFO}, {LATEST} FROM artifacts AS own WHERE {which}");
    db.first(&sql, (head.id, number, version), read_info)?
        .ok_or_else(missing_row)
}

pub(super) fn last_sequence(db: &Connection, head: &Head) -> Result<u64> {
    db.value(
        "SELECT coalesce(max(sequence), 0) FROM artifacts WHERE conversation = ?1",
        [head.id],
    )
}

pub(crate) fn get(
    db: &Connection,
    head: &Head,
    number: u32,
    version: Option<u32>,
) -> Result<Artifact> {
    let which = format!("conversation = ?1 AND number = ?2 AND version = coalesce(?3, {LATEST})");
    let sql = format!("SELECT {INFO}, {LATEST}, content FROM artifacts AS own WHERE {which}");
    let artifact = db.first(&sql, (head.id, number, version), |row| {
        let (info, content) = (read_info(row)?, row.get(8)?);
        Ok(Artifact { info, content })
    });
    artifact?.ok_or(Error::NoSuchArtifact { number, version })
}

pub(crate) fn list(db: &Connection, head: &Head) -> Result<Vec<ArtifactInfo>> {
    let which = format!("conversation = ?1 AND version = {LATEST}");
    let sql =
        format!("SELECT {INFO}, {LATEST} FROM artifacts AS own WHERE {which} ORDER BY number");
    db.all(&sql, [head.id], read_info)
}

fn read_info(row: &Row<'_>) -> Result<ArtifactInfo> {
    Ok(ArtifactInfo {
        number: row.get(0)?,
        version: row.get(1)?,
        name: row.get(2)?,
        description: row.get(3)?,
        lines: row.get(4)?,
        bytes: row.get(5)?,
        created: row.get(6)?,
        latest_version: row.get(7)?,
    })
}
