//! Which tokenizer counts.

use anyhow::Result;
use clap::Args;
use ctxmem_budget::Counter;
use ctxmem_engine::options::FitOptions;

#[derive(Args)]
#[command(next_help_heading = "Counting")]
pub(crate) struct TokenizerFlags {
    /// The model that the context is for [default: the transcript's own]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// o200k_base, cl100k_base, estimate, or the path of a tokenizer.json [default: the model's,
    /// else o200k_base]
    #[arg(long, value_name = "NAME")]
    tokenizer: Option<String>,
}

impl TokenizerFlags {
    pub(crate) fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    #[cfg(feature = "server")]
    pub(crate) fn names_a_tokenizer(&self) -> bool {
        self.tokenizer.is_some()
    }

    pub(super) fn options(&self) -> FitOptions {
        FitOptions {
            model: self.model.clone(),
            tokenizer: self.tokenizer.clone(),
            ..FitOptions::default()
        }
    }

    /// The counter that the flags name, or else that of the `model` in use.
    pub(crate) fn counter(&self, model: Option<&str>) -> Result<Counter> {
        let default = model.map_or_else(Counter::default, Counter::for_model);
        Ok(self.options().counter(default)?)
    }
}
