//! `ctxmem fetch`, and the offer of it that `setup` and `doctor` make.

use anyhow::{Context, Result};
use clap::Args;
use ctxmem_embed::{Embedder, Error, Hub, ModelSource};

use crate::flags::hub;
use crate::terminal;

#[derive(Args)]
#[command(after_help = "Examples:
  ctxmem fetch
  HF_ENDPOINT=https://mirror.example ctxmem fetch

The model goes to CTXMEM_MODELS, or else to the platform's cache folder. It comes from the
Hugging Face hub, or from the mirror in HF_ENDPOINT. A damaged copy is replaced.")]
pub(crate) struct Fetch {}

impl Fetch {
    pub(crate) async fn run(&self) -> Result<()> {
        let (model, hub) = (ModelSource::default(), hub(false));
        let was_there = hub.has(&model);
        match try_out(&hub).await {
            Ok(()) if was_there => {
                return Ok(terminal::print(format_args!("{model} is already there"))?);
            }
            Err(error) if was_there => {
                terminal::report(format_args!("{error}; fetching it again"));
                hub.discard(&model)
                    .with_context(|| format!("cannot replace {model}"))?;
                try_out(&hub).await?;
            }
            outcome => outcome?,
        }
        Ok(terminal::print(format_args!(
            "Fetched {model}. From their next start, serve, wrap, chat, mcp, mem and conv search by meaning too."
        ))?)
    }
}

/// Loads the default model, after a download if `hub` allows one, and embeds a word with it.
pub(super) async fn try_out(hub: &Hub) -> Result<(), Error> {
    let embedder = Embedder::local(&ModelSource::default(), hub).await?;
    embedder.embed_query("hello").await.map(drop)
}

/// Whether this build could search by meaning, and the model is not there for it.
#[cfg(feature = "mcp")]
pub(super) fn is_wanted() -> bool {
    cfg!(feature = "local-models") && !hub(true).has(&ModelSource::default())
}
