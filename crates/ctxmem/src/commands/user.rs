//! `ctxmem user`: everyone who has stored anything.

use std::io;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use ctxmem_store::UserStats;
use serde::Serialize;

use crate::flags::Database;
use crate::views::{Output, conversations, counted};

const EXAMPLES: &str = "Examples:
  ctxmem user list
  ctxmem user export ana > ana.jsonl
  ctxmem user delete ana";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("user", |arg| arg.hide(true).env(None)))]
pub(crate) struct User {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    database: Database,
}

#[derive(Subcommand)]
enum Command {
    /// List the users, with how much each has stored
    #[command(alias = "ls")]
    List,
    /// Write all that a user has stored as JSON Lines, for `ctxmem import`
    Export {
        /// The user
        name: String,
    },
    /// Erase a user, with all their conversations and memories
    #[command(alias = "rm")]
    Delete {
        /// The user
        name: String,
    },
}

#[derive(Serialize)]
struct Listed {
    name: String,
    stored: UserStats,
}

impl User {
    pub(crate) async fn run(&self) -> Result<()> {
        ensure!(
            !self.database.names_a_user(),
            "leave --user out: the name goes after `user export` or `user delete`"
        );
        match &self.command {
            Command::List => self.list().await,
            Command::Export { name } => {
                let store = self.database.existing().await?;
                Ok(store.export(Some(name), io::stdout()).await?)
            }
            Command::Delete { name } => {
                let deleted = self.database.existing().await?.user(name)?.delete().await?;
                let parts = counted(deleted.conversations.len(), "conversation", "conversations");
                conversations::show_deleted(self.output, name, &parts, &deleted)
            }
        }
    }

    async fn list(&self) -> Result<()> {
        let (store, mut all) = (self.database.open().await?, Vec::new());
        for name in store.users().await? {
            let stored = store.user(&name)?.stats().await?;
            all.push(Listed { name, stored });
        }
        self.output.list(&all, "there are no users", line)
    }
}

fn line(Listed { name, stored }: &Listed) -> String {
    format!(
        "{name:<20}  {:>19}  {:>16}  {:>14}",
        counted(stored.conversations, "conversation", "conversations"),
        counted(stored.messages, "message", "messages"),
        counted(stored.memories, "memory", "memories"),
    )
}
