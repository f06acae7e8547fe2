//! A whole conversation as one JSON document, to keep or to move to another store.

use ctxmem_context::Message;
use ctxmem_message::{Dialect, ReadError, Rendered, limits};
use ctxmem_store::{Conversation, User};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Error;
use crate::agent::aside::every_version;

const VERSION: u32 = 1;
const MARK: &str = "\"ctxmem_conversation\"";

/// A conversation's messages, working state, checkpoints and all that it put aside.
///
/// Its serde form is a file format: fields may be added, but not changed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Archive {
    ctxmem_conversation: u32,
    name: String,
    project: Option<String>,
    #[serde(flatten)]
    phase: Phase,
    checkpoints: Vec<Checkpoint>,
    artifacts: Vec<Artifact>,
    messages: Vec<Message>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Phase {
    state: String,
    fresh_start: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Checkpoint {
    name: String,
    messages: usize,
    #[serde(flatten)]
    phase: Phase,
}

/// One version. They are in order of number and version, so that storing them gives both again.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Artifact {
    name: String,
    description: String,
    content: String,
}

impl Archive {
    /// All of a stored conversation. Passages that were forgotten, but not purged, are in it only
    /// `with_forgotten`.
    pub async fn of(conversation: &Conversation, with_forgotten: bool) -> Result<Self, Error> {
        let checkpoints = conversation.checkpoints().await?;
        let info = conversation.info().await?;
        let messages = if with_forgotten {
            conversation.originals(0..info.messages).await?
        } else {
            conversation.messages(0..info.messages).await?
        };
        let artifacts = every_version(conversation).await?;
        let artifact = |stored: ctxmem_store::Artifact| Artifact {
            name: stored.info.name,
            description: stored.info.description,
            content: stored.content,
        };
        let checkpoint = |stored: ctxmem_store::Checkpoint| Checkpoint {
            name: stored.name,
            messages: stored.messages,
            phase: Phase {
                state: stored.state,
                fresh_start: stored.fresh_start,
            },
        };
        Ok(Self {
            ctxmem_conversation: VERSION,
            name: info.name,
            project: info.project,
            phase: Phase {
                state: info.state,
                fresh_start: info.fresh_start,
            },
            checkpoints: checkpoints.into_iter().map(checkpoint).collect(),
            artifacts: artifacts.into_iter().map(artifact).collect(),
            messages,
        })
    }

    /// The archive in `text`, or `None` if the text is something else, such as a transcript.
    pub fn parse(text: &str) -> Result<Option<Self>, Error> {
        #[derive(Deserialize)]
        struct Marked {
            ctxmem_conversation: u32,
        }
        let damaged = |cause| Error::Input(format!("the conversation archive is damaged: {cause}"));
        let body = text.trim_start().strip_prefix('{').unwrap_or_default();
        let marked = text
            .contains(MARK)
            .then(|| serde_json::from_str::<Marked>(text));
        match marked.filter(|_| !body.is_empty()) {
            Some(Ok(Marked {
                ctxmem_conversation: found,
            })) if found > VERSION => Err(Error::Input(format!(
                "the archive has version {found}, and this ctxmem reads up to {VERSION}: upgrade ctxmem"
            ))),
            Some(Ok(_)) => {
                let too_large = |cause: ReadError| Error::Input(cause.to_string());
                limits::check_values(text).map_err(too_large)?;
                let archive: Self = serde_json::from_str(text).map_err(damaged)?;
                limits::check_messages(&archive.messages).map_err(too_large)?;
                Ok(Some(archive))
            }
            Some(Err(cause)) if body.trim_start().starts_with(MARK) => Err(damaged(cause)),
            _ => Ok(None),
        }
    }

    /// The messages.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// Whether [`to_chat_json`](Self::to_chat_json) holds all that the archive does.
    pub fn is_plain_chat(&self) -> bool {
        let is_chat = |message: &Message| message.dialect() == Dialect::OpenAiChat;
        self.phase.state.is_empty()
            && self.checkpoints.is_empty()
            && self.artifacts.is_empty()
            && self.messages.iter().all(is_chat)
    }

    /// The messages as an OpenAI Chat array, each with its `timestamp` and `pinned`.
    pub fn to_chat_json(&self) -> Value {
        let mut json = Rendered::array(&self.messages, Dialect::OpenAiChat).into_value();
        let entries = json
            .as_array_mut()
            .filter(|entries| entries.len() == self.messages.len());
        let entries = entries
            .into_iter()
            .flatten()
            .filter_map(Value::as_object_mut);
        for (entry, message) in entries.zip(&self.messages) {
            let time = message.local_time().map(|time| time.to_string());
            entry.extend(time.map(|time| ("timestamp".into(), time.into())));
            entry.extend(message.is_pinned().then(|| ("pinned".into(), true.into())));
        }
        json
    }

    /// Stores the conversation under `name`, or under its own: all of it or nothing.
    pub async fn restore(&self, user: &User, name: Option<&str>) -> Result<Conversation, Error> {
        let name = name.unwrap_or(&self.name);
        // What the first write stores is counted and analysed before the write lock is taken.
        let first_stop = self
            .checkpoints
            .first()
            .map_or(usize::MAX, |stop| stop.messages);
        let first = self.messages[..first_stop.min(self.messages.len())].to_vec();
        let (stored, transaction) = (first.len(), user.transaction()?);
        let conversation = transaction.user().import(Some(name), first).await?;
        self.fill(&conversation, stored).await?;
        transaction.commit().await?;
        Ok(conversation)
    }

    async fn fill(&self, conversation: &Conversation, mut done: usize) -> Result<(), Error> {
        conversation.set_project(self.project.as_deref()).await?;
        for Artifact {
            name,
            description,
            content,
        } in &self.artifacts
        {
            conversation
                .put_artifact(name, description, content)
                .await?;
        }
        let stops = self
            .checkpoints
            .iter()
            .map(|stop| (stop.messages, &stop.phase, Some(&stop.name)));
        for (end, phase, checkpoint) in stops.chain([(self.messages.len(), &self.phase, None)]) {
            let misplaced =
                || Error::Input("the archive's checkpoints do not follow its messages".into());
            let messages = self.messages.get(done..end).ok_or_else(misplaced)?;
            done = conversation.append(Some(done), messages).await?;
            conversation.settle(&phase.state, phase.fresh_start).await?;
            if let Some(name) = checkpoint {
                conversation.checkpoint(Some(name)).await?;
            }
        }
        Ok(())
    }
}
