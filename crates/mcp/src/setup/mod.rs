//! Registering ctxmem's hooks and MCP server in a coding agent's user settings, and checking them.

mod client;
mod doctor;
mod edit;
mod hooks;
mod launch;
mod probe;
mod servers;

pub use client::Client;
pub use doctor::{Finding, examine};
pub use edit::Edit;
pub use launch::Launch;

use crate::error::Error;

/// The edits that register `launch` with the client, or with `None` take ctxmem out. There are none
/// if the settings are already so. Nothing is written.
pub fn plan(client: Client, launch: Option<&Launch>) -> Result<Vec<Edit>, Error> {
    let edits = [hooks::edit(client, launch)?, servers::edit(client, launch)?];
    Ok(edits
        .into_iter()
        .filter(|edit| !edit.steps.is_empty())
        .collect())
}
