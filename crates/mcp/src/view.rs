//! Which of a user's conversations and memories belong to the project.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use ctxmem_engine::memory::{Filter, Memory, Scope};
use ctxmem_store::ConversationInfo;

use crate::project::project_of;
use crate::{Error, Workspace};

/// The project's part of the store, at one moment.
pub(crate) struct View<'a> {
    pub workspace: &'a Workspace,
    /// The project's name, then those of its sub-folders and worktrees under which anything is
    /// stored: version 0.1 took every folder for a project.
    pub names: Vec<String>,
    /// Its conversations, the most recently active first.
    pub conversations: Vec<ConversationInfo>,
    /// The project of each of the user's conversations that has one.
    projects: HashMap<String, String>,
}

impl<'a> View<'a> {
    pub(crate) async fn of(workspace: &'a Workspace) -> Result<Self, Error> {
        let own = &workspace.project;
        let mut names = workspace.user.projects().await?;
        names.retain(|name| {
            let folder = Path::new(name);
            name != own && folder.is_absolute() && project_of(folder) == *own
        });
        names.sort();
        names.insert(0, own.clone());

        let (mut conversations, mut projects) = (Vec::new(), HashMap::new());
        for info in workspace.user.conversations(0, usize::MAX).await? {
            let Some(project) = &info.project else {
                continue;
            };
            projects.insert(info.name.clone(), project.clone());
            if names.contains(project) {
                conversations.push(info);
            }
        }
        Ok(Self {
            workspace,
            names,
            conversations,
            projects,
        })
    }

    pub(crate) fn conversation_names(&self) -> HashSet<String> {
        let names = self.conversations.iter().map(|info| info.name.clone());
        names.collect()
    }

    /// The name under which `conversation` is stored, if it is in a project.
    pub(crate) fn project_name(&self, conversation: &str) -> Option<&String> {
        self.projects.get(conversation)
    }

    pub(crate) fn is_in_other_project(&self, conversation: &str) -> bool {
        let project = self.project_name(conversation);
        project.is_some_and(|project| !self.names.contains(project))
    }

    /// A filter for each scope that applies here. What they pass must also be [shown](Self::shows).
    pub(crate) fn filters(&self) -> Vec<Filter> {
        let scopes = self.names.iter().cloned().map(Scope::Project);
        let filter = |scope| self.workspace.memory.current().scope(scope);
        scopes.chain([Scope::User]).map(filter).collect()
    }

    /// Whether the memory may be seen here. One with user scope may not if it was only learned in
    /// other projects, since nobody chose that scope.
    pub(crate) fn shows(&self, memory: &Memory) -> bool {
        match &memory.scope {
            Scope::Project(name) => self.names.contains(name),
            Scope::User => {
                let mut sources = memory.sources.iter();
                memory.given_text().is_some()
                    || memory.pinned
                    || sources.any(|source| !self.is_in_other_project(&source.conversation))
            }
            _ => false,
        }
    }
}
