//! Project chores.

mod charts;
mod child;
mod dist;
mod generate;
mod sweep;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Write the generated conversations in data/generated
    Gen(generate::Options),
    /// Draw run records as SVG charts, and write an HTML report with every failed sample
    Charts(charts::Charts),
    /// Run budgets × strategies × prompts in parallel, and draw the result
    Sweep(sweep::Sweep),
    /// Time counting, fitting and turns beside Python's tiktoken and LangChain, and print the ratios
    Bench {
        /// --history FILE fits your own chat, and --session FILE sends your agent's session through
        /// the proxy; --baseline PATH sets another build beside this one; --quick times only those;
        /// --embeddings also compares local embeddings with onnxruntime, which downloads a model
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        flags: Vec<String>,
    },
    /// Build the command's archive, the wheel and the npm package for this platform, in target/dist
    Dist(dist::Dist),
    /// Check formatting, lints, documentation, generated data and charts, as CI does
    Lint,
    /// Retrain the sentence scorer from data/sentences, and rewrite its weights
    Train,
}

fn main() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent();
    let root = root.context("xtask is not in a workspace")?;
    match Chore::parse() {
        Chore::Gen(options) => generate::run(&options, root),
        Chore::Charts(charts) => charts.run(root),
        Chore::Sweep(sweep) => sweep.run(root),
        Chore::Bench { flags } => bench(root, &flags),
        Chore::Dist(dist) => dist.run(root, &target_folder()?),
        Chore::Lint => {
            generate::check_committed(root)?;
            charts::Charts::lint(root)?;
            cargo(root, "fmt --all --check")?;
            cargo(
                root,
                "clippy --locked --workspace --all-targets --all-features -- -D warnings",
            )?;
            cargo(
                root,
                "clippy --locked -p ctxmem --no-default-features -- -D warnings",
            )?;
            let fuzz = "--manifest-path fuzz/Cargo.toml";
            cargo(root, &format!("fmt {fuzz} --check"))?;
            cargo(
                root,
                &format!("clippy {fuzz} --target-dir target -- -D warnings"),
            )?;
            // The binary's pages would only repeat `--help`.
            cargo(
                root,
                "doc --locked --workspace --lib --all-features --no-deps",
            )
        }
        Chore::Train => cargo(root, "run --release -p ctxmem-extract --example train"),
    }
}

fn bench(root: &Path, flags: &[String]) -> Result<()> {
    let build = "build --release --locked --workspace --features xtask/bench";
    cargo(root, &format!("{build} --lib --bins --example embed_lines"))?;
    let status = Command::new(target_folder()?.join("release/bench"))
        .args(flags)
        .status();
    ensure!(
        status.context("cannot run the benchmarks")?.success(),
        "the benchmarks failed"
    );
    Ok(())
}

fn target_folder() -> Result<PathBuf> {
    let own = std::env::current_exe()?;
    Ok(own.ancestors().nth(2).context("no target folder")?.into())
}

fn cargo(root: &Path, arguments: &str) -> Result<()> {
    let status = child::command(env!("CARGO"))
        .args(arguments.split(' '))
        .current_dir(root)
        .env("RUSTDOCFLAGS", "-D warnings")
        .status()
        .context("cannot run cargo")?;
    ensure!(status.success(), "`cargo {arguments}` failed");
    Ok(())
}
