//! Checking a client's set-up, and saying how to repair it.

use serde::Serialize;

use super::client::Client;
use super::launch::Launch;
use super::{hooks, probe, servers};
use crate::error::Error;

/// The result of one check.
#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    /// What was checked.
    pub check: String,
    /// What was found.
    pub detail: String,
    /// How to repair it, if the check failed.
    pub fix: Option<String>,
}

impl Finding {
    /// A check that passed with the `Ok` text, or failed with the `Err` text and needs this `fix`.
    pub fn new(
        check: impl Into<String>,
        outcome: Result<String, String>,
        fix: impl Into<String>,
    ) -> Self {
        Self {
            check: check.into(),
            fix: outcome.is_err().then(|| fix.into()),
            detail: outcome.unwrap_or_else(|cause| cause),
        }
    }
}

/// Checks that the client is installed, and starts its hook and its MCP server once each.
pub async fn examine(client: Client, launch: &Launch) -> Vec<Finding> {
    let results = [
        ("hooks", check_hooks(client, launch).await),
        ("MCP", check_server(client, launch).await),
    ];
    let finding = |(part, result): (&str, Result<Outcome, Error>)| {
        let unreadable = |error: Error| {
            (
                Err(error.to_string()),
                format!("correct that file, then {}", set_up(client)),
            )
        };
        let (outcome, fix) = result.unwrap_or_else(unreadable);
        Finding::new(format!("{client} {part}"), outcome, fix)
    };
    let program = client.find().map(|path| path.display().to_string());
    let program = program.ok_or_else(|| format!("`{client}` is not on the PATH"));
    let mut findings = vec![Finding::new(
        client.to_string(),
        program,
        format!("run `npm install -g {}`", client.package()),
    )];
    findings.extend(results.map(finding));
    findings
}

/// What was found, and the fix if that is an error.
type Outcome = (Result<String, String>, String);

fn set_up(client: Client) -> String {
    format!("run `ctxmem setup {client}`")
}

async fn check_hooks(client: Client, launch: &Launch) -> Result<Outcome, Error> {
    let file = client.hooks_file()?;
    let place = file.display().to_string();
    let Some(words) = hooks::registered(client)? else {
        return Ok((Err(format!("none in {place}")), set_up(client)));
    };
    if let Some(step) = hooks::edit(client, Some(launch))?.steps.first() {
        return Ok((
            Err(format!("out of date: setup would {step}")),
            set_up(client),
        ));
    }
    if hooks::are_disabled(client)? {
        return Ok((
            Err("all hooks are turned off".into()),
            format!("remove `disableAllHooks` from {place}"),
        ));
    }
    if client == Client::Codex && !servers::codex_trusts(file, &hooks::positions(client)?)? {
        return Ok((
            Err("Codex skips them until you trust them".into()),
            "start `codex`, type /hooks, and trust ctxmem's".into(),
        ));
    }
    let outcome = probe::hook(&words)
        .await
        .map(|()| format!("in {place}, and the command runs"));
    Ok((outcome, format!("correct the command's flags in {place}")))
}

async fn check_server(client: Client, launch: &Launch) -> Result<Outcome, Error> {
    let place = client.servers_file()?.display().to_string();
    let Some(words) = servers::registered(client)? else {
        return Ok((Err(format!("not in {place}")), set_up(client)));
    };
    if let Some(step) = servers::edit(client, Some(launch))?.steps.first() {
        return Ok((
            Err(format!("out of date: setup would {step}")),
            set_up(client),
        ));
    }
    let outcome = probe::server(&words)
        .await
        .map(|tools| format!("in {place}, and it lists {tools} tools"));
    Ok((outcome, format!("correct the server's flags in {place}")))
}
