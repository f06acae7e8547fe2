//! The budget, and what has to stay within it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgGroup, Args};
use ctxmem_budget::{Budget, Reserve};
use ctxmem_context::strategy::{self, Window};
use ctxmem_context::{Settings, Shares, StandIn, Strategy};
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

    /// Compact once the prompt passes this share of the budget [default: 1, or sooner if cheaper]
    #[arg(long, value_name = "SHARE", help_heading = "Compacting")]
    compact_at: Option<f64>,
    /// Compact the recent turns down to this share of their room [default: 0.45, less in tool work]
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
    pub(crate) fn settings(
        &self,
        model: Option<&str>,
        default_budget: Option<usize>,
    ) -> Result<Settings> {
        let budget = match (self.budget, self.window) {
            (Some(budget), _) => budget.tokens(),
            (None, Some(window)) => {
                Budget::from_window(window.tokens(), self.reserve.unwrap_or_default())?.tokens()
            }
            (None, None) if self.reserve.is_some() => bail!("--reserve is for --window"),
            (None, None) => default_budget.context("give --budget or --window")?,
        };
        let mut settings = Settings::new(budget)
            .with_counter(self.tokenizer_flags.counter(model)?)
            .with_shares(self.shares.unwrap_or_default())
            .with_stand_in(self.stand_in);
        if let Some(now) = self.now {
            settings = settings.with_local_now(now);
        }
        if let Some(share) = self.compact_at {
            settings = settings.with_compact_at(share);
        }
        if let Some(share) = self.compact_to {
            settings = settings.with_compact_to(share);
        }
        if let Some(path) = &self.shelf_life {
            settings = settings.with_shelf_life(
                files::text(path)?
                    .parse()
                    .with_context(|| files::name(path))?,
            );
        }
        Ok(settings)
    }

    pub(crate) fn strategy(&self, name: &str) -> Result<Arc<dyn Strategy>> {
        Ok(self.strategies(&[name.to_owned()])?.remove(0))
    }

    pub(crate) fn strategies(&self, names: &[String]) -> Result<Vec<Arc<dyn Strategy>>> {
        let is_window = |name: &String| name.eq_ignore_ascii_case("window");
        ensure!(
            self.turns.is_none() || names.iter().any(is_window),
            "--turns is for the window strategy"
        );
        let strategy = |name: &String| match self.turns {
            Some(turns) if is_window(name) => Ok(Arc::new(Window::new(turns.get())) as _),
            _ => Ok(strategy::by_name(name)?),
        };
        names.iter().map(strategy).collect()
    }
}

/// The built-in strategies, for the help of `--strategy`.
pub(crate) fn strategy_names() -> String {
    let all = strategy::all();
    let names = Vec::from_iter(all.iter().map(|strategy| strategy.name()));
    format!("One of {}", names.join(", "))
}
