//! Reading an export into a store.

use std::io::{BufRead, BufReader, Read};

use ctxmem_text::Analyzer;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::line::{ConversationLine, Line, VERSION};
use crate::database::{Connection, UPGRADE_V1, stamp};
use crate::limits::{self, check_bytes};
use crate::records::prepared::{self, Prepared};
use crate::tables::conversations::{self, Head, Key};
use crate::tables::memories::{index, read, write};
use crate::tables::users::{self, Owner};
use crate::tables::{caches, labels, log, messages, replies, requests, tombstones};
use crate::{Error, LoggedRequest, RequestOrigin, Result, Tombstone, names};

/// The largest artifact, with every byte escaped.
const MAX_LINE_BYTES: u64 = 7 * limits::ARTIFACT_BYTES as u64;
const NOT_AN_EXPORT: &str = "this is not the export of a store";

#[derive(Default)]
struct Import {
    version: u32,
    /// The highest id of a conversation that was here before.
    last_id: u64,
    /// Each branch, with the owner and the name of its trunk.
    branches: Vec<(u64, Owner, String)>,
    users: Vec<String>,
    owner: Option<Owner>,
    conversation: Option<Key>,
    analyzer: Analyzer,
}

pub(crate) fn read(db: &Connection, from: impl Read) -> Result<Vec<String>> {
    // UTF-8 is passed through, so that a bad byte in it is an error and is not replaced.
    let mut decoder = DecodeReaderBytesBuilder::new();
    let mut from = BufReader::new(decoder.utf8_passthru(true).strip_bom(true).build(from));
    let (mut import, mut text) = (Import::default(), String::new());
    import.last_id = db.value("SELECT coalesce(max(id), 0) FROM conversations", ())?;
    let (mut lines, mut has_ended) = (0, false);
    for number in 1_usize.. {
        let at_fault =
            |cause: &dyn std::fmt::Display| Error::Transfer(format!("line {number}: {cause}"));
        text.clear();
        let read = from.by_ref().take(MAX_LINE_BYTES).read_line(&mut text);
        if read.map_err(|cause| at_fault(&cause))? == 0 {
            break;
        }
        let json = text.trim();
        if json.is_empty() {
            continue;
        }
        match (lines, serde_json::from_str(json)) {
            _ if has_ended => return Err(at_fault(&"there is more after the end of the export")),
            (0, Ok(Line::CtxmemStore(version @ ..=VERSION))) => import.version = version,
            (0, Ok(Line::CtxmemStore(found))) => {
                return Err(Error::Transfer(format!(
                    "the export has version {found}, and this ctxmem reads up to {VERSION}: upgrade ctxmem"
                )));
            }
            (0, _) => return Err(at_fault(&NOT_AN_EXPORT)),
            (_, Ok(Line::End(count))) if count == lines => has_ended = true,
            (_, Ok(Line::End(count))) => {
                return Err(at_fault(&format!(
                    "{count} lines were written, and {lines} are here"
                )));
            }
            (_, Ok(line)) => import.take(db, line).map_err(|cause| at_fault(&cause))?,
            (_, Err(cause)) => return Err(at_fault(&cause)),
        }
        lines += 1;
    }
    match (has_ended, lines) {
        (true, _) => import.finish(db),
        (false, 0) => Err(Error::Transfer(NOT_AN_EXPORT.into())),
        (false, _) => Err(Error::Transfer("the export is cut short".into())),
    }
}

impl Import {
    fn take(&mut self, db: &Connection, line: Line) -> Result<()> {
        match line {
            Line::User { name, last_memory } => {
                self.check_bounds(db)?;
                let owner = users::ensure(db, &names::checked("the user's name", &name)?)?;
                let stored = users::stats(db, owner)?;
                if stored.conversations + stored.memories > 0 {
                    return Err(Error::Transfer(format!(
                        "the user {name:?} has data here already, so nothing was imported"
                    )));
                }
                write::set_last_id(db, owner, last_memory.min(u32::MAX.into()))?;
                (self.owner, self.conversation) = (Some(owner), None);
                self.users.push(name);
            }
            Line::Conversation(line) => self.start_conversation(db, line)?,
            Line::Memory(memory) => {
                let owner = self.owner()?;
                memory.check()?;
                let is_free = read::text_of(db, owner, memory.id)?.is_none();
                if !is_free || !(1..=users::last_memory(db, owner)?).contains(&memory.id.get()) {
                    return Err(Error::invalid(
                        "a memory's id",
                        "is taken, or was never given",
                    ));
                }
                write::put(db, owner, &memory)?;
                index::add(db, owner, [(memory.id, memory.text.as_str())])?;
            }
            Line::Request(request) => self.take_request(db, &request)?,
            Line::Tombstone { hash, at, version } => {
                let version = version.unwrap_or(1);
                if !(1..=Tombstone::VERSION).contains(&version) {
                    return Err(Error::invalid("a tombstone", "has an unknown version"));
                }
                tombstones::put(db, self.owner()?, hash.0, Tombstone { version, at })?;
            }
            line => {
                let key = self.conversation.as_ref().ok_or_else(misplaced)?;
                self.take_into(db, &conversations::head(db, key)?, line)?;
            }
        }
        Ok(())
    }

    fn take_request(&self, db: &Connection, request: &LoggedRequest) -> Result<()> {
        let (owner, mut origin) = (self.owner()?, None);
        // A user with nothing but a log may import, and may have this request already.
        match requests::get(db, owner, request.id.clone()) {
            Err(Error::NoSuchRequest(_)) => {}
            known => return known.map(drop),
        }
        if let Some(name) = &request.conversation {
            let head = conversations::head(db, &conversations::named(db, owner, name)?)?;
            origin = Some(RequestOrigin {
                conversation: head.id,
                revision: head.revision,
            });
        }
        requests::add(db, owner, request, origin)
    }

    fn start_conversation(&mut self, db: &Connection, line: ConversationLine) -> Result<()> {
        self.check_bounds(db)?;
        check_bytes("the working state", line.state.len(), limits::STATE_BYTES)?;
        let (owner, name) = (self.owner()?, names::conversation(&line.name)?);
        let project = names::checked_if_given("the project's name", line.project.as_deref())?;
        let parent = conversations::find_if_given(db, owner, line.forked_from.as_deref())?;
        let key = conversations::create(db, owner, Some(name))?;
        let (created, updated) = (stamp(line.created), stamp(line.updated));
        db.run(
            "UPDATE conversations SET created = ?2, updated = ?3, revision = ?4, project = ?5,
                 forked_from = ?6, fresh_start = ?7, state = ?8 WHERE id = ?1",
            (
                key.id,
                created,
                updated,
                line.revision,
                project,
                parent,
                line.fresh_start,
                line.state,
            ),
        )?;
        if let Some(trunk) = line.branch_of {
            self.branches.push((key.id, owner, trunk));
        }
        self.conversation = Some(key);
        Ok(())
    }

    fn take_into(&mut self, db: &Connection, head: &Head, line: Line) -> Result<()> {
        match line {
            Line::Message {
                message,
                original,
                hidden,
                received,
            } => {
                let mut row = Prepared::new(message, &mut self.analyzer)?;
                row.is_hidden = hidden;
                log::put(db, head, &[row], received)?;
                if original.is_some() {
                    messages::set_original(db, head, head.length, original)?;
                }
            }
            Line::Reply { message, received } => replies::put(db, head, message, received)?,
            Line::Replaced {
                fingerprint,
                position,
                message,
                revision,
            } => {
                let json = prepared::encode(&message)?;
                let row = (
                    head.id,
                    fingerprint.0.to_be_bytes(),
                    position,
                    json,
                    revision,
                );
                let sql = "INSERT INTO replaced_messages VALUES (?1, ?2, ?3, ?4, ?5)";
                db.run(sql, row)?;
            }
            Line::Checkpoint(row) => {
                check_bytes("the working state", row.state.len(), limits::STATE_BYTES)?;
                if row.length > head.length || row.fresh_start > row.length {
                    return Err(head.no_such_message(row.length.max(row.fresh_start)));
                }
                names::checked("the checkpoint's name", &row.name)?;
                row.insert(db, head.id)?;
            }
            Line::Artifact(row) => {
                check_bytes("the artifact", row.content.len(), limits::ARTIFACT_BYTES)?;
                names::checked("the artifact's name", &row.name)?;
                row.insert(db, head.id)?;
            }
            Line::Label { name, value } => {
                let name = names::checked("the label's name", &name)?;
                let value = names::checked("the label's value", &value)?;
                labels::set(db, head.id, &name, &value)?;
            }
            Line::Summary { key, text } => caches::put_summary(db, head, key.0, &text)?,
            Line::MessageHash { position, .. } if position >= head.length => {
                return Err(head.no_such_message(position));
            }
            Line::MessageHash { hash, position } => {
                let sql = "INSERT INTO trails VALUES (?1, ?2, ?3, ?4)";
                db.run(
                    sql,
                    (self.owner()?, hash.0.to_be_bytes(), head.id, position),
                )?;
            }
            _ => return Err(misplaced()),
        }
        Ok(())
    }

    fn finish(self, db: &Connection) -> Result<Vec<String>> {
        self.check_bounds(db)?;
        for (id, owner, trunk) in self.branches {
            let trunk = conversations::named(db, owner, &trunk)?;
            let sql = "UPDATE conversations SET branch_of = ?2 WHERE id = ?1";
            db.run(sql, (id, trunk.id))?;
        }
        if self.version < 2 {
            db.run_script(UPGRADE_V1, &[(":after", self.last_id)])?;
        }
        Ok(self.users)
    }

    /// A conversation's length is known only once the next one starts.
    fn check_bounds(&self, db: &Connection) -> Result<()> {
        let Some(key) = &self.conversation else {
            return Ok(());
        };
        let head = conversations::head(db, key)?;
        match conversations::info(db, &head)?.fresh_start {
            index if index > head.length => Err(head.no_such_message(index)),
            _ => Ok(()),
        }
    }

    fn owner(&self) -> Result<Owner> {
        self.owner.ok_or_else(misplaced)
    }
}

fn misplaced() -> Error {
    Error::Transfer("it stands before the user or the conversation that it belongs to".into())
}
