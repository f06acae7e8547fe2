//! One user's work on one project.

use ctxmem_engine::memory::{LongTermMemory, Place};
use ctxmem_engine::{Agent, Session};
use ctxmem_store::{Conversation, User};
use xxhash_rust::xxh3::xxh3_64;

use crate::Error;

const MAX_LABEL_CHARS: usize = 40;

/// One user's work on one project.
///
/// The project's working state and what was put aside are kept in one conversation, so they outlast
/// the agent's sessions.
#[derive(Clone)]
pub struct Workspace {
    pub(crate) agent: Agent,
    pub(crate) user: User,
    pub(crate) memory: LongTermMemory,
    pub(crate) project: String,
}

impl Workspace {
    /// `project` is any name, such as the path of the project's folder. The agent needs memory.
    pub fn new(agent: Agent, user: &str, project: &str) -> Result<Self, Error> {
        let user = agent.store().user(user)?;
        let memory = agent.memory_of(&user);
        let memory =
            memory.ok_or_else(|| Error::Input("a workspace needs long-term memory".into()))?;
        format!("project:{project}").parse::<ctxmem_store::Scope>()?;
        Ok(Self {
            agent,
            user,
            memory,
            project: project.to_owned(),
        })
    }

    /// The name of the project's conversation. This is a stored format.
    fn name(&self) -> String {
        let folder = self
            .project
            .rsplit(['/', '\\'])
            .find(|part| !part.is_empty());
        let label = folder
            .unwrap_or_default()
            .chars()
            .filter(|&c| c.is_alphanumeric() || c == '-');
        let label: String = label.take(MAX_LABEL_CHARS).collect();
        format!(
            "project-{label}-{:08x}",
            xxh3_64(self.project.as_bytes()) >> 32
        )
    }

    pub(crate) fn place(&self) -> Place {
        Place::default().project(&self.project)
    }

    /// The project's conversation, if anything was ever written to it.
    pub(crate) async fn conversation(&self) -> Result<Option<Conversation>, ctxmem_store::Error> {
        match self.user.open(&self.name()).await {
            Err(ctxmem_store::Error::NoSuchConversation(_)) => Ok(None),
            opened => opened.map(Some),
        }
    }

    pub(crate) async fn session(&self) -> Result<Session, ctxmem_engine::Error> {
        let session = self.agent.open(self.user.name(), &self.name()).await?;
        session
            .conversation()
            .set_project(Some(&self.project))
            .await?;
        Ok(session)
    }
}
