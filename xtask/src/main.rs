//! Project chores.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Check formatting, lints and documentation, as CI does
    Lint,
    /// Retrain the rule classifier from data/rules, and rewrite its weights
    Train,
}

fn main() -> Result<()> {
    match Chore::parse() {
        Chore::Lint => {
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
