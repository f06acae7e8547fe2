//! Writing an export.

use std::io::{BufWriter, Write};

use super::line::{ConversationLine, Line, VERSION};
use crate::database::{Connection, Row, from_row};
use crate::tables::artifacts::ArtifactRow;
use crate::tables::branches::{CHECKPOINTS, CheckpointRow};
use crate::tables::conversations::{self, Head};
use crate::tables::memories::read;
use crate::tables::{requests, users};
use crate::{Error, Result};

struct Export<'a, W: Write> {
    db: &'a Connection,
    out: BufWriter<W>,
    lines: usize,
}

pub(crate) fn write(db: &Connection, user: Option<String>, to: impl Write) -> Result<()> {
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
            self.attachments(head.id)?;
        }
        for id in read::ids(db, owner)? {
            self.write(&Line::Memory(Box::new(read::get(db, owner, id)?)))?;
        }
        let (sql, params) = requests::all_of(owner);
        db.each(&sql, params, |row| {
            self.write(&Line::Request(Box::new(requests::read(row)?)))
        })?;
        let sql = "SELECT hash, at, version FROM tombstones WHERE owner = ?1 ORDER BY hash";
        self.rows(sql, owner, |row| {
            Ok(from_row!(row => Line::Tombstone { hash, at, version }))
        })
    }

    fn conversation(&mut self, head: &Head) -> Result<()> {
        let info = conversations::info(self.db, head)?;
        self.write(&Line::Conversation(ConversationLine {
            name: info.name,
            created: info.created,
            updated: info.updated,
            revision: info.revision,
            project: info.project,
            forked_from: info.forked_from,
            branch_of: info.branch_of,
            fresh_start: info.fresh_start,
            state: info.state,
        }))?;
        let sql = "SELECT messages.json, originals.json, hidden, received
            FROM messages LEFT JOIN originals USING (conversation, position)
            WHERE conversation = ?1 ORDER BY position";
        self.rows(sql, head.id, |row| {
            Ok(from_row!(row => Line::Message { message, original, hidden, received }))
        })?;
        let sql = "SELECT json, received FROM replies WHERE conversation = ?1";
        self.rows(sql, head.id, |row| {
            Ok(from_row!(row => Line::Reply { message, received }))
        })
    }

    /// All that a conversation has besides its messages.
    fn attachments(&mut self, id: u64) -> Result<()> {
        let sql = "SELECT fingerprint, position, json, revision FROM replaced_messages
            WHERE conversation = ?1 ORDER BY position, fingerprint";
        self.rows(sql, id, |row| {
            Ok(from_row!(row => Line::Replaced { fingerprint, position, message, revision }))
        })?;
        let sql = format!("{CHECKPOINTS} ORDER BY sequence");
        self.rows(&sql, id, |row| {
            CheckpointRow::read(row).map(Line::Checkpoint)
        })?;
        let sql = "SELECT sequence, number, version, name, description, created, content
            FROM artifacts WHERE conversation = ?1 ORDER BY sequence";
        self.rows(sql, id, |row| {
            Ok(Line::Artifact(from_row!(row => ArtifactRow {
                sequence, number, version, name, description, created, content
            })))
        })?;
        let sql = "SELECT name, value FROM labels WHERE conversation = ?1 ORDER BY name";
        self.rows(sql, id, |row| {
            Ok(from_row!(row => Line::Label { name, value }))
        })?;
        let sql = "SELECT key, text FROM summaries WHERE conversation = ?1 ORDER BY key";
        self.rows(sql, id, |row| {
            Ok(from_row!(row => Line::Summary { key, text }))
        })?;
        let sql = "SELECT hash, position FROM trails WHERE conversation = ?1 ORDER BY position";
        self.rows(sql, id, |row| {
            Ok(from_row!(row => Line::MessageHash { hash, position }))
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
