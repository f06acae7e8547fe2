//! What tokens cost.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use ctxmem_budget::{Price, Prices};

use crate::files;

#[derive(Args)]
#[command(next_help_heading = "Cost")]
pub(crate) struct PriceFlags {
    /// Whose prices and cache rules to use [default: the model's, else gpt-5's]
    #[arg(long, value_name = "MODEL")]
    price: Option<String>,
    #[command(flatten)]
    table: PriceTable,
}

#[derive(Args)]
pub(crate) struct PriceTable {
    /// A TOML table of prices, in place of the built-in one
    #[arg(long, value_name = "FILE", help_heading = "Cost")]
    prices: Option<PathBuf>,
}

impl PriceTable {
    pub(crate) fn read(&self) -> Result<Prices> {
        Ok(match &self.prices {
            Some(path) => (files::text(path)?.parse()).with_context(|| files::name(path))?,
            None => Prices::built_in()?,
        })
    }
}

impl PriceFlags {
    pub(crate) fn price(&self, model: Option<&str>) -> Result<Price> {
        let prices = self.table.read()?;
        Ok(match &self.price {
            Some(name) => prices.of(name)?,
            None => prices.of_or_default(model)?,
        })
    }
}
