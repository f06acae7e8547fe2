//! Which tokenizer counts.

use std::path::Path;

use anyhow::Result;
use clap::Args;
use ctxmem_budget::{Counter, Tokenizer};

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

    /// The counter that the flags name, or else that of the `model` in use.
    pub(crate) fn counter(&self, model: Option<&str>) -> Result<Counter> {
        let model = self.model().or(model);
        let counter = model.map_or_else(Counter::default, Counter::for_model);
        match &self.tokenizer {
            Some(name) => with_tokenizer(counter, name),
            None => Ok(counter),
        }
    }
}

/// `counter` with the tokenizer that has this name or path.
pub(crate) fn with_tokenizer(counter: Counter, name: &str) -> Result<Counter> {
    let path = Path::new(name);
    let tokenizer = match Tokenizer::by_name(name) {
        Err(_) if name.ends_with(".json") || path.exists() => read_tokenizer(name)?,
        named => named?,
    };
    Ok(counter.with_tokenizer(tokenizer))
}

#[cfg(feature = "local-models")]
fn read_tokenizer(name: &str) -> Result<Tokenizer> {
    use anyhow::Context;

    const MAX_BYTES: usize = 256 << 20;
    let mut path = std::path::PathBuf::from(name);
    if path.is_dir() {
        path.push("tokenizer.json");
    }
    let json = crate::files::bytes(&path, MAX_BYTES)?;
    Tokenizer::from_json(name, &json).with_context(|| crate::files::name(&path))
}

#[cfg(not(feature = "local-models"))]
fn read_tokenizer(name: &str) -> Result<Tokenizer> {
    anyhow::bail!("reading {name} needs a build with the feature `local-models`")
}
