//! The commands.

mod compare;
mod count;
mod expand;
mod fit;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Fit a transcript into a budget, and print it in its own shape
    Fit(Box<fit::Fit>),
    /// Show which facts each strategy keeps and loses at one budget
    Compare(Box<compare::Compare>),
    /// Show where a transcript's tokens go
    Count(count::Count),
    /// Print the exact original behind a handle
    Expand(expand::Expand),
}

impl Command {
    pub(crate) fn run(&self) -> Result<()> {
        match self {
            Self::Fit(command) => command.run(),
            Self::Compare(command) => command.run(),
            Self::Count(command) => command.run(),
            Self::Expand(command) => command.run(),
        }
    }
}
