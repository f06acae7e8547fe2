//! `cargo xtask bench`: ctxmem's times beside those of its peers, in one run on the same text.

mod peer;
mod processes;
mod table;
mod texts;
mod turns;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use ctxmem_context::strategy::Truncate;
use ctxmem_context::{Fitter, Message, Settings, Tokenizer};
use serde_json::json;

use self::peer::Peer;
use self::table::{Table, medians};
use crate::cargo;

const BUDGET: usize = 3_000;
const ROUNDS: usize = 21;

#[derive(clap::Args)]
pub(crate) struct Bench {
    /// A chat with no tool calls to fit [default: a generated one of 110,000 tokens]
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// Also compare local embeddings with onnxruntime, which downloads a model
    #[arg(long)]
    embeddings: bool,
}

impl Bench {
    pub(crate) fn run(&self, root: &Path) -> Result<()> {
        let own = std::env::current_exe()?;
        let target = own.ancestors().nth(2).context("no target folder")?;
        let built = |name| target.join("release").join(name);
        if cfg!(debug_assertions) {
            cargo(root, "build --release --locked --workspace --bins")?;
            return succeed(Command::new(built("xtask")).args(std::env::args_os().skip(1)));
        }
        let python = peer::python(root, target)?;
        let mut peer = Peer::start(root, &python)?;
        let history = texts::history(self.history.as_deref())?;
        let mut table = Table::default();
        counting(root, &mut peer, &mut table)?;
        fitting(&history, &mut peer, &mut table)?;
        turns::measure(&history, &mut table)?;
        processes::short_chat(root, &built("ctxmem"), &mut peer, &mut table)?;
        let growth = processes::growth(root, &built("ctxmem"), &python, &history)?;
        println!(
            "The history has {} messages and {} tokens. The budget is {BUDGET}.\n\n{table}\n{growth}",
            history.len(),
            texts::tokens(&history)
        );
        if self.embeddings {
            cargo(
                root,
                "build --release --locked --workspace --example embed_lines",
            )?;
            let script = root.join("crates/embed/benches/versus_onnxruntime.py");
            succeed(
                Command::new(python)
                    .arg(script)
                    .arg(built("examples/embed_lines")),
            )?;
        }
        Ok(())
    }
}

fn succeed(command: &mut Command) -> Result<()> {
    let name = command.get_program().display().to_string();
    let status = command.status();
    let status = status.with_context(|| format!("cannot run {name}"))?;
    ensure!(status.success(), "{name} failed");
    Ok(())
}

/// What `work` gives, and its seconds.
fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    let outcome = std::hint::black_box(work());
    (outcome, start.elapsed().as_secs_f64())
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
        table.add(&work, ours, "tiktoken", theirs);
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
        table.add(&work, truncate, "LangChain's `trim_messages`", trim);
        let work = format!("`managed` from cold{note}");
        table.add(&work, managed, "tiktoken counts it", count);
    }
    Ok(())
}

fn fit_cold(settings: &Settings, history: &[Message]) -> Result<(Fitter, f64)> {
    // A message may remember its hash, so each round reads them anew.
    let messages = texts::read(&texts::as_json(history))?;
    let (fitter, seconds) = timed(|| {
        let mut fitter = Fitter::new(settings.clone());
        fitter.extend(messages);
        fitter.fit().map(|_| fitter)
    });
    Ok((fitter?, seconds))
}
