//! Storing the log that a client keeps of a session.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ctxmem_engine::memory::{AGENTS_FILE, Place};
use ctxmem_engine::with_lease;
use ctxmem_message::{MAX_INPUT_BYTES, Message, ReadError, Role, Transcript};
use ctxmem_store::{Conversation, IncomingHistory};
use serde::{Deserialize, Serialize};

use crate::view::View;
use crate::{Error, Workspace};

/// The labels for a session's [`ClientLog`] and its folder. These are a stored format.
const LOG: &str = "hook.log";
pub(crate) const FOLDER: &str = "hook.folder";
/// A new session waits for so many unsaved logs at most. The next one gets the rest.
const MAX_CAUGHT_UP: usize = 5;
/// How Codex opens the files that it sends in the user's name.
const FILE_OPENINGS: [&str; 2] = [AGENTS_FILE, "<skill>"];

/// A file's size and the time of its last change.
type Version = (u64, SystemTime);

/// A session's log, and how far it is stored.
#[derive(Serialize, Deserialize)]
pub(crate) struct ClientLog {
    conversation: String,
    path: PathBuf,
    saved: Option<Version>,
}

impl ClientLog {
    pub(crate) fn new(conversation: String, path: &Path) -> Self {
        Self {
            conversation,
            path: std::path::absolute(path).unwrap_or_else(|_| path.to_owned()),
            saved: None,
        }
    }

    /// Notes where the log is without reading it, in case the session is killed.
    pub(crate) async fn note(&mut self, workspace: &Workspace) -> Result<Conversation, Error> {
        let conversation = workspace.user.open_or_create(&self.conversation).await?;
        let noted = conversation.label(LOG).await?;
        let noted = noted.and_then(|json| serde_json::from_str::<Self>(&json).ok());
        if let Some(noted) = noted.filter(|noted| noted.path == self.path) {
            self.saved = noted.saved;
            return Ok(conversation);
        }
        // A session that is resumed from another folder stays in its project.
        if conversation.info().await?.project.is_none() {
            conversation.set_project(Some(&workspace.project)).await?;
        }
        if let Some(folder) = &workspace.folder {
            conversation.set_label(FOLDER, folder).await?;
        }
        self.write_label(&conversation).await?;
        Ok(conversation)
    }

    /// Stores what is new in the log, and learns from it.
    pub(crate) async fn save(mut self, workspace: &Workspace) -> Result<(), Error> {
        let version = self.version()?;
        let conversation = self.note(workspace).await?;
        if self.saved == Some(version) {
            return Ok(());
        }
        // Of two readings at once, the shorter would count as an edit if it were stored last.
        let store = Box::pin(self.store(workspace, &conversation));
        with_lease(&conversation, std::future::pending(), store).await
    }

    async fn store(
        &mut self,
        workspace: &Workspace,
        conversation: &Conversation,
    ) -> Result<(), Error> {
        let (version, mut messages) = (self.version()?, self.read()?);
        if !messages.is_empty() {
            let project = conversation.info().await?.project;
            let history = IncomingHistory::new(messages.clone()).named(&self.conversation);
            let history = workspace.memory.guarded_log(history);
            let recorded = workspace.user.record(history).await?;
            recorded.hide_in(&mut messages);
            // A log that has nothing in common with the stored one gets a conversation of its own.
            let project = project.as_deref().unwrap_or(&workspace.project);
            if recorded.info.project.is_none() {
                recorded.conversation.set_project(Some(project)).await?;
            }
            let place = Place::default().project(project);
            let place = place.conversation(&recorded.info.name);
            let (first, new) = (recorded.first_new, &messages[recorded.known..]);
            workspace.memory.learn(&place, first, new).await?;
        }
        self.saved = Some(version);
        // After an edit, the name may belong to a new conversation.
        let current = workspace.user.open(&self.conversation).await?;
        self.write_label(&current).await
    }

    async fn write_label(&self, conversation: &Conversation) -> Result<(), Error> {
        let json = serde_json::to_string(self).map_err(|cause| self.unreadable(&cause))?;
        Ok(conversation.set_label(LOG, &json).await?)
    }

    fn version(&self) -> Result<Version, Error> {
        let file = self.path.metadata();
        let version = file.and_then(|file| Ok((file.len(), file.modified()?)));
        version.map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => self.unreadable(&"there is no such file"),
            _ => self.unreadable(&cause),
        })
    }

    fn read(&self) -> Result<Vec<Message>, Error> {
        let (mut bytes, limit) = (Vec::new(), MAX_INPUT_BYTES as u64 + 1);
        let read = File::open(&self.path).and_then(|file| file.take(limit).read_to_end(&mut bytes));
        read.map_err(|cause| self.unreadable(&cause))?;
        match Transcript::parse(&bytes) {
            Err(ReadError::Empty | ReadError::EmptyLog(_)) => Ok(Vec::new()),
            Err(cause) => Err(self.unreadable(&cause)),
            Ok(transcript) => {
                let said = transcript.messages().iter().filter(|said| !is_file(said));
                Ok(said.cloned().collect())
            }
        }
    }

    fn unreadable(&self, cause: &dyn std::fmt::Display) -> Error {
        Error::Input(format!("cannot read {}: {cause}", self.path.display()))
    }
}

/// Whether the client wrote it from a file, so that it must not pass for the user's words.
pub(crate) fn is_file(message: &Message) -> bool {
    let opens = |opening: &&str| message.text().starts_with(opening);
    message.role() == Role::User && FILE_OPENINGS.iter().any(opens)
}

/// Stores what the project's sessions have logged since their last hook: they were killed, or are
/// in the middle of a turn. Returns whether there was any.
pub(crate) async fn catch_up(view: &View<'_>) -> Result<bool, Error> {
    let (workspace, names) = (view.workspace, view.conversation_names());
    let mut unsaved = Vec::new();
    for (name, json) in workspace.user.labelled(LOG).await? {
        // A fork has the label too, and must not bring back a session that was deleted.
        if let Ok(log) = serde_json::from_str::<ClientLog>(&json)
            && log.conversation == name
            && names.contains(&name)
            && let Ok(version) = log.version()
            && log.saved != Some(version)
        {
            unsaved.push((version, log));
        }
    }
    unsaved.sort_by_key(|((_, modified), _)| std::cmp::Reverse(*modified));
    let has_any = !unsaved.is_empty();
    for (version, mut log) in unsaved.into_iter().take(MAX_CAUGHT_UP).rev() {
        let Some(conversation) = workspace.find(&log.conversation).await? else {
            continue;
        };
        let store = Box::pin(log.store(workspace, &conversation));
        let stored = with_lease(&conversation, std::future::pending(), store).await;
        // One session's broken log must not cost another its brief, nor be read at every start.
        if let Err(Error::Input(_)) = stored {
            log.saved = Some(version);
            log.write_label(&conversation).await?;
        }
    }
    Ok(has_any)
}
