//! The commands.

mod chat;
#[cfg(feature = "mcp")]
mod coding;
mod compare;
mod completions;
mod conv;
mod count;
#[cfg(all(feature = "server", feature = "mcp"))]
mod doctor;
mod embed;
mod expand;
mod experiment;
mod fetch;
mod fit;
mod handoff;
mod mem;
#[cfg(feature = "server")]
mod serve;
#[cfg(feature = "mcp")]
mod setup;
mod stats;
mod transfer;
mod user;
#[cfg(all(feature = "server", feature = "mcp"))]
pub(crate) mod wrap;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Fit a transcript into a budget, and print it in its own shape
    Fit(Box<fit::Fit>),
    /// Show what each strategy loses of a transcript at one budget, and what it costs
    Compare(Box<compare::Compare>),
    /// Measure what each strategy remembers on labelled conversations, with a model or without
    Experiment(Box<experiment::Experiment>),
    /// Show where a transcript's tokens go
    Count(count::Count),
    /// Print the exact original behind a handle in a transcript
    Expand(expand::Expand),
    /// Talk within a budget, and be remembered in later conversations
    Chat(Box<chat::Chat>),
    /// Long-term memory: add, learn, list, search, forget, export, import
    #[command(alias = "memory")]
    Mem(Box<mem::Mem>),
    /// Stored conversations: list, show, search, import, export, checkpoint, fork
    #[command(aliases = ["conversation", "conversations"])]
    Conv(Box<conv::Conv>),
    /// Users: list, export, delete
    #[command(alias = "users")]
    User(user::User),
    /// Turn a conversation or a transcript into the state that a new conversation needs
    Handoff(Box<handoff::Handoff>),
    /// Show how much is stored
    Stats(stats::Stats),
    /// Download the model with which stored conversations and memories are searched by meaning
    Fetch(fetch::Fetch),
    /// Embed now what a user has stored, such as a large import
    Embed(Box<embed::Embed>),
    /// Serve the proxy, the HTTP API and the web page
    #[cfg(feature = "server")]
    Serve(Box<serve::Serve>),
    /// Run Claude Code or Codex through the proxy
    #[cfg(all(feature = "server", feature = "mcp"))]
    Wrap(Box<wrap::Wrap>),
    /// Add hooks and MCP tools to Claude Code or Codex, so that each session knows the project
    #[cfg(feature = "mcp")]
    Setup(setup::Setup),
    /// Check the path from a coding agent to ctxmem and on to its provider, and say how to fix it
    #[cfg(all(feature = "server", feature = "mcp"))]
    Doctor(doctor::Doctor),
    /// Offer memory, history and working state to a coding agent, over MCP
    #[cfg(feature = "mcp")]
    Mcp(Box<coding::Mcp>),
    /// As a hook of Claude Code or Codex: save each session, and brief the next
    #[cfg(feature = "mcp")]
    Hook(Box<coding::Hook>),
    /// Write all that a database holds, or one user's part, as JSON Lines
    Export(transfer::Export),
    /// Store an export, in SQLite or PostgreSQL
    Import(transfer::Import),
    /// Print a script that completes commands and flags in your shell
    Completions(completions::Completions),
}

/// The cargo feature that the command `name` needs, if this build lacks it.
pub(crate) fn missing_feature(name: &std::ffi::OsStr) -> Option<&'static str> {
    match name.to_str()? {
        "serve" | "wrap" | "doctor" if !cfg!(feature = "server") => Some("server"),
        "mcp" | "hook" | "wrap" | "setup" | "doctor" if !cfg!(feature = "mcp") => Some("mcp"),
        _ => None,
    }
}

impl Command {
    pub(crate) fn run(&self) -> Result<()> {
        let runtime = || {
            tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()
        };
        match self {
            Self::Fit(command) => runtime()?.block_on(command.run()),
            Self::Compare(command) => command.run(),
            Self::Experiment(command) => tokio::runtime::Runtime::new()?.block_on(command.run()),
            Self::Count(command) => command.run(),
            Self::Expand(command) => command.run(),
            Self::Chat(command) => with_background(|runtime| command.run(runtime)),
            Self::Mem(command) => until_done(command.run()),
            Self::Conv(command) => until_done(command.run()),
            Self::Fetch(command) => runtime()?.block_on(command.run()),
            Self::Embed(command) => runtime()?.block_on(command.run()),
            Self::User(command) => runtime()?.block_on(command.run()),
            Self::Handoff(command) => runtime()?.block_on(command.run()),
            Self::Stats(command) => runtime()?.block_on(command.run()),
            #[cfg(feature = "server")]
            Self::Serve(command) => until_done(command.run()),
            #[cfg(feature = "mcp")]
            Self::Mcp(command) => until_done(command.run()),
            #[cfg(feature = "mcp")]
            Self::Hook(command) => runtime()?.block_on(command.run()),
            #[cfg(feature = "mcp")]
            Self::Setup(command) => runtime()?.block_on(command.run()),
            #[cfg(all(feature = "server", feature = "mcp"))]
            Self::Doctor(command) => runtime()?.block_on(command.run()),
            #[cfg(all(feature = "server", feature = "mcp"))]
            Self::Wrap(command) => until_done(command.run()),
            Self::Export(command) => runtime()?.block_on(command.run()),
            Self::Import(command) => runtime()?.block_on(command.run()),
            Self::Completions(command) => command.run(),
        }
    }
}

fn until_done(work: impl Future<Output = Result<()>>) -> Result<()> {
    with_background(|runtime| runtime.block_on(work))
}

/// Runs tasks on all cores beside `work`, and then does not wait for a thread that is still blocked.
fn with_background(work: impl FnOnce(&tokio::runtime::Runtime) -> Result<()>) -> Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = work(&runtime);
    runtime.shutdown_background();
    outcome
}
