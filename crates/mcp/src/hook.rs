//! Claude Code's hooks: saving a session before a compaction, and giving its facts back after.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use ctxmem_message::{MAX_INPUT_BYTES, ReadError, Transcript, decode_text};
use ctxmem_store::{Conversation, IncomingHistory};
use serde::Deserialize;
use serde_json::json;

use crate::briefing::briefing;
use crate::{Error, Workspace};

/// One event, as Claude Code writes it to a hook's standard input.
#[derive(Debug, Clone, Deserialize)]
pub struct Hook {
    hook_event_name: String,
    session_id: String,
    transcript_path: Option<PathBuf>,
    cwd: Option<PathBuf>,
    source: Option<String>,
}

impl Hook {
    /// Reads the event's JSON.
    pub fn parse(json: &[u8]) -> Result<Self, Error> {
        let text = decode_text(json).map_err(|cause| cause.to_string());
        text.and_then(|text| serde_json::from_str(&text).map_err(|cause| cause.to_string()))
            .map_err(|cause| {
                Error::Input(format!(
                    "the input is not a Claude Code hook's event: {cause}"
                ))
            })
    }

    /// The folder that Claude Code is working in.
    pub fn folder(&self) -> Option<&Path> {
        self.cwd.as_deref()
    }

    /// Acts on the event, and gives what is to be printed for Claude Code, if anything. Events that
    /// it has no use for are ignored.
    pub async fn run(&self, workspace: &Workspace) -> Result<Option<String>, Error> {
        match self.hook_event_name.as_str() {
            "PreCompact" => self.save(workspace).await.map(|_| None),
            // A session in which nothing was said has no transcript.
            "Stop" | "SessionEnd" if self.transcript_path.as_deref().is_some_and(Path::exists) => {
                self.save(workspace).await.map(|_| None)
            }
            "SessionStart" => {
                let mut compacted = None;
                if self.source.as_deref() == Some("compact") {
                    compacted = self.saved(workspace).await?;
                }
                Ok(briefing(workspace, compacted.as_ref()).await?.map(|text| {
                    let output =
                        json!({"hookEventName": "SessionStart", "additionalContext": text});
                    json!({"hookSpecificOutput": output}).to_string()
                }))
            }
            _ => Ok(None),
        }
    }

    fn name(&self) -> String {
        format!("claude-{}", self.session_id)
    }

    /// Stores what is new in the transcript, and learns from it.
    async fn save(&self, workspace: &Workspace) -> Result<Option<Conversation>, Error> {
        let Some(transcript) = self.transcript()? else {
            return Ok(None);
        };
        let mut messages = transcript.messages().to_vec();
        let resent = IncomingHistory::new(messages.clone()).named(self.name());
        let recorded = workspace
            .user
            .record(workspace.memory.guarded(resent))
            .await?;
        recorded.hide_in(&mut messages);
        recorded
            .conversation
            .set_project(Some(&workspace.project))
            .await?;
        let place = workspace.place().conversation(&recorded.info.name);
        workspace
            .memory
            .learn(&place, recorded.first_new, &messages[recorded.known..])
            .await?;
        Ok(Some(recorded.conversation))
    }

    fn transcript(&self) -> Result<Option<Transcript>, Error> {
        let path = self.transcript_path.as_deref();
        let path = path.ok_or_else(|| Error::Input("the event has no transcript_path".into()))?;
        let unreadable = |cause: &dyn std::fmt::Display| {
            Error::Input(format!("cannot read {}: {cause}", path.display()))
        };
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| {
            file.take(MAX_INPUT_BYTES as u64 + 1)
                .read_to_end(&mut bytes)
        });
        read.map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => unreadable(&"there is no such file"),
            _ => unreadable(&cause),
        })?;
        match Transcript::parse(&bytes) {
            Err(ReadError::Empty | ReadError::EmptyLog(_)) => Ok(None),
            Err(cause) => Err(unreadable(&cause)),
            Ok(transcript) => Ok(Some(transcript).filter(|read| !read.messages().is_empty())),
        }
    }

    /// The session as it is now or, if its file cannot be read, as it was last saved.
    async fn saved(&self, workspace: &Workspace) -> Result<Option<Conversation>, Error> {
        match self.save(workspace).await {
            Ok(None) => Ok(workspace.user.open(&self.name()).await.ok()),
            Err(cause) => workspace
                .user
                .open(&self.name())
                .await
                .map(Some)
                .or(Err(cause)),
            saved => saved,
        }
    }
}
