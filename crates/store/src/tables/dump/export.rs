//! Writing the lines.

use std::io::{BufWriter, Write};

use super::{Hash, Line, VERSION};
use crate::database::{Connection, Row};
use crate::tables::conversations::{self, Head};
use crate::tables::memories::read;
use crate::tables::{log, users};
use crate::{Error, MemoryId, Result, prepared};

struct Export<'a, W: Write> {
    db: &'a Connection,
    out: BufWriter<W>,
    lines: usize,
}

pub(crate) fn export(db: &Connection, user: Option<String>, to: impl Write) -> Result<()> {
    let mut names = users::names(db)?;
    if let Some(user) = user {
        if !names.contains(&user) {
            return Err(Error::NoSuchUser(user));
        }
        names = vec![user];
    }
    let (out, lines) = (BufWriter::new(to), 0);
    let mut export = Export { db, out, lines };
    export.write(&Line::CtxmemStore(VERSION))?;
    names.into_iter().try_for_each(|name| export.user(name))?;
    export.write(&Line::End(export.lines))?;
    export.out.flush().map_err(unwritable)
}

impl<W: Write> Export<'_, W> {
    fn user(&mut self, name: String) -> Result<()> {
        let (db, owner) = (self.db, users::find(self.db, &name)?);
        let last_memory = users::last_memory(db, owner)?;
        self.write(&Line::User { name, last_memory })?;
        for head in conversations::heads(db, owner)? {
            self.conversation(&head)?;
            self.keepings(head.id)?;
        }
        let sql = "SELECT id FROM memories WHERE owner = ?1 ORDER BY id";
        self.rows(sql, owner, |row| {
            let memory = read::get(db, owner, MemoryId::new(row.get(0)?))?;
            Ok(Line::Memory(Box::new(memory)))
        })?;
        let sql = "SELECT hash, at, version FROM tombstones WHERE owner = ?1 ORDER BY hash";
        self.rows(sql, owner, |row| {
            let (hash, at) = (Hash(row.get(0)?), row.get(1)?);
            let version = Some(row.get(2)?);
            Ok(Line::Tombstone { hash, at, version })
        })
    }

    fn conversation(&mut self, head: &Head) -> Result<()> {
        let info = conversations::info(self.db, head)?;
        self.write(&Line::Conversation {
            name: info.name,
            created: info.created,
            updated: info.updated,
            revision: info.revision,
            project: info.project,
            forked_from: info.forked_from,
            branch_of: info.branch_of,
            fresh_start: info.fresh_start,
            state: info.state,
        })?;
        let sql = "SELECT messages.json, originals.json, hidden, received
            FROM messages LEFT JOIN originals USING (conversation, position)
            WHERE conversation = ?1 ORDER BY position";
        self.rows(sql, head.id, |row| {
            let original = row.get::<Option<&str>>(1)?.map(prepared::decode);
            let (message, original) = (log::decode(row, 0)?, original.transpose()?);
            Ok(Line::Message {
                message,
                original,
                hidden: row.get(2)?,
                received: row.get(3)?,
            })
        })?;
        let sql = "SELECT json, received FROM replies WHERE conversation = ?1";
        self.rows(sql, head.id, |row| {
            let (message, received) = (log::decode(row, 0)?, row.get(1)?);
            Ok(Line::Reply { message, received })
        })
    }

    /// All that a conversation has beside its messages.
    fn keepings(&mut self, id: u64) -> Result<()> {
        let sql = "SELECT fingerprint, position, json, revision FROM replaced_messages
            WHERE conversation = ?1 ORDER BY position, fingerprint";
        self.rows(sql, id, |row| {
            Ok(Line::Replaced {
                fingerprint: Hash(row.get(0)?),
                position: row.get(1)?,
                message: log::decode(row, 2)?,
                revision: row.get(3)?,
            })
        })?;
        let sql =
            "SELECT sequence, name, created, length, last_artifact, last_memory, fresh_start, state
            FROM checkpoints WHERE conversation = ?1 ORDER BY sequence";
        self.rows(sql, id, |row| {
            Ok(Line::Checkpoint {
                sequence: row.get(0)?,
                name: row.get(1)?,
                created: row.get(2)?,
                length: row.get(3)?,
                last_artifact: row.get(4)?,
                last_memory: row.get(5)?,
                fresh_start: row.get(6)?,
                state: row.get(7)?,
            })
        })?;
        let sql = "SELECT sequence, number, version, name, description, created, content
            FROM artifacts WHERE conversation = ?1 ORDER BY sequence";
        self.rows(sql, id, |row| {
            Ok(Line::Artifact {
                sequence: row.get(0)?,
                number: row.get(1)?,
                version: row.get(2)?,
                name: row.get(3)?,
                description: row.get(4)?,
                created: row.get(5)?,
                content: row.get(6)?,
            })
        })?;
        let sql = "SELECT name, value FROM labels WHERE conversation = ?1 ORDER BY name";
        self.rows(sql, id, |row| {
            let (name, value) = (row.get(0)?, row.get(1)?);
            Ok(Line::Label { name, value })
        })?;
        let sql = "SELECT key, text FROM summaries WHERE conversation = ?1 ORDER BY key";
        self.rows(sql, id, |row| {
            let (key, text) = (Hash(row.get(0)?), row.get(1)?);
            Ok(Line::Summary { key, text })
        })?;
        let sql = "SELECT hash, position FROM trails WHERE conversation = ?1 ORDER BY position";
        self.rows(sql, id, |row| {
            let (hash, position) = (Hash(row.get(0)?), row.get(1)?);
            Ok(Line::Trail { hash, position })
        })
    }

    fn rows(&mut self, sql: &str, id: u64, line: impl Fn(&Row<'_>) -> Result<Line>) -> Result<()> {
        self.db.each(sql, [id], |row| self.write(&line(row)?))
    }

    fn write(&mut self, line: &Line) -> Result<()> {
        self.lines += 1;
        serde_json::to_writer(&mut self.out, line).map_err(unwritable)?;
        self.out.write_all(b"\n").map_err(unwritable)
    }
}

fn unwritable(cause: impl std::error::Error) -> Error {
    Error::Transfer(format!("the export cannot be written: {cause}"))
}
