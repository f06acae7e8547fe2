//! One user's work on one project.

use std::path::Path;

use ctxmem_engine::Agent;
use ctxmem_engine::memory::LongTermMemory;
use ctxmem_store::{Conversation, User};

use crate::Error;
use crate::project::{project_of, resolved};

/// One user's work on one project.
#[derive(Clone)]
pub struct Workspace {
    pub(crate) agent: Agent,
    pub(crate) user: User,
    pub(crate) memory: LongTermMemory,
    pub(crate) project: String,
    /// Where the agent works, unless the project was named by the caller.
    pub(crate) folder: Option<String>,
    pub(crate) session: Option<String>,
}

impl Workspace {
    /// `project` is any name. The agent needs memory.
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
            folder: None,
            session: None,
        })
    }

    /// For an agent that works in `folder`, on the [project of](project_of) that folder.
    pub fn in_folder(agent: Agent, user: &str, folder: &Path) -> Result<Self, Error> {
        Ok(Self {
            folder: Some(resolved(folder).display().to_string()),
            ..Self::new(agent, user, &project_of(folder))?
        })
    }

    /// Says which of the client's sessions calls the tools, for calls that do not say.
    #[must_use]
    pub fn with_session(self, session: Option<String>) -> Self {
        Self { session, ..self }
    }

    pub(crate) async fn find(&self, name: &str) -> Result<Option<Conversation>, Error> {
        match self.user.open(name).await {
            Err(ctxmem_store::Error::NoSuchConversation(_)) => Ok(None),
            opened => Ok(Some(opened?)),
        }
    }
}
