//! `ctxmem mcp` and `ctxmem hook`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use ctxmem_context::Settings;
use ctxmem_engine::{Agent, Engine};
use ctxmem_mcp::Workspace;

use crate::flags::{DEFAULT_BUDGET, Database, SearchFlags};
use crate::{files, terminal};

/// An event holds a tool's whole input and output at most.
const MAX_EVENT_BYTES: usize = 64 << 20;

#[derive(Args)]
struct Project {
    /// The project whose state and memories these are [default: the folder in CLAUDE_PROJECT_DIR,
    /// else the current one]
    #[arg(long, value_name = "NAME", env = "CTXMEM_PROJECT")]
    project: Option<String>,
    #[command(flatten)]
    database: Database,
    #[command(flatten)]
    search_flags: SearchFlags,
}

impl Project {
    async fn workspace(&self, current: Option<&Path>) -> Result<Workspace> {
        let named = std::env::var_os("CLAUDE_PROJECT_DIR").filter(|folder| !folder.is_empty());
        let folder = named.map(PathBuf::from).or(current.map(Path::to_owned));
        let folder = folder.map_or_else(std::env::current_dir, Ok)?;
        let folder = folder
            .canonicalize()
            .unwrap_or(folder)
            .display()
            .to_string();
        let engine = Engine::new(ctxmem_llm::Client::offline())
            .with_search(self.search_flags.search("", false).await?);
        let agent = Agent::new(
            engine,
            self.database.create().await?,
            Settings::new(DEFAULT_BUDGET),
        );
        Ok(Workspace::new(
            agent,
            self.database.user_name(),
            self.project.as_ref().unwrap_or(&folder),
        )?)
    }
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
        let workspace = self.project.workspace(None).await?;
        if std::io::stdin().is_terminal() {
            terminal::report("waiting for an MCP client on standard input: see ctxmem mcp --help");
        }
        Ok(workspace
            .serve_mcp(tokio::io::stdin(), tokio::io::stdout())
            .await?)
    }
}

const HOOK_SETTINGS: &str = r#"In .claude/settings.json:
  {"hooks": {
    "PreCompact": [{"hooks": [{"type": "command", "command": "ctxmem hook"}]}],
    "SessionStart": [{"matcher": "compact", "hooks": [{"type": "command", "command": "ctxmem hook"}]}]
  }}"#;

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
            "this command reads Claude Code's event from standard input: see ctxmem hook --help"
        );
        let hook = ctxmem_mcp::Hook::parse(&files::bytes(Path::new("-"), MAX_EVENT_BYTES)?)?;
        let output = hook
            .run(&self.project.workspace(hook.folder()).await?)
            .await?;
        Ok(output.map_or(Ok(()), terminal::print)?)
    }
}
