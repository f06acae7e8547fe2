//! The project's working states: one for each task, so that two sessions at once share none.
//!
//! A session carries on the newest state of its working tree that no running session holds, and
//! starts another if there is none. It holds a state by a lock on a file, which the system lets go
//! however the process ends. A lease in the store would keep a killed session's state from the next.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use ctxmem_context::{StatePart, WorkingState};
use ctxmem_engine::tools::StateUpdate;
use ctxmem_engine::with_lease;
use ctxmem_store::{Conversation, ConversationInfo};
use ctxmem_text::opening;
use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use crate::Error;
use crate::project::working_tree;
use crate::quote::inert;
use crate::view::View;

const MAX_LABEL_CHARS: usize = 40;
/// The ids of the session and of the tool call that last used a state. This is a stored format.
const CALLER: &str = "mcp.caller";
const MAX_OTHERS: usize = 5;
const PART_BYTES: usize = 160;

/// Who calls a tool, as far as the client says.
pub(crate) struct Caller {
    pub session: Option<String>,
    /// Claude Code's id for a session can be stale, but a call's id is in the session's log.
    pub call: Option<String>,
}

/// The states that one MCP server holds.
pub(crate) struct Claims {
    started: Timestamp,
    /// By session. `None` for one that found no state to carry on, and must not get one later.
    held: HashMap<Option<String>, Option<Claim>>,
}

struct Claim {
    conversation: Conversation,
    _lock: File,
}

/// A state that is not empty.
pub(crate) struct State<'a> {
    pub info: &'a ConversationInfo,
    /// Whether it is of this working tree.
    pub is_here: bool,
    pub callers: Vec<String>,
}

impl Claims {
    pub(crate) fn new() -> Self {
        Self {
            started: Timestamp::now(),
            held: HashMap::new(),
        }
    }

    /// The caller's state, or that of `task`, and a line for each of the others.
    pub(crate) async fn get_state(
        &mut self,
        view: &View<'_>,
        caller: &Caller,
        task: Option<&str>,
    ) -> Result<String, Error> {
        let states = view.states().await?;
        let mut own = self.current(view, &states, caller).await?;
        if let Some(task) = task.filter(|&task| own.as_ref().is_none_or(|own| own.name() != task)) {
            let state = states.iter().find(|state| state.info.name == task);
            let state = state.ok_or_else(|| {
                Error::Input(format!(
                    "there is no task {task:?}: leave it out for a list"
                ))
            })?;
            let Some(claim) = view.claim(state.info).await? else {
                let notice = "A running session holds this state, so yours stays as it was.";
                return Ok(format!("{notice}\n\n{}", state.info.state.trim_end()));
            };
            own = Some(self.hold(caller, claim).await?);
        }
        let mut text = String::new();
        if let Some(own) = &own {
            text += own.info().await?.state.trim_end();
        }
        if text.is_empty() {
            text += "The working state is empty.";
        }
        let others = other_tasks(&states, own.as_ref().map(Conversation::name));
        if !others.is_empty() {
            text += "\n\n## Other tasks: to carry one on, give its name as `task`\n";
            text += &others.join("\n");
        }
        Ok(text)
    }

    pub(crate) async fn update_state(
        &mut self,
        view: &View<'_>,
        caller: &Caller,
        asked: StateUpdate,
    ) -> Result<String, Error> {
        let conversation = match self.current(view, &view.states().await?, caller).await? {
            Some(conversation) => conversation,
            None => self.hold(caller, view.claim_empty().await?).await?,
        };
        let (agent, user) = (&view.workspace.agent, view.workspace.user.name());
        let update = async {
            let mut session = agent.open(user, conversation.name()).await?;
            let mut state = session.state().await?;
            asked.apply(&mut state)?;
            let mut text = state.to_string().trim_end().to_owned();
            if session.set_state(&state).await?.is_some() {
                text +=
                    "\n\nThe goal is a new one: remove the entries that were only for the old one.";
            }
            Ok(text)
        };
        // The command and the HTTP API can edit it too.
        with_lease(&conversation, std::future::pending(), update).await
    }

    /// The state that the caller holds, or else the one that it carries on.
    async fn current(
        &mut self,
        view: &View<'_>,
        states: &[State<'_>],
        caller: &Caller,
    ) -> Result<Option<Conversation>, Error> {
        if let Some(held) = self.held.insert(caller.session.clone(), None) {
            return match held {
                Some(claim) if view.holds(&claim.conversation).await? => {
                    self.hold(caller, claim).await.map(Some)
                }
                _ => Ok(None),
            };
        }
        let session = caller.session.as_ref();
        let is_own = |state: &&State| session.is_some_and(|id| state.callers.contains(id));
        // A state that has changed since this server started was a task beside this one.
        let is_left = |state: &&State| state.is_here && state.info.updated <= self.started;
        let candidates = states.iter().filter(is_own);
        for state in Vec::from_iter(candidates.chain(states.iter().filter(is_left))) {
            if let Some(claim) = view.claim(state.info).await? {
                return self.hold(caller, claim).await.map(Some);
            }
        }
        Ok(None)
    }

    async fn hold(&mut self, caller: &Caller, claim: Claim) -> Result<Conversation, Error> {
        let conversation = claim.conversation.clone();
        self.held.insert(caller.session.clone(), Some(claim));
        let ids = Vec::from_iter(caller.session.iter().chain(&caller.call).cloned());
        if !ids.is_empty() {
            conversation.set_label(CALLER, &ids.join(" ")).await?;
        }
        Ok(conversation)
    }
}

impl View<'_> {
    /// The project's states, in the order in which a session here would carry them on.
    pub(crate) async fn states(&self) -> Result<Vec<State<'_>>, Error> {
        let tree = self.tree();
        let is_in_tree = |name: &&String| working_tree(Path::new(name)) == Path::new(&tree);
        let folders = self.names.iter().filter(is_in_tree).chain([&tree]);
        let stems = Vec::from_iter(folders.map(|folder| state_name(folder)));
        let callers = self.workspace.user.labelled(CALLER).await?;
        let mut states = Vec::new();
        for info in &self.conversations {
            if info.name.starts_with("project-") && !info.state.trim().is_empty() {
                let labels = callers.iter().filter(|(name, _)| *name == info.name);
                let ids = labels.flat_map(|(_, ids)| ids.split(' '));
                states.push(State {
                    info,
                    is_here: stems.iter().any(|stem| info.name.starts_with(stem)),
                    callers: ids.map(String::from).collect(),
                });
            }
        }
        // A sub-folder that has a state of its own keeps it.
        let folder = self.workspace.folder.as_ref();
        let own = folder.filter(|&folder| *folder != tree);
        let own = own.map(|folder| state_name(folder));
        states.sort_by_key(|state| Some(&state.info.name) != own.as_ref());
        Ok(states)
    }

    /// A conversation of the project's. One that exists keeps the name that it was stored under.
    pub(crate) async fn open_or_create(&self, name: &str) -> Result<Conversation, Error> {
        let conversation = self.workspace.user.open_or_create(name).await?;
        if self.project_name(name).is_none() {
            let project = self.workspace.project.as_str();
            conversation.set_project(Some(project)).await?;
        }
        Ok(conversation)
    }

    fn tree(&self) -> String {
        match &self.workspace.folder {
            Some(folder) => working_tree(Path::new(folder)).display().to_string(),
            None => self.workspace.project.clone(),
        }
    }

    /// Whether the conversation has been neither deleted nor renamed.
    async fn holds(&self, conversation: &Conversation) -> Result<bool, Error> {
        let found = self.workspace.find(conversation.name()).await?;
        Ok(found.is_some_and(|found| found.id() == conversation.id()))
    }

    /// `None` if another session holds it.
    async fn claim(&self, info: &ConversationInfo) -> Result<Option<Claim>, Error> {
        let path = lock_path(info);
        let locked = File::create(&path).and_then(|file| match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause),
        });
        let Some(_lock) = locked.map_err(|cause| Error::Lock { path, cause })? else {
            return Ok(None);
        };
        let conversation = self.workspace.user.open(&info.name).await?;
        Ok(Some(Claim {
            conversation,
            _lock,
        }))
    }

    async fn claim_empty(&self) -> Result<Claim, Error> {
        let stem = state_name(&self.tree());
        let (mut name, mut number) = (stem.clone(), 1);
        loop {
            let info = self.open_or_create(&name).await?.info().await?;
            // Another session may have written to it and ended before the lock was taken.
            if info.state.trim().is_empty()
                && let Some(claim) = self.claim(&info).await?
                && claim.conversation.info().await?.state.trim().is_empty()
            {
                return Ok(claim);
            }
            number += 1;
            name = format!("{stem}-{number}");
        }
    }
}

impl State<'_> {
    pub(crate) fn is_held(&self) -> bool {
        File::open(lock_path(self.info))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    fn line(&self) -> String {
        let (name, day) = (inert(&self.info.name), self.info.updated.strftime("%F"));
        let mut line = format!("- {name} ({day}");
        if !self.is_here {
            line += ", of another worktree";
        }
        if self.is_held() {
            line += ", held by a running session";
        }
        line += ")";
        let state = WorkingState::parse(&self.info.state);
        for (label, part) in [
            ("goal", StatePart::Goal),
            ("open", StatePart::Todo),
            ("next", StatePart::Next),
        ] {
            let items = state.items(part).join("; ");
            if !items.is_empty() {
                line += &format!(" {label}: \"{}\"", inert(&opening(&items, PART_BYTES)));
            }
        }
        line
    }
}

/// A line for each of the first states but the one named.
pub(crate) fn other_tasks(states: &[State<'_>], own: Option<&str>) -> Vec<String> {
    let is_other = |state: &&State| Some(state.info.name.as_str()) != own;
    let others = states.iter().filter(is_other);
    others.take(MAX_OTHERS).map(State::line).collect()
}

/// The name of the conversation that has the first state of a project or a folder. This is a stored
/// format.
pub(crate) fn state_name(project: &str) -> String {
    let folder = project.rsplit(['/', '\\']).find(|part| !part.is_empty());
    let label = folder.unwrap_or_default().chars();
    let label = label.filter(|&c| c.is_alphanumeric() || c == '-');
    let label: String = label.take(MAX_LABEL_CHARS).collect();
    format!("project-{label}-{:08x}", xxh3_64(project.as_bytes()) >> 32)
}

/// The time of its creation tells a conversation from one of the same name in another database.
fn lock_path(info: &ConversationInfo) -> PathBuf {
    let key = xxh3_64(format!("{} {}", info.name, info.created).as_bytes());
    std::env::temp_dir().join(format!("ctxmem-{key:016x}.lock"))
}
