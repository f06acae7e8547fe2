//! The budget, and what has to stay within it.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{ArgGroup, Args};
use ctxmem_budget::{Budget, Reserve};
use ctxmem_context::{Shares, StandIn, strategy};
use ctxmem_engine::options::FitOptions;
use ctxmem_message::LocalTime;

use super::TokenizerFlags;
use crate::files;

#[derive(Args)]
#[command(group(ArgGroup::new("size").required(true).args(["budget", "window"])))]
pub(crate) struct BudgetFlags {
    /// The most tokens that the prompt may have, such as 3000 or 32k
    #[arg(short, long, value_name = "TOKENS", help_heading = "Budget")]
    budget: Option<Budget>,
    /// The model's whole window: the budget is this less the reserve
    #[arg(long, value_name = "TOKENS", help_heading = "Budget")]
    window: Option<Budget>,
    /// Room in the window for the reply, as tokens or a share [default: 12%]
    #[arg(long, conflicts_with = "budget", help_heading = "Budget")]
    reserve: Option<Reserve>,

    /// A TOML table of what to keep, summarise, put aside, drop or isolate
    #[arg(long, value_name = "FILE", help_heading = "Keeping")]
    pub shelf_life: Option<PathBuf>,
    /// Today's date [default: the newest message's timestamp]
    #[arg(long, value_name = "TIME", help_heading = "Keeping")]
    pub now: Option<LocalTime>,

    /// Compact once the prompt passes this share of the budget [default: 1]
    #[arg(long, value_name = "SHARE", help_heading = "Compacting")]
    compact_at: Option<f64>,
    /// Compact the recent turns down to this share of their room [default: 0.45]
    #[arg(long, value_name = "SHARE", help_heading = "Compacting")]
    compact_to: Option<f64>,
    /// Shares of the room, such as recall=0.5,facts=0.2,summary=0.1,index=0.02
    #[arg(long, help_heading = "Compacting")]
    shares: Option<Shares>,
    /// What stands in for old tool results: stub, excerpt, summary or batch-summary
    #[arg(
        long,
        value_name = "KIND",
        default_value = "excerpt",
        help_heading = "Compacting"
    )]
    stand_in: StandIn,
    /// How many turns the window strategy keeps [default: 8]
    #[arg(long, value_name = "K", help_heading = "Compacting")]
    turns: Option<std::num::NonZeroUsize>,

    #[command(flatten)]
    pub tokenizer_flags: TokenizerFlags,
}

impl BudgetFlags {
    pub(crate) fn options(&self, strategy: Option<&str>) -> Result<FitOptions> {
        let table = |path: &PathBuf| {
            files::text(path)?
                .parse()
                .with_context(|| files::name(path))
        };
        Ok(FitOptions {
            budget: self.budget,
            window: self.window,
            reserve: self.reserve,
            strategy: strategy.map(String::from),
            turns: self.turns,
            shelf_life: self.shelf_life.as_ref().map(table).transpose()?,
            now: self.now,
            compact_at: self.compact_at,
            compact_to: self.compact_to,
            shares: self.shares,
            stand_in: Some(self.stand_in),
            ..self.tokenizer_flags.options()
        })
    }
}

/// The built-in strategies, for the help of `--strategy`.
pub(crate) fn strategy_names() -> String {
    let all = strategy::all();
    let names = Vec::from_iter(all.iter().map(|strategy| strategy.name()));
    format!("One of {}", names.join(", "))
}
