//! Reading back what a handle names: messages, or content that was put aside.

mod portion;
mod reference;

use ctxmem_context::{Handle, Message};
use ctxmem_store::{ArtifactInfo, Conversation, User};
use serde::Serialize;

pub use self::portion::Portion;
pub(crate) use self::portion::matching_lines;
pub use self::reference::Reference;
use self::reference::Target;
use crate::Error;

/// The original behind a [`Reference`].
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Reading {
    /// The text: exactly the original if it was read whole, and numbered lines otherwise.
    pub text: String,
    /// That a newer version exists, or that no line matched.
    pub notice: Option<String>,
    /// The whole messages, if the reference names any.
    #[serde(skip)]
    pub messages: Vec<Message>,
    /// What was put aside, if the reference names that.
    pub artifact: Option<ArtifactInfo>,
}

impl Reference {
    /// The reference with the version or the check letters of what it was read as.
    pub(crate) fn pinned_to(self, reading: &Reading) -> Self {
        let (first, last) = (reading.messages.first(), reading.messages.last());
        let target = match (self.target, &reading.artifact, first.zip(last)) {
            (_, Some(info), _) => Self::of_artifact(info).target,
            (Target::Messages(handle), _, Some((first, last))) => {
                Target::Messages(Handle::of(handle.range(), first, last))
            }
            (target, ..) => target,
        };
        Self { target, ..self }
    }

    /// Reads from the user's conversation that the reference names, or else from `current`.
    pub async fn read(
        &self,
        user: &User,
        current: &Conversation,
        portion: &Portion,
    ) -> Result<Reading, Error> {
        let conversation = match &self.conversation {
            Some(name) => &user.open(name).await?,
            None => current,
        };
        let (whole, messages, artifact) = match self.target {
            Target::Messages(handle) => {
                let mut messages = conversation.messages(handle.range()).await?;
                if handle.check(&messages).is_err() {
                    let is_named = move |messages: &[Message]| handle.check(messages).is_ok();
                    let earlier = conversation.earlier_forms(handle.range(), is_named).await?;
                    messages = earlier.unwrap_or(messages);
                }
                if messages.is_empty() {
                    let len = conversation.info().await?.messages;
                    let number = handle.range().start + 1;
                    return Err(Error::NoSuchMessage { number, len });
                }
                handle.check(&messages)?;
                (handle.to_text(&messages), messages, None)
            }
            Target::Artifact { number, version } => {
                let artifact = conversation.artifact(number, version).await?;
                (artifact.content, Vec::new(), Some(artifact.info))
            }
        };
        let text = portion.of(whole)?;
        let is_old = |info: &&ArtifactInfo| info.version < info.latest_version;
        let outdated = artifact.as_ref().filter(is_old).map(|info| {
            let (old, number, latest) = (Self::of_artifact(info), info.number, info.latest_version);
            format!(
                "{old} is an older version of {}; the latest is a{number}.v{latest}",
                info.name
            )
        });
        Ok(Reading {
            notice: outdated.or(portion.notice(&text)),
            text,
            messages,
            artifact,
        })
    }
}
