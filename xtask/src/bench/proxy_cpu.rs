//! The CPU time of the whole `ctxmem serve` process for one turn of a coding agent.

use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result};
use comfy_table::Table;
use ctxmem_context::Message;
use serde::Deserialize;

use super::timing::ratio;
use super::{peer, session, texts};

/// Enough turns that compactions are in the mean.
const TURNS: usize = 48;

#[derive(Deserialize)]
struct Measured {
    seconds: Vec<f64>,
    same: usize,
}

/// Adds the row, and gives a sentence on how it was measured.
pub(super) fn measure(
    root: &Path,
    python: &Path,
    (ctxmem, baseline): (&Path, Option<&Path>),
    messages: &[Message],
    table: &mut Table,
) -> Result<String> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("request.json");
    std::fs::write(&file, session::request(root, messages)?.to_string())?;
    let mut run = peer::script(root, python, "proxy_cpu.py");
    run.arg(file)
        .arg(TURNS.to_string())
        .arg(ctxmem)
        .args(baseline);
    let output = run.stderr(Stdio::inherit()).output()?.stdout;
    let measured: Measured = serde_json::from_slice(&output).context("the proxy was not timed")?;

    let work = "the CPU for a coding agent's turn in `ctxmem serve`";
    let (count, tokens) = (messages.len(), texts::tokens(messages));
    let mut note = format!(
        "The agent's session has {count} messages and {tokens} tokens. Its last {TURNS} turns are timed."
    );
    match measured.seconds[..] {
        [ours, theirs] => {
            table.add_row(ratio(work, ours, "the baseline", theirs));
            note += &format!(
                " In {} of them the baseline sent the same bytes on.",
                measured.same
            );
        }
        [ours, ..] => _ = table.add_row([work, &format!("{:.2} ms", ours * 1e3)]),
        [] => {}
    }
    Ok(note)
}
