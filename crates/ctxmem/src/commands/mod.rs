//! The commands.

mod chat;
mod compare;
mod conv;
mod count;
mod expand;
mod experiment;
mod fit;
mod handoff;
mod mem;
mod stats;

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
    /// Turn a conversation or a transcript into the state that a new conversation needs
    Handoff(Box<handoff::Handoff>),
    /// Show how much is stored
    Stats(stats::Stats),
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
            Self::Chat(command) => command.run(&runtime()?),
            Self::Mem(command) => runtime()?.block_on(command.run()),
            Self::Conv(command) => runtime()?.block_on(command.run()),
            Self::Handoff(command) => runtime()?.block_on(command.run()),
            Self::Stats(command) => runtime()?.block_on(command.run()),
        }
    }
}
