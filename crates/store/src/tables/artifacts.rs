//! Content that was put aside, in versions.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::conversations::Head;
use crate::database::{Connection, Row, from_row, missing_row, stamp};
use crate::{Artifact, ArtifactInfo, Error, Result};

const INFO: &str = "number, version, name, description, lines, bytes, created";
const LATEST: &str =
    "(SELECT max(version) FROM artifacts WHERE conversation = ?1 AND number = own.number)";

/// One version of an artifact. Exports hold it in this form.
#[derive(Serialize, Deserialize)]
pub(super) struct ArtifactRow {
    /// Counts the versions of all the conversation's artifacts, so that a checkpoint can cut them.
    pub sequence: u64,
    pub number: u32,
    pub version: u32,
    pub name: String,
    pub description: String,
    pub created: Timestamp,
    pub content: String,
}

impl ArtifactRow {
    pub(super) fn insert(&self, db: &Connection, id: u64) -> Result<()> {
        let (lines, bytes) = (self.content.lines().count(), self.content.len());
        db.run(
            "INSERT INTO artifacts VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)",
            (
                id,
                self.sequence,
                self.number,
                self.version,
                &self.name,
                &self.description,
                lines,
                bytes,
                stamp(self.created),
                &self.content,
            ),
        )
    }
}

pub(crate) fn put(
    db: &Connection,
    head: &Head,
    name: String,
    description: String,
    content: String,
) -> Result<ArtifactInfo> {
    let latest: Option<(u32, u32, bool)> = db.first(
        "SELECT number, version, content = ?3 FROM artifacts
         WHERE conversation = ?1 AND name = ?2 ORDER BY version DESC LIMIT 1",
        (head.id, &name, &content),
        |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)),
    )?;
    let (number, version) = match latest {
        Some((number, version, is_same)) => (number, version + u32::from(!is_same)),
        None => {
            let sql = "SELECT coalesce(max(number), 0) + 1 FROM artifacts WHERE conversation = ?1";
            (db.value(sql, [head.id])?, 1)
        }
    };
    let which = "conversation = ?1 AND number = ?2 AND version = ?3";
    if latest.is_some_and(|(.., is_same)| is_same) {
        let sql = format!("UPDATE artifacts SET description = ?4 WHERE {which}");
        db.run(&sql, (head.id, number, version, description))?;
    } else {
        let (sequence, created) = (last_sequence(db, head)? + 1, Timestamp::now());
        ArtifactRow {
            sequence,
            number,
            version,
            name,
            description,
            created,
            content,
        }
        .insert(db, head.id)?;
    }
    let sql = format!("SELECT {INFO}, {LATEST} FROM artifacts AS own WHERE {which}");
    db.first(&sql, (head.id, number, version), read_info)?
        .ok_or_else(missing_row)
}

pub(super) fn last_sequence(db: &Connection, head: &Head) -> Result<u64> {
    let sql = "SELECT coalesce(max(sequence), 0) FROM artifacts WHERE conversation = ?1";
    db.value(sql, [head.id])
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
    Ok(from_row!(row => ArtifactInfo {
        number, version, name, description, lines, bytes, created, latest_version
    }))
}
