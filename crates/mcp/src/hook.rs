//! The hooks of Claude Code and Codex: saving each session, and briefing the next.

use std::path::{Path, PathBuf};

use ctxmem_message::decode_text;
use ctxmem_store::Conversation;
use serde::Deserialize;
use serde_json::json;

use crate::client_log::{ClientLog, catch_up};
use crate::view::View;
use crate::{Error, Workspace, brief};

/// One event, as Claude Code or Codex writes it to a hook's standard input.
#[derive(Debug, Clone, Deserialize)]
pub struct Hook {
    hook_event_name: String,
    session_id: String,
    transcript_path: Option<PathBuf>,
    cwd: Option<PathBuf>,
    source: Option<String>,
    agent_id: Option<String>,
}

impl Hook {
    /// Reads the event's JSON.
    pub fn parse(json: &[u8]) -> Result<Self, Error> {
        let text = decode_text(json).map_err(|cause| cause.to_string());
        text.and_then(|text| serde_json::from_str(&text).map_err(|cause| cause.to_string()))
            .map_err(|cause| Error::Input(format!("the input is not a hook's event: {cause}")))
    }

    /// The folder that the agent is working in.
    pub fn folder(&self) -> Option<&Path> {
        self.cwd.as_deref()
    }

    /// Whether Codex sent it, which only the name of the session's log tells.
    pub fn is_from_codex(&self) -> bool {
        let file = self.transcript_path.as_deref().and_then(Path::file_name);
        file.is_some_and(|name| name.to_string_lossy().starts_with("rollout-"))
    }

    /// Acts on the event, and gives what is to be printed for the client, if anything. Events that
    /// it has no use for are ignored.
    pub async fn run(&self, workspace: &Workspace) -> Result<Option<String>, Error> {
        // What a sub-agent is asked was written by a model, and is not the user's.
        if self.agent_id.as_ref().is_some_and(|id| !id.is_empty()) {
            return Ok(None);
        }
        // A session in which nothing was said has no log, nor has one that is not to be kept.
        let has_log = self.transcript_path.as_deref().is_some_and(Path::exists);
        match self.hook_event_name.as_str() {
            // Unboxed, the nested futures pass the compiler's depth limit in a caller's crate.
            "SessionStart" => return Box::pin(self.start(workspace)).await,
            "UserPromptSubmit" if self.transcript_path.is_some() => {
                self.log()?.note(workspace).await?;
            }
            "PreCompact" => self.log()?.save(workspace).await?,
            "Stop" if has_log => self.log()?.save(workspace).await?,
            "SessionEnd" => {
                if has_log {
                    self.log()?.save(workspace).await?;
                }
                self.drop_if_empty(workspace).await?;
            }
            _ => {}
        }
        Ok(None)
    }

    async fn start(&self, workspace: &Workspace) -> Result<Option<String>, Error> {
        let text = match self.source.as_deref() {
            Some("compact") => {
                let session = self.saved(workspace).await?;
                let view = View::of(workspace).await?;
                brief::after_compaction(&view, &self.session_id, session.as_ref()).await?
            }
            Some("resume" | "fork") => {
                let session = workspace.find(&self.name()).await?;
                let view = View::of(workspace).await?;
                brief::on_resuming(&view, &self.session_id, session.as_ref()).await?
            }
            _ => {
                let mut view = View::of(workspace).await?;
                if catch_up(&view).await? {
                    view = View::of(workspace).await?;
                }
                brief::for_new_session(&view).await?
            }
        };
        Ok(text.map(|text| {
            let output = json!({"hookEventName": "SessionStart", "additionalContext": text});
            json!({"hookSpecificOutput": output}).to_string()
        }))
    }

    /// The name of the session's conversation. This is a stored format.
    fn name(&self) -> String {
        let client = if self.is_from_codex() {
            "codex"
        } else {
            "claude"
        };
        format!("{client}-{}", self.session_id)
    }

    fn log(&self) -> Result<ClientLog, Error> {
        let path = self.transcript_path.as_deref();
        let path = path.ok_or_else(|| Error::Input("the event has no transcript_path".into()))?;
        Ok(ClientLog::new(self.name(), path))
    }

    /// The session as it is now or, if its log cannot be read, as it was last saved.
    async fn saved(&self, workspace: &Workspace) -> Result<Option<Conversation>, Error> {
        let saving = async { self.log()?.save(workspace).await }.await;
        match workspace.find(&self.name()).await? {
            None => saving.map(|()| None),
            found => Ok(found),
        }
    }

    async fn drop_if_empty(&self, workspace: &Workspace) -> Result<(), Error> {
        if let Some(conversation) = workspace.find(&self.name()).await?
            && conversation.info().await?.messages == 0
        {
            conversation.delete().await?;
        }
        Ok(())
    }
}
