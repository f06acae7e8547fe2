//! `ctxmem mcp` and `ctxmem hook`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use ctxmem_context::Settings;
use ctxmem_engine::{Agent, Engine, Search};
use ctxmem_mcp::Workspace;

use crate::flags::{DEFAULT_BUDGET, Database, SearchFlags};
use crate::{files, terminal};

/// An event holds a tool's whole input and output at most.
const MAX_EVENT_BYTES: usize = 64 << 20;
/// How long a search tool waits for the vectors of what was just stored.
const TOOL_WAIT: Duration = Duration::from_secs(2);

#[derive(Args)]
struct Project {
    /// The project whose state and memories these are [default: the git repository of the agent's
    /// folder, else that folder]
    #[arg(long, value_name = "NAME", env = "CTXMEM_PROJECT")]
    project: Option<String>,
    #[command(flatten)]
    database: Database,
    #[command(flatten)]
    search_flags: SearchFlags,
}

impl Project {
    async fn workspace(&self, folder: Option<&Path>, search: Search) -> Result<Workspace> {
        let engine = Engine::new(ctxmem_llm::Client::offline()).with_search(search);
        let agent = Agent::new(
            engine,
            self.database.create().await?,
            Settings::new(DEFAULT_BUDGET),
        );
        let user = self.database.user_name();
        Ok(match (&self.project, folder) {
            (Some(project), _) => Workspace::new(agent, user, project)?,
            (None, Some(folder)) => Workspace::in_folder(agent, user, folder)?,
            (None, None) => Workspace::in_folder(agent, user, &std::env::current_dir()?)?,
        })
    }
}

/// The folder that Claude Code was started in. Its current folder follows the agent's `cd`.
fn claude_folder() -> Option<PathBuf> {
    let folder = std::env::var_os("CLAUDE_PROJECT_DIR");
    folder.filter(|name| !name.is_empty()).map(PathBuf::from)
}

#[derive(Args)]
#[command(
    after_help = "Examples:\n  claude mcp add ctxmem -- ctxmem mcp\n  codex mcp add ctxmem -- ctxmem mcp --user ana"
)]
pub(crate) struct Mcp {
    #[command(flatten)]
    project: Project,
}

impl Mcp {
    pub(crate) async fn run(&self) -> Result<()> {
        let search = self.project.search_flags.for_memory(false).await?;
        let (folder, search) = (claude_folder(), search.waiting(TOOL_WAIT));
        let workspace = self.project.workspace(folder.as_deref(), search).await?;
        let workspace = workspace.with_session(std::env::var("CLAUDE_CODE_SESSION_ID").ok());
        if std::io::stdin().is_terminal() {
            terminal::report("waiting for an MCP client on standard input: see ctxmem mcp --help");
        }
        Ok(workspace
            .serve_mcp(tokio::io::stdin(), tokio::io::stdout())
            .await?)
    }
}

const HOOK_SETTINGS: &str =
    "`ctxmem setup claude` and `ctxmem setup codex` register this command for the events
SessionStart, UserPromptSubmit, Stop, PreCompact and SessionEnd. To read the next brief:
  echo '{\"hook_event_name\": \"SessionStart\", \"session_id\": \"none\"}' | ctxmem hook";

#[derive(Args)]
#[command(after_help = HOOK_SETTINGS)]
pub(crate) struct Hook {
    #[command(flatten)]
    project: Project,
}

impl Hook {
    pub(crate) async fn run(&self) -> Result<()> {
        ensure!(
            !std::io::stdin().is_terminal(),
            "this command reads a coding agent's event from standard input: see ctxmem hook --help"
        );
        let hook = ctxmem_mcp::Hook::parse(&files::bytes(Path::new("-"), MAX_EVENT_BYTES)?)?;
        // Codex inherits the variable when Claude Code starts it, perhaps in another project.
        let named = claude_folder().filter(|_| !hook.is_from_codex());
        let folder = named.as_deref().or(hook.folder());
        // No hook runs a query, so none loads a model. `ctxmem mcp` embeds what hooks store.
        let workspace = self.project.workspace(folder, Search::keyword()).await?;
        let output = hook.run(&workspace).await?;
        Ok(output.map_or(Ok(()), terminal::print)?)
    }
}
