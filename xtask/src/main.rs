//! Project chores.

mod charts;
mod generate;
mod report;
mod sweep;

use std::path::Path;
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
    /// Check formatting, lints, documentation, generated data and charts, as CI does
    Lint,
    /// Retrain the rule classifier from data/rules, and rewrite its weights
    Train,
}

fn main() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent();
    let root = root.context("xtask is not in a workspace")?;
    match Chore::parse() {
        Chore::Gen(options) => generate::run(&options, root),
        Chore::Charts(charts) => charts.run(root),
        Chore::Sweep(sweep) => sweep.run(root),
        Chore::Lint => {
            generate::check_committed(root)?;
            charts::Charts::lint(root)?;
            cargo("fmt --all --check")?;
            cargo("clippy --locked --workspace --all-targets --all-features -- -D warnings")?;
            // The binary's pages would only repeat `--help`.
            cargo("doc --locked --workspace --lib --all-features --no-deps")
        }
        Chore::Train => cargo("test -p ctxmem-context --lib retrain_rule_weights -- --ignored"),
    }
}

fn cargo(arguments: &str) -> Result<()> {
    let status = Command::new(env!("CARGO"))
        .args(arguments.split(' '))
        .env("RUSTDOCFLAGS", "-D warnings")
        .status()
        .context("cannot run cargo")?;
    ensure!(status.success(), "`cargo {arguments}` failed");
    Ok(())
}
