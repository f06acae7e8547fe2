//! `ctxmem doctor`.

use anyhow::{Result, ensure};
use clap::Args;
use ctxmem_embed::ModelSource;
use ctxmem_mcp::setup::{self, Client, Finding};
use ctxmem_store::Store;
use ctxmem_wrap::Wrap;

use super::fetch;
use super::setup::{client, launch};
use crate::flags::{Database, hub};
use crate::views::{Output, counted};

#[derive(Args)]
#[command(after_help = "Examples:\n  ctxmem doctor\n  ctxmem doctor codex --json")]
pub(crate) struct Doctor {
    /// claude or codex [default: those that are installed]
    #[arg(value_parser = client)]
    client: Option<Client>,
    /// Do not try to reach the provider
    #[arg(long)]
    offline: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    database: Database,
}

impl Doctor {
    pub(crate) async fn run(&self) -> Result<()> {
        let database = self
            .check_database()
            .await
            .map_err(|error| format!("{error:#}"));
        let fix = "name a database that you can write, with --db or CTXMEM_DB";
        let mut findings = vec![Finding::new("database", database, fix)];
        if cfg!(feature = "local-models") {
            let fix = "run `ctxmem fetch`";
            findings.push(Finding::new("search", check_model().await, fix));
        }

        let mut clients = Vec::from_iter(self.client);
        if clients.is_empty() {
            clients.extend(
                Client::ALL
                    .into_iter()
                    .filter(|client| client.find().is_some()),
            );
        }
        if clients.is_empty() {
            let missing = Err("neither `claude` nor `codex` is on the PATH".into());
            findings.push(Finding::new(
                "clients",
                missing,
                "install Claude Code or Codex",
            ));
        }
        for client in clients {
            findings.extend(setup::examine(client, &launch(&self.database)?).await);
            if !self.offline {
                let upstream = self
                    .check_upstream(client)
                    .await
                    .map_err(|error| format!("{error:#}"));
                let fix = "check the network and the client's base URL, or give `ctxmem wrap` an --upstream";
                findings.push(Finding::new(format!("{client} proxy"), upstream, fix));
            }
        }

        self.output.list(&findings, "", line)?;
        let failed = findings
            .iter()
            .filter(|finding| finding.fix.is_some())
            .count();
        ensure!(failed == 0, "{} failed", counted(failed, "check", "checks"));
        Ok(())
    }

    async fn check_upstream(&self, client: Client) -> Result<String> {
        let wrap = Wrap::new(client, Vec::new(), self.database.user_name(), "");
        let upstream = wrap.check(Store::in_memory().await?).await?;
        Ok(format!("`ctxmem wrap {client}` reaches {upstream}"))
    }

    async fn check_database(&self) -> Result<String> {
        let store = self.database.create().await?;
        store.check().await?;
        let stats = store.stats().await?;
        let place = stats
            .path
            .map(|path| path.display().to_string())
            .or(stats.server);
        Ok(format!("{} can be written", place.unwrap_or_default()))
    }
}

/// A model that was never fetched is no fault.
async fn check_model() -> Result<String, String> {
    if fetch::is_wanted() {
        return Ok(
            "by keyword; `ctxmem fetch` downloads the model to search by meaning too".into(),
        );
    }
    match fetch::try_out(&hub(true)).await {
        Ok(()) => Ok(format!(
            "by keyword and by meaning, with {}",
            ModelSource::default()
        )),
        Err(error) => Err(format!("by keyword only: {error}")),
    }
}

fn line(Finding { check, detail, fix }: &Finding) -> String {
    match fix {
        None => format!("ok    {check:<16} {detail}"),
        Some(fix) => format!(
            "FAIL  {check:<16} {detail}\n      {:<16} {fix}",
            "to fix it:"
        ),
    }
}
