//! The arguments of memory's calls. They have the names that the HTTP API gives them.

use ctxmem_engine::memory::{
    Filter, LongTermMemory, MemoryId, Metadata, Note, Place, parse_time_zone,
};
use ctxmem_message::{Dialect, Format, Message, Transcript};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{Error, ErrorKind};

pub(crate) fn dialect(format: &str) -> Result<Dialect, Error> {
    match format.to_lowercase().as_str() {
        "openai" => Ok(Dialect::OpenAiChat),
        "responses" => Ok(Dialect::OpenAiResponses),
        name => name.parse().map(Format::dialect).map_err(|_| {
            ErrorKind::Input.because(format_args!(
                "unknown format `{format}`: choose openai, responses or anthropic"
            ))
        }),
    }
}

/// The arguments of any call. Each call reads those that it has.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    pub user: Option<String>,
    messages: Option<Box<RawValue>>,
    pub conversation: Option<String>,
    project: Option<String>,
    pub timezone: Option<String>,
    metadata: Option<Metadata>,
    pub learn: Option<bool>,
    pub query: Option<String>,
    pub budget: Option<serde_json::Value>,
    pub format: Option<String>,
    pub id: Option<MemoryId>,
    pub text: Option<String>,
    kind: Option<String>,
    pub scope: Option<String>,
    pub pinned: Option<bool>,
    importance: Option<f32>,
    expires: Option<String>,
    replaces: Option<Vec<MemoryId>>,
    pub notes: Option<Vec<KeyedNote>>,
    history: Option<bool>,
    pub offset: Option<usize>,
    pub limit: Option<usize>,
    pub purge: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct KeyedNote {
    pub text: String,
    #[serde(default)]
    pub metadata: Metadata,
}

pub(crate) fn required<T>(value: Option<T>, name: &str) -> Result<T, Error> {
    value.ok_or_else(|| ErrorKind::Input.because(format_args!("`{name}` is missing")))
}

impl Arguments {
    /// Messages in any dialect. A bare string is one message of the user's.
    pub(crate) fn messages(&self) -> Result<Vec<Message>, Error> {
        let json = required(self.messages.as_ref(), "messages")?.get();
        if serde_json::from_str::<[(); 0]>(json).is_ok() {
            return Ok(Vec::new());
        }
        let json = if json.starts_with('"') {
            &format!(r#"[{{"role": "user", "content": {json}}}]"#)
        } else {
            json
        };
        Ok(Transcript::parse(json.as_bytes())?.messages().to_vec())
    }

    pub(crate) fn place(&self) -> Result<Place, Error> {
        let mut place = Place::default().metadata(self.metadata.clone().unwrap_or_default());
        if let Some(name) = &self.conversation {
            place = place.conversation(name);
        }
        if let Some(name) = &self.project {
            place = place.project(name);
        }
        if let Some(zone) = &self.timezone {
            place = place.time_zone(parse_time_zone(zone)?);
        }
        Ok(place)
    }

    pub(crate) fn filter(&self, memory: &LongTermMemory) -> Result<Filter, Error> {
        let metadata = self.metadata.clone().unwrap_or_default();
        let mut filter = memory.current().metadata(metadata);
        if let Some(kind) = &self.kind {
            filter = filter.kind(kind.parse()?);
        }
        if let Some(scope) = &self.scope {
            filter = filter.scope(scope.parse()?);
        }
        if let Some(pinned) = self.pinned {
            filter = filter.pinned(pinned);
        }
        if self.history == Some(true) {
            filter = filter.with_history();
        }
        Ok(filter)
    }

    pub(crate) fn note(self, memory: &LongTermMemory) -> Result<Note, Error> {
        let mut note = Note::new(required(self.text, "text")?)
            .pinned(self.pinned == Some(true))
            .metadata(self.metadata.unwrap_or_default());
        if let Some(scope) = self.scope {
            note = note.scope(scope.parse()?);
        }
        if let Some(kind) = self.kind {
            note = note.kind(kind.parse()?);
        }
        if let Some(when) = self.expires {
            note = note.expires_as(&when, memory.now())?;
        }
        if let Some(importance) = self.importance {
            note = note.importance(importance);
        }
        for id in self.replaces.unwrap_or_default() {
            note = note.replaces(id);
        }
        Ok(note)
    }
}
