//! The whole `ctxmem fit` process: its start, and its time and memory on very long histories.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use comfy_table::Table;
use ctxmem_context::Message;

use super::peer::{self, Peer, Timed, succeed};
use super::texts::{self, BUDGET};
use super::timing::{self, ROUNDS, medians, ratio, timed};

const SIZES: [usize; 3] = [100_000, 1_000_000, 10_000_000];

pub(super) fn short_chat(
    root: &Path,
    ctxmem: &Path,
    peer: &mut Peer,
    table: &mut Table,
) -> Result<()> {
    let mut fit = Command::new(ctxmem);
    fit.args([
        "fit",
        "data/samples/trip-zh.json",
        "--budget",
        "1200",
        "--quiet",
        "--offline",
    ]);
    fit.current_dir(root).stdout(Stdio::null());
    let [ours, theirs] = medians(ROUNDS, || {
        let (ran, seconds) = timed(|| succeed(&mut fit));
        ran.and(Ok([seconds, peer.time("load")?.seconds]))
    })?;
    let rival = "tiktoken loads its vocabulary";
    table.add_row(ratio(
        "the `ctxmem fit` process, on a short chat",
        ours,
        rival,
        theirs,
    ));
    Ok(())
}

/// A table of time and peak memory, on the history repeated.
pub(super) fn growth(
    root: &Path,
    ctxmem: &Path,
    python: &Path,
    history: &[Message],
) -> Result<Table> {
    let mut table = timing::table(&[
        "Tokens",
        "Input",
        "Time",
        "For a million tokens",
        "Peak memory",
        "Times the input",
    ]);
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("history.json");
    for size in SIZES {
        let messages = repeated(history, size.div_ceil(texts::tokens(history)));
        std::fs::write(&file, texts::as_json(&messages).to_string())?;
        let mut run = peer::script(root, python, "peak_memory.py");
        run.arg(ctxmem)
            .arg("fit")
            .arg(&file)
            .stderr(Stdio::inherit());
        run.args(["--budget", &BUDGET.to_string(), "--quiet", "--offline"]);
        let [seconds, peak] = medians(3, || {
            let ran: Timed =
                serde_json::from_slice(&run.output()?.stdout).context("`fit` failed")?;
            Ok([ran.seconds, ran.result as f64 / 1e6])
        })?;
        let millions = texts::tokens(&messages) as f64 / 1e6;
        let input = std::fs::metadata(&file)?.len() as f64 / 1e6;
        table.add_row([
            format!("{millions:.2}M"),
            format!("{input:.1} MB"),
            format!("{seconds:.2} s"),
            format!("{:.2} s", seconds / millions),
            format!("{peak:.0} MB"),
            format!("{:.1}", peak / input),
        ]);
    }
    Ok(table)
}

/// Each message is numbered, so that no two are the same.
fn repeated(history: &[Message], times: usize) -> Vec<Message> {
    let opening = ctxmem_message::order::opening(history);
    let talk = std::iter::repeat_n(&history[opening..], times).flatten();
    let numbered = |(number, m): (usize, &Message)| m.with_text(format!("{} ({number})", m.text()));
    let instructions = history[..opening].iter().cloned();
    instructions.chain(talk.enumerate().map(numbered)).collect()
}
