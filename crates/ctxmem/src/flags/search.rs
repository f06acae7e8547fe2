//! How the past is searched. Nothing is downloaded, and no endpoint is called, unless a flag asks.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use ctxmem_embed::{Hub, Progress};
use ctxmem_engine::Search;
use ctxmem_engine::options::{SearchMode, SearchOptions};
use indicatif::{ProgressBar, ProgressStyle};

use crate::terminal;

const BAR: &str = "{msg} {wide_bar} {bytes}/{total_bytes} {eta}";
/// How long a command waits for vectors that no flag asked for.
const COMMAND_WAIT: Duration = Duration::from_secs(20);

#[derive(Args)]
#[command(next_help_heading = "Search")]
pub(crate) struct SearchFlags {
    /// local (a model run in process, downloaded once), remote (an OpenAI-compatible /embeddings),
    /// a model's folder, or none [default: local for what is stored, after `ctxmem fetch`; else none]
    #[arg(long, value_name = "WHERE", global = true)]
    embedder: Option<String>,
    /// For local: english, multilingual, owner/name or a folder [default: one for all languages].
    /// For remote: the model's name [default: text-embedding-3-small]
    #[arg(long, value_name = "NAME", global = true)]
    embedding_model: Option<String>,
    /// The remote embedder's base URL, with its key in CTXMEM_EMBEDDING_KEY [default: the chat
    /// model's URL and key]
    #[arg(long, value_name = "URL", global = true)]
    embedding_url: Option<String>,
    /// keyword, vector or both [default: both if there is an embedder]
    #[arg(long, value_name = "HOW", global = true)]
    search: Option<SearchMode>,
    /// Have a local cross-encoder read the best hits again
    #[arg(long, global = true)]
    rerank: bool,
    /// The cross-encoder: owner/name or a folder [default: cross-encoder/ms-marco-MiniLM-L6-v2]
    #[arg(long, value_name = "NAME", global = true)]
    rerank_model: Option<String>,
}

impl SearchFlags {
    /// Offline, only models that are on disk are used.
    pub(crate) fn options(&self, offline: bool) -> SearchOptions {
        SearchOptions {
            embedder: self.embedder.clone(),
            embedding_model: self.embedding_model.clone(),
            embedding_url: self.embedding_url.clone(),
            search: self.search,
            rerank: self.rerank,
            rerank_model: self.rerank_model.clone(),
            offline,
        }
    }

    /// With only the models that the flags ask for.
    pub(crate) async fn for_fit(&self, offline: bool) -> Result<Search> {
        Ok(self.options(offline).for_fit(hub(offline)).await?)
    }

    /// With the default model too, if it is in the cache.
    pub(crate) async fn for_memory(&self, offline: bool) -> Result<Search> {
        Ok(self.options(offline).for_memory(hub(offline)).await?)
    }

    /// The same for a command that ends after its search, and so has no background to speak of.
    pub(crate) async fn for_command(&self, offline: bool) -> Result<Search> {
        let search = self.for_memory(offline).await?;
        let is_unasked = search.uses_vectors() && search.embedder().is_none();
        Ok(
            if is_unasked && !self.rerank && self.rerank_model.is_none() {
                search.waiting(COMMAND_WAIT)
            } else {
                search.without_deadline()
            },
        )
    }
}

/// Offline, only models that are on disk are used.
pub(crate) fn hub(offline: bool) -> Hub {
    if offline {
        Hub::from_env().with_offline(true)
    } else {
        Hub::from_env().with_progress(progress())
    }
}

/// A bar for each large file on a terminal, and a line for it elsewhere.
fn progress() -> impl Fn(Progress) + Send + Sync {
    let bar: Mutex<Option<ProgressBar>> = Mutex::default();
    move |progress| {
        let mut bar = bar.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(total) = progress.total.filter(|&total| total > 1 << 20) else {
            return;
        };
        if progress.done == 0 {
            let (model, file, megabytes) = (&progress.model, &progress.file, total >> 20);
            terminal::report(format_args!(
                "downloading {model}: {file}, {megabytes} MiB, once"
            ));
            let style =
                ProgressStyle::with_template(BAR).unwrap_or_else(|_| ProgressStyle::default_bar());
            *bar = Some(ProgressBar::new(total).with_style(style));
        }
        match bar.as_ref() {
            Some(bar) if progress.done == total => bar.finish_and_clear(),
            Some(bar) => bar.set_position(progress.done),
            None => {}
        }
    }
}
