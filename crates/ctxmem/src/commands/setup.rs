//! `ctxmem setup`.

use std::io::{IsTerminal, Write};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use ctxmem_mcp::setup::{self, Client, Edit, Launch};

use super::fetch::{self, Fetch};
use crate::flags::Database;
use crate::{files, terminal};

const OFFER: &str = "Search goes by keyword. `ctxmem fetch` downloads a model of 223 MB, with which it also finds what was said in other words.";

#[derive(Args)]
#[command(
    after_help = "Examples:\n  ctxmem setup claude\n  ctxmem setup codex --dry-run\n  ctxmem setup claude --undo"
)]
pub(crate) struct Setup {
    /// claude or codex
    #[arg(value_parser = client)]
    client: Client,
    /// Take ctxmem's entries out again
    #[arg(long)]
    undo: bool,
    /// Only show the change
    #[arg(long)]
    dry_run: bool,
    /// Do not ask first on a terminal
    #[arg(short, long, conflicts_with = "dry_run")]
    yes: bool,
    #[command(flatten)]
    database: Database,
}

impl Setup {
    pub(crate) async fn run(&self) -> Result<()> {
        self.register()?;
        if self.undo || self.dry_run || !fetch::is_wanted() {
            return Ok(());
        }
        terminal::report(OFFER);
        // `--yes` agrees to the change that was shown, not to a download.
        if !self.yes && std::io::stdin().is_terminal() && is_agreed("Download it now?")? {
            Fetch {}.run().await?;
        }
        Ok(())
    }

    fn register(&self) -> Result<()> {
        let launch = launch(&self.database)?;
        let plan = || setup::plan(self.client, Some(&launch).filter(|_| !self.undo));
        let edits = plan()?;
        if edits.is_empty() {
            let state = if self.undo {
                "has nothing of ctxmem's"
            } else {
                "is already set up"
            };
            return Ok(terminal::print(format_args!("{} {state}", self.client))?);
        }
        for Edit { path, steps, .. } in &edits {
            let shown = format!("{}:\n  {}", path.display(), steps.join("\n  "));
            terminal::print(terminal::harmless(&shown))?;
        }
        if self.dry_run {
            return Ok(());
        }
        ensure!(self.yes || is_confirmed()?, "nothing was changed");
        // A running client may have written its settings while the question was open.
        for edit in plan()? {
            write(&edit)?;
        }
        Ok(terminal::print(self.next_steps())?)
    }

    fn next_steps(&self) -> String {
        let client = self.client;
        if self.undo {
            return "Done. What ctxmem has stored is still in its database.".into();
        }
        let mut text = format!(
            "Done, for new sessions. `ctxmem doctor` checks it, and `ctxmem setup {client} --undo` takes it out."
        );
        if client == Client::Codex {
            text += "\nCodex runs a hook only once you trust it: start `codex` and type /hooks.";
        }
        if self.database.is_url() {
            text += "\nThe database's URL may hold a password, so it was not written: set CTXMEM_DB where you start the client.";
        }
        text
    }
}

pub(super) fn client(name: &str) -> Result<Client> {
    name.parse().map_err(|_| anyhow!("choose claude or codex"))
}

/// This program, with the database and the user that the flags name.
pub(super) fn launch(database: &Database) -> Result<Launch> {
    let text = |path: std::path::PathBuf| {
        let text = path.to_str().map(String::from);
        text.with_context(|| {
            format!(
                "{} is not UTF-8, so no settings file can name it",
                path.display()
            )
        })
    };
    let db = database
        .named_path()?
        .map(std::path::absolute)
        .transpose()?;
    Ok(Launch {
        program: text(crate::program::path()?)?,
        db: db.map(text).transpose()?,
        user: database
            .names_a_user()
            .then(|| database.user_name().to_owned()),
    })
}

/// A script has nobody to ask.
fn is_confirmed() -> Result<bool> {
    Ok(!std::io::stdin().is_terminal() || is_agreed("Make this change?")?)
}

fn is_agreed(question: &str) -> Result<bool> {
    write!(std::io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn write(Edit { path, text, .. }: &Edit) -> Result<()> {
    let failed = || format!("cannot write {}", path.display());
    let is_empty = text
        .chars()
        .all(|c| c.is_whitespace() || matches!(c, '{' | '}'));
    if is_empty && !path.is_symlink() {
        return std::fs::remove_file(path).with_context(failed);
    }
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).with_context(failed)?;
    }
    files::replace(path, text)
}
