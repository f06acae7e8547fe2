//! The whole `ctxmem fit` process: its start, and its time and memory on very long histories.

use std::fmt::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use ctxmem_context::Message;

use super::peer::{self, Peer, Timed};
use super::table::{Table, medians};
use super::{BUDGET, ROUNDS, succeed, texts, timed};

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
    table.add(
        "the `ctxmem fit` process, on a short chat",
        ours,
        rival,
        theirs,
    );
    Ok(())
}

/// A table of time and peak memory, on the history repeated.
pub(super) fn growth(
    root: &Path,
    ctxmem: &Path,
    python: &Path,
    history: &[Message],
) -> Result<String> {
    let mut table = String::from(
        "| Tokens | Input | Time | For a million tokens | Peak memory | Times the input |\n\
         |--:|--:|--:|--:|--:|--:|\n",
    );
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
        let (pace, ratio) = (seconds / millions, peak / input);
        writeln!(
            table,
            "| {millions:.2}M | {input:.1} MB | {seconds:.2} s | {pace:.2} s | {peak:.0} MB | {ratio:.1} |"
        )?;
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
