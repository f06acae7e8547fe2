//! Memories as JSON, for backing up, moving and writing by hand. An exported entry is the store's
//! [`Memory`] record, as in the export of a whole store.

use std::collections::HashSet;

use ctxmem_store::{Kind, Memory, MemoryId, Scope};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::statement::check_text;
use crate::{Error, LongTermMemory, Metadata, Note, Verdict};

const FORMAT: &str = "ctxmem-memories";
const VERSION: u64 = 2;
const MAX_BYTES: usize = 512 << 20;

/// What an import came to.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Imported {
    /// Memories that are new here, superseded ones included.
    pub added: usize,
    /// Those that were here already.
    pub known: usize,
    /// Those left out, since they were forgotten after the export was made.
    pub forgotten: usize,
    /// The memories that were deleted to make room.
    pub evicted: Vec<MemoryId>,
}

#[derive(Serialize)]
struct Export {
    format: &'static str,
    version: u64,
    memories: Vec<Memory>,
}

/// An entry written by hand.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NoteEntry {
    text: String,
    kind: Option<Kind>,
    scope: Option<Scope>,
    #[serde(default)]
    pinned: bool,
    importance: Option<f32>,
    expires: Option<String>,
    #[serde(default)]
    metadata: Metadata,
}

impl LongTermMemory {
    /// All the user's memories as versioned JSON, with their history and what they superseded.
    pub async fn export(&self) -> Result<String, Error> {
        let memories = self.memories.all().await?;
        let export = Export {
            format: FORMAT,
            version: VERSION,
            memories,
        };
        let text = serde_json::to_string_pretty(&export);
        Ok(text.map_err(|error| Error::input(error.to_string()))? + "\n")
    }

    /// Reads an export, or a JSON array of strings or of objects with a `text`. Importing the same
    /// again adds nothing. If any entry cannot be stored, none is.
    ///
    /// Exported memories come back as they were, under new ids. Others are added as notes.
    pub async fn import(&self, json: &str) -> Result<Imported, Error> {
        let (mut records, mut notes, mut ids) = (Vec::new(), Vec::new(), HashSet::new());
        for (index, entry) in entries(json)?.into_iter().enumerate() {
            let at_fault =
                |cause: String| Error::input(format!("entry {} of the import: {cause}", index + 1));
            if entry.get("id").is_some() && entry.get("created").is_some() {
                let record = Memory::deserialize(entry).map_err(|e| at_fault(e.to_string()))?;
                check_text(record.text.trim()).map_err(|e| at_fault(e.to_string()))?;
                if !ids.insert(record.id) {
                    return Err(at_fault(format!("the id {} is used twice", record.id)));
                }
                records.push(record);
            } else {
                let note = self.note(entry).map_err(at_fault)?;
                let statement = note.into_statement(None);
                notes.push(statement.map_err(|e| at_fault(e.to_string()))?);
            }
        }
        let (write, inside) = self.begin().await?;
        let mut imported = inside.restore(records).await?;
        for statement in notes {
            inside.create_scope(&statement.scope).await?;
            let decision = inside.keep(statement).await?;
            match decision.verdict {
                Verdict::Add | Verdict::Supersede => imported.added += 1,
                _ => imported.known += 1,
            }
            imported.evicted.extend(decision.evicted);
        }
        write.commit().await?;
        Ok(imported)
    }

    fn note(&self, entry: Value) -> Result<Note, String> {
        let entry = match entry {
            Value::String(text) => json!({"text": text}),
            Value::Object(_) => entry,
            _ => return Err("it is neither a string nor an object".into()),
        };
        let entry = NoteEntry::deserialize(entry).map_err(|error| error.to_string())?;
        let mut note = Note::new(entry.text)
            .pinned(entry.pinned)
            .scope(entry.scope.unwrap_or(Scope::User))
            .metadata(entry.metadata);
        if let Some(kind) = entry.kind {
            note = note.kind(kind);
        }
        if let Some(importance) = entry.importance {
            note = note.importance(importance);
        }
        let expires = entry.expires.as_deref().unwrap_or("never");
        let note = note.expires_as(expires, self.now());
        note.map_err(|error| error.to_string())
    }

    async fn restore(&self, records: Vec<Memory>) -> Result<Imported, Error> {
        let mut imported = Imported::default();
        if records.is_empty() {
            return Ok(imported);
        }
        let here = self.memories.all().await?;
        // A record is here already if a memory made at the same time has had its text, or if it is
        // current and a current memory has its text.
        let mut known = HashSet::new();
        for memory in &here {
            let made = Some(memory.created.as_millisecond());
            known.extend(memory.wordings().map(|text| (text, &memory.scope, made)));
            if memory.superseded_by.is_none() {
                known.insert((memory.text.as_str(), &memory.scope, None));
            }
        }
        let mut new = Vec::new();
        for record in records {
            let is_known = |made| known.contains(&(record.text.as_str(), &record.scope, made));
            if is_known(Some(record.created.as_millisecond()))
                || record.superseded_by.is_none() && is_known(None)
            {
                imported.known += 1;
            } else if self.forgotten_since(&record.text, record.said).await? {
                imported.forgotten += 1;
            } else {
                self.create_scope(&record.scope).await?;
                new.push(record);
            }
        }
        imported.added = self.memories.import(new).await?.len();
        imported.evicted = self.evict(None).await?;
        Ok(imported)
    }

    /// A memory that belongs to a conversation needs it to exist, if only empty.
    async fn create_scope(&self, scope: &Scope) -> Result<(), Error> {
        if let Scope::Conversation(name) = scope {
            self.user.open_or_create(name).await?;
        }
        Ok(())
    }
}

fn entries(json: &str) -> Result<Vec<Value>, Error> {
    let refuse = |cause: String| Err(Error::input(format!("the import {cause}")));
    if json.len() > MAX_BYTES {
        return refuse(format!(
            "has {} bytes, and the limit is {MAX_BYTES}",
            json.len()
        ));
    }
    let mut document = match serde_json::from_str(json) {
        Ok(Value::Array(entries)) => return Ok(entries),
        Ok(document) => document,
        Err(error) => return refuse(format!("is not valid JSON: {error}")),
    };
    if let Some(version) = document.get("version")
        && !matches!(version.as_u64(), Some(1..=VERSION))
    {
        return refuse(format!(
            "has version {version}, and this program reads up to version {VERSION}"
        ));
    }
    match document.get_mut("memories").map(Value::take) {
        Some(Value::Array(entries)) => Ok(entries),
        _ => refuse("is neither an array nor an export with a list of `memories`".into()),
    }
}
