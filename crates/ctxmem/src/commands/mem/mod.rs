//! `ctxmem mem`: long-term memory.

mod metadata;
mod read;
mod write;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use ctxmem_engine::memory::{LongTermMemory, MemoryId, MemoryOptions};
use ctxmem_llm::Client;
use ctxmem_store::User;

use crate::flags::{Database, MemoryFlags, SearchFlags};
use crate::views::{Output, counted, memories};
use crate::{files, terminal};

const EXAMPLES: &str = "Examples:
  ctxmem mem add 'I am vegetarian' --user ana
  ctxmem mem add 'I eat fish now' --replaces 1 --user ana
  ctxmem mem search 'what do I eat?' --user ana --embedder local
  ctxmem mem learn chat.json --user ana
  ctxmem mem forget 3 --purge --user ana";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Mem {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    database: Database,
    #[command(flatten)]
    memory_flags: MemoryFlags,
    #[command(flatten)]
    search_flags: SearchFlags,
}

#[derive(Subcommand)]
enum Command {
    /// Remember a text as it is given
    Add(write::Add),
    /// Learn from a transcript, a stored conversation or a text, and say why
    Learn(write::Learn),
    /// List memories, the newest first
    #[command(alias = "ls")]
    List(read::List),
    /// Find memories
    Search(read::Search),
    /// Print a memory with its sources and history
    Show {
        /// The memory's number
        id: MemoryId,
    },
    /// Reword a memory
    Edit {
        /// The memory's number
        id: MemoryId,
        /// The new wording
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Put a memory in every context, and keep it under any capacity
    Pin {
        /// The memory's number
        id: MemoryId,
    },
    /// Undo a pin
    Unpin {
        /// The memory's number
        id: MemoryId,
    },
    /// Erase a memory, and hide its words in the stored conversations
    Forget {
        /// The memory's number
        id: MemoryId,
        /// Erase those words from the conversations' log too
        #[arg(long)]
        purge: bool,
    },
    /// Erase from the log all that earlier forgetting has hidden
    Purge,
    /// Count the user's memories
    Stats,
    /// Print all the user's memories as JSON, with their history
    Export,
    /// Store the memories of an export, or a JSON array of texts
    Import {
        /// The file, or - for standard input
        file: PathBuf,
    },
}

impl Mem {
    pub(crate) async fn run(&self) -> Result<()> {
        let output = self.output;
        let stored = async || self.memory(self.database.user().await?).await;
        match &self.command {
            Command::Add(command) => command.run(self).await,
            Command::Learn(command) => command.run(self).await,
            Command::List(command) => command.run(&stored().await?, output).await,
            Command::Search(command) => command.run(self).await,
            Command::Show { id } => {
                output.show(&stored().await?.get(*id).await?, memories::lineage)
            }
            Command::Edit { id, text } => {
                output.show(&stored().await?.edit(*id, text).await?, memories::line)
            }
            Command::Pin { id } => output.show(
                &stored().await?.set_pinned(*id, true).await?,
                memories::line,
            ),
            Command::Unpin { id } => output.show(
                &stored().await?.set_pinned(*id, false).await?,
                memories::line,
            ),
            Command::Forget { id, purge } => {
                let forgotten = stored().await?.forget(*id, *purge).await?;
                output.show(&forgotten, |forgotten| {
                    memories::forgotten(forgotten, *purge, memories::ERASE)
                })
            }
            Command::Purge => {
                let purged = self
                    .database
                    .user()
                    .await?
                    .memories()
                    .purge_hidden()
                    .await?;
                output.show(&purged.into(), |purged| {
                    memories::forgotten(purged, true, memories::ERASE)
                })
            }
            Command::Stats => output.show(&stored().await?.stats().await?, memories::stats),
            Command::Export => Ok(terminal::print(stored().await?.export().await?.trim_end())?),
            Command::Import { file } => self.import(file).await,
        }
    }

    async fn memory(&self, user: User) -> Result<LongTermMemory> {
        let options = self.options(&Client::offline()).await?;
        Ok(LongTermMemory::new(user, options))
    }

    /// For a command that does not search, and so does not load the default model.
    async fn options(&self, client: &Client) -> Result<MemoryOptions> {
        let search = self.search_flags.for_fit(false).await?;
        Ok(self.memory_flags.options(search.without_deadline(), client))
    }

    async fn import(&self, file: &std::path::Path) -> Result<()> {
        let json = files::export(file)?;
        let memory = self.memory(self.database.new_user().await?).await?;
        let imported = memory
            .import(&json)
            .await
            .with_context(|| files::name(file))?;
        self.output.show(&imported, |imported| {
            let others = [
                (imported.known, "already here"),
                (imported.forgotten, "left out as forgotten"),
                (imported.evicted.len(), "evicted to make room"),
            ];
            let others = others.iter().filter(|(count, _)| *count > 0);
            let added = format!("imported {}", counted(imported.added, "memory", "memories"));
            others.fold(added, |line, (count, what)| {
                format!("{line}; {count} {what}")
            })
        })
    }
}
