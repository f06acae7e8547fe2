//! `ctxmem wrap`.

use std::ffi::OsString;

use anyhow::Result;
use clap::Args;
use ctxmem_budget::Budget;
use ctxmem_engine::options::SearchOptions;
use ctxmem_wrap::{Client, Error};

use crate::flags::{Database, hub};
use crate::terminal;

/// What a shell gives for a command that it cannot find.
const NOT_FOUND_STATUS: i32 = 127;
const EXAMPLES: &str = "Examples:
  ctxmem wrap claude
  ctxmem wrap claude --continue
  ctxmem wrap --budget 80k codex exec \"fix the failing test\"";

#[derive(Args)]
#[command(after_help = EXAMPLES, override_usage = "ctxmem wrap [OPTIONS] <CLIENT> [ARGS]...")]
pub(crate) struct Wrap {
    /// claude or codex
    #[arg(value_parser = super::setup::client)]
    client: Client,
    /// Passed to the client
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
    /// Where requests go [default: where the client's own settings send them]
    #[arg(long, value_name = "URL")]
    upstream: Option<String>,
    /// The most tokens that a prompt may have [default: the client's system prompt and tools, and
    /// about 48k]
    #[arg(long, value_name = "TOKENS")]
    budget: Option<Budget>,
    /// The project that the requests are counted for [default: the current repository]
    #[arg(long, value_name = "NAME", env = "CTXMEM_PROJECT")]
    project: Option<String>,
    /// The port of a `ctxmem serve` to reuse, if it has the same upstream and database
    #[arg(long, default_value_t = 8411, env = "CTXMEM_PORT")]
    port: u16,
    /// local, a model's folder, or none [default: local after `ctxmem fetch`; else none]
    #[arg(long, value_name = "WHERE")]
    embedder: Option<String>,
    #[command(flatten)]
    database: Database,
}

/// The program's arguments, with those of a wrapped client set apart from ours.
pub(crate) fn set_apart(mut all: Vec<OsString>) -> Vec<OsString> {
    let is_command = |argument: &OsString| !argument.as_encoded_bytes().starts_with(b"-");
    if let Some(index) = (1..all.len()).find(|&index| is_command(&all[index]))
        && all[index] == "wrap"
    {
        let rest = all.split_off(index + 1);
        all.extend(ctxmem_wrap::own_flags_first(rest));
    }
    all
}

impl Wrap {
    /// Ends the process with the client's status.
    pub(crate) async fn run(&self) -> Result<()> {
        let project = match &self.project {
            Some(project) => project.clone(),
            None => ctxmem_mcp::project_of(&std::env::current_dir()?),
        };
        let (user, arguments) = (self.database.user_name(), self.arguments.clone());
        let search = SearchOptions {
            embedder: self.embedder.clone(),
            ..SearchOptions::default()
        };
        let wrap = ctxmem_wrap::Wrap::new(self.client, arguments, user, &project)
            .with_upstream(self.upstream.clone())
            .with_budget(self.budget.map(Budget::tokens))
            .with_search(search.for_memory(hub(false)).await?)
            .reusing(self.port);
        let status = match wrap.run(self.database.create().await?).await {
            Ok(outcome) => {
                if let Some(savings) = outcome.savings {
                    terminal::report(format_args!("ctxmem: {savings}"));
                }
                outcome.status
            }
            Err(error @ Error::NotInstalled { .. }) => {
                terminal::report(format_args!("error: {error}"));
                NOT_FOUND_STATUS
            }
            Err(error) => return Err(error.into()),
        };
        std::process::exit(status)
    }
}
