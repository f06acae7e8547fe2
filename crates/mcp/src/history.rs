//! The tools that search the history, open a handle and put content aside.

use ctxmem_engine::tools::{ExpandArguments, Lookup};
use ctxmem_engine::{Portion, Reference, Search, put_aside};
use ctxmem_store::{ArtifactInfo, Conversation};
use ctxmem_text::one_line;

use crate::Error;
use crate::arguments::{PutAside, SearchHistory, given, items};
use crate::quote::lines_or;
use crate::states::state_name;
use crate::view::View;

/// A message's handle that names no conversation is looked for in so many of the newest.
const MAX_TRIED: usize = 10;
const MAX_LISTED: usize = 50;

impl View<'_> {
    pub(crate) async fn search_history(&self, asked: SearchHistory) -> Result<String, Error> {
        let (within, limit) = (given(&asked.conversation), items(asked.limit));
        let mut search = self.workspace.agent.engine().search().clone();
        if within.is_none() && asked.all_projects != Some(true) {
            search = search.among(self.conversation_names());
        }
        let mut lines = Vec::new();
        for (holder, prefix) in self.artifact_holders().await? {
            if within.is_none_or(|name| name == holder.name()) {
                let room = limit.div_ceil(2) - lines.len();
                let lookup = self.lookup(Some(&holder), &search);
                for passage in lookup.search_artifacts(&asked.query, room).await? {
                    lines.push(passage.to_string().replacen('[', &format!("[{prefix}"), 1));
                }
            }
        }
        // With no conversation of its own, the lookup names one in every handle.
        let lookup = self.lookup(None, &search);
        let found = lookup.search_messages(&asked.query, within, limit).await?;
        lines.extend(found.iter().map(ToString::to_string));
        Ok(lines_or(
            lines.into_iter().take(limit),
            Lookup::NOTHING_FOUND,
        ))
    }

    pub(crate) async fn expand(&self, asked: ExpandArguments) -> Result<String, Error> {
        let own = match ctxmem_engine::tools::proxied_conversation(
            &self.workspace.user,
            &self.workspace.project,
            &asked,
        )
        .await?
        {
            None => self.conversation_for(&asked).await?,
            found => found,
        };
        let lookup = self.lookup(own.as_ref(), self.workspace.agent.engine().search());
        Ok(lookup.expand(&asked, Lookup::MAX_TOKENS).await?)
    }

    /// Where a handle leads that names no conversation.
    async fn conversation_for(
        &self,
        asked: &ExpandArguments,
    ) -> Result<Option<Conversation>, Error> {
        let (user, reference) = (&self.workspace.user, asked.handle.parse::<Reference>()?);
        let handle = reference.messages();
        let Some(handle) = handle.filter(|_| reference.conversation().is_none()) else {
            return self.workspace.find(&self.artifact_holder()).await;
        };
        // Only its letters tell which conversation it is of.
        if !handle.to_string().contains('.') {
            return Ok(None);
        }
        let (whole, all) = (Portion::chosen(None, None)?, self.conversations.iter());
        let long_enough = all.filter(|info| info.messages >= handle.range().end);
        for info in long_enough.take(MAX_TRIED) {
            if let Some(conversation) = self.workspace.find(&info.name).await?
                && !conversation.is_private().await?
                && reference.read(user, &conversation, &whole).await.is_ok()
            {
                return Ok(Some(conversation));
            }
        }
        Ok(None)
    }

    pub(crate) async fn put_aside(&self, asked: PutAside) -> Result<String, Error> {
        let holder = self.open_or_create(&self.artifact_holder()).await?;
        let description = given(&asked.description);
        let info = put_aside(&holder, &asked.name, description, &asked.content).await?;
        Ok(artifact_line("", &info))
    }

    /// A line for each of the newest things that were put aside.
    pub(crate) async fn artifact_lines(&self) -> Result<Vec<String>, Error> {
        let mut lines = Vec::new();
        for (holder, prefix) in self.artifact_holders().await? {
            let artifacts = holder.artifacts().await?;
            lines.extend(
                artifacts
                    .iter()
                    .rev()
                    .map(|info| artifact_line(&prefix, info)),
            );
        }
        lines.truncate(MAX_LISTED);
        Ok(lines)
    }

    /// The conversation that new artifacts go to. If this folder has one of its own, its handles
    /// keep their meaning.
    fn artifact_holder(&self) -> String {
        let workspace = self.workspace;
        let folder = workspace.folder.as_ref();
        let folder = folder.filter(|folder| self.names.contains(folder));
        let own = folder.map(|folder| state_name(folder));
        own.filter(|name| self.project_name(name) == folder)
            .unwrap_or_else(|| state_name(&workspace.project))
    }

    /// Each conversation that may hold artifacts, with what goes before their handles.
    async fn artifact_holders(&self) -> Result<Vec<(Conversation, String)>, Error> {
        let (own, mut holders) = (self.artifact_holder(), Vec::new());
        for name in self.names.iter().map(|name| state_name(name)) {
            match self.workspace.find(&name).await? {
                Some(holder) if name == own => holders.insert(0, (holder, String::new())),
                Some(holder) => holders.push((holder, format!("{name}/"))),
                None => {}
            }
        }
        Ok(holders)
    }

    fn lookup<'a>(&'a self, own: Option<&'a Conversation>, search: &'a Search) -> Lookup<'a> {
        let counter = self.workspace.agent.settings().counter();
        Lookup::new(&self.workspace.user, own, search, counter)
    }
}

fn artifact_line(prefix: &str, info: &ArtifactInfo) -> String {
    let (handle, description) = (Reference::of_artifact(info), one_line(&info.description));
    let (name, lines) = (&info.name, info.lines);
    format!("[{prefix}{handle}] {name}: {description} (lines: {lines})")
}
