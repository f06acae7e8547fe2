//! `ctxmem conv`: stored conversations.

mod branches;
mod erase;
mod read;
mod state;
mod transfer;

use anyhow::Result;
use clap::{Args, Subcommand};

use crate::flags::Database;
use crate::views::Output;

const EXAMPLES: &str = "Examples:
  ctxmem conv import session.jsonl --name billing --user ana
  ctxmem conv search 'idempotency key' --user ana
  ctxmem conv expand billing m12 --user ana
  ctxmem conv checkpoint billing before-refactor --user ana";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Conv {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    database: Database,
}

#[derive(Subcommand)]
enum Command {
    /// List conversations, the latest first
    #[command(alias = "ls")]
    List(read::List),
    /// Print a conversation's messages with their handles
    Show(read::Show),
    /// Search the messages of all conversations, or of one
    Search(read::Search),
    /// Print the original behind a handle: whole, by line range or by search
    Expand(read::Expand),
    /// Store a transcript in any format that `fit` reads, or an archive
    Import(transfer::Import),
    /// Print a conversation as messages or as a whole archive
    Export(transfer::Export),
    /// Give a conversation another name
    Rename(transfer::Rename),
    /// Erase a conversation, its branches, and what was learned only from them
    #[command(alias = "rm")]
    Delete(transfer::Delete),
    /// Erase messages, a passage in them, or a text wherever it stands
    Erase(erase::Erase),
    /// Mark the present point, to go back to it or fork from it
    Checkpoint(branches::Checkpoint),
    /// List a conversation's checkpoints
    Checkpoints(branches::Checkpoints),
    /// Go back to a checkpoint; what came after it is kept under another name
    Back(branches::Back),
    /// Copy a conversation, up to a checkpoint or whole
    Fork(branches::Fork),
    /// Print or replace the working state
    State(state::State),
    /// Write this phase's conclusions into the working state, and start the context afresh
    Settle(Box<state::Settle>),
    /// Put a file aside under a handle, or list what was put aside
    Aside(state::Aside),
    /// Run a sub-task from a brief, and add its checked conclusion
    Delegate(Box<state::Delegate>),
    /// Print the context that the model would be sent now
    Context(Box<state::Context>),
}

impl Conv {
    pub(crate) async fn run(&self) -> Result<()> {
        let (database, output) = (&self.database, self.output);
        match &self.command {
            Command::List(command) => command.run(database, output).await,
            Command::Show(command) => command.run(database, output).await,
            Command::Search(command) => command.run(database, output).await,
            Command::Expand(command) => command.run(database, output).await,
            Command::Import(command) => command.run(database, output).await,
            Command::Export(command) => command.run(database).await,
            Command::Rename(command) => command.run(database, output).await,
            Command::Delete(command) => command.run(database, output).await,
            Command::Erase(command) => command.run(database, output).await,
            Command::Checkpoint(command) => command.run(database, output).await,
            Command::Checkpoints(command) => command.run(database, output).await,
            Command::Back(command) => command.run(database, output).await,
            Command::Fork(command) => command.run(database, output).await,
            Command::State(command) => command.run(database, output).await,
            Command::Settle(command) => command.run(database, output).await,
            Command::Aside(command) => command.run(database, output).await,
            Command::Delegate(command) => command.run(database, output).await,
            Command::Context(command) => command.run(database, output).await,
        }
    }
}
