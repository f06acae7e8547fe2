//! `cargo xtask bench`: ctxmem's times beside those of its peers, in one run on the same text.

mod peer;
mod processes;
mod python;
mod texts;
mod timing;
mod turns;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use comfy_table::Table;
use ctxmem_context::strategy::Truncate;
use ctxmem_context::{Message, Settings, Tokenizer};
use serde_json::json;

use self::peer::{Peer, succeed};
use self::texts::BUDGET;
use self::timing::{ROUNDS, medians, ratio, timed};
use self::turns::fit_cold;

#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
struct Options {
    /// A chat with no tool calls to fit [default: a generated one of 110,000 tokens]
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// Also compare local embeddings with onnxruntime, which downloads a model
    #[arg(long)]
    embeddings: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent();
    let root = root.context("xtask is not in a workspace")?;
    let own = std::env::current_exe()?;
    let target = own.ancestors().nth(2).context("no target folder")?;
    let built = |name| target.join("release").join(name);
    let python = peer::python(root, target)?;
    let mut peer = Peer::start(root, &python)?;
    let history = texts::history(options.history.as_deref())?;
    let mut table = timing::ratios();
    counting(root, &mut peer, &mut table)?;
    fitting(&history, &mut peer, &mut table)?;
    python::measure(&target.join("release"), &history, &mut peer, &mut table)?;
    turns::measure(&history, &mut table)?;
    processes::short_chat(root, &built("ctxmem"), &mut peer, &mut table)?;
    let growth = processes::growth(root, &built("ctxmem"), &python, &history)?;
    println!(
        "The history has {} messages and {} tokens. The budget is {BUDGET}.\n\n{table}\n\n{growth}",
        history.len(),
        texts::tokens(&history)
    );
    if options.embeddings {
        let script = root.join("crates/embed/benches/versus_onnxruntime.py");
        succeed(
            Command::new(python)
                .arg(script)
                .arg(built("examples/embed_lines")),
        )?;
    }
    Ok(())
}

fn counting(root: &Path, peer: &mut Peer, table: &mut Table) -> Result<()> {
    for (name, text) in texts::to_count(root)? {
        peer.hold(json!([{"role": "user", "content": text}]))?;
        let [ours, theirs] = medians(ROUNDS, || {
            let (tokens, seconds) = timed(|| Tokenizer::o200k().count(&text));
            let counted = peer.time("count")?;
            ensure!(tokens == counted.result, "the counts of {name} differ");
            Ok([seconds, counted.seconds])
        })?;
        let work = format!("counting {name}, {} kB", text.len() / 1_000);
        table.add_row(ratio(&work, ours, "tiktoken", theirs));
    }
    Ok(())
}

fn fitting(history: &[Message], peer: &mut Peer, table: &mut Table) -> Result<()> {
    peer.hold(texts::as_json(history))?;
    for (second_thread, note) in [(true, ""), (false, ", on one thread")] {
        let managed = Settings::new(BUDGET).with_second_thread(second_thread);
        let truncate = managed.clone().with_strategy(Truncate);
        let [truncate, trim, managed, count] = medians(ROUNDS, || {
            Ok([
                fit_cold(&truncate, history)?.1,
                peer.time("trim")?.seconds,
                fit_cold(&managed, history)?.1,
                peer.time("count")?.seconds,
            ])
        })?;
        let work = format!("`truncate`{note}");
        table.add_row(ratio(&work, truncate, "LangChain's `trim_messages`", trim));
        let work = format!("`managed` from cold{note}");
        table.add_row(ratio(&work, managed, "tiktoken counts it", count));
    }
    Ok(())
}
