//! `ctxmem export` and `ctxmem import`.

use std::io::{self, BufReader};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::flags::Database;
use crate::views::counted;
use crate::{files, terminal};

const EXAMPLES: &str = "Examples:
  ctxmem export > backup.jsonl
  ctxmem export --user ana | ctxmem import - --db postgres://db.example.com/ctxmem";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("user", |arg| arg.help("Export this user alone [default: everyone]").env(None)))]
pub(crate) struct Export {
    #[command(flatten)]
    database: Database,
}

impl Export {
    pub(crate) async fn run(&self) -> Result<()> {
        let store = self.database.existing().await?;
        let user = self
            .database
            .names_a_user()
            .then(|| self.database.user_name());
        Ok(store.export(user, io::stdout()).await?)
    }
}

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("user", |arg| arg.hide(true).env(None)))]
pub(crate) struct Import {
    /// What `ctxmem export` wrote, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    database: Database,
}

impl Import {
    pub(crate) async fn run(&self) -> Result<()> {
        ensure!(
            !self.database.names_a_user(),
            "an export keeps its users' names: leave --user out"
        );
        let name = files::name(&self.file);
        let source = files::spooled(&self.file)?;
        let store = self.database.create().await?;
        let users = store.import(BufReader::new(source)).await.context(name)?;
        Ok(terminal::print(format_args!(
            "imported {}",
            counted(users.len(), "user", "users")
        ))?)
    }
}
