//! What is the same for every arm: the model, how it is called, and how tokens are counted.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use ctxmem_budget::{Budget, Counter};
use ctxmem_embed::{Embedder, Reranker};
use ctxmem_engine::options::tokenizer;
use ctxmem_eval::Harness;
use ctxmem_llm::{Client, Config};

use crate::flags::{PriceFlags, hub};

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub(super) struct Conditions {
    /// Have this model answer and summarise, at OPENAI_BASE_URL with OPENAI_API_KEY. With no name,
    /// OPENAI_MODEL [default: no model]
    #[arg(long, value_name = "NAME", num_args = 0..=1, conflicts_with = "offline")]
    model: Option<Option<String>>,
    /// Use no model and open no connection: figures say what reached the context
    #[arg(long)]
    offline: bool,
    /// The temperature of every call, unless the server refuses one
    #[arg(long, default_value_t = 0.0, value_name = "T")]
    temperature: f64,
    /// Play everything this often, each time with another seed for the model
    #[arg(long, default_value_t = 1, value_name = "N")]
    repeats: usize,
    /// The most tokens in an answer, reasoning included [default: 2048]
    #[arg(long, value_name = "TOKENS")]
    max_reply: Option<Budget>,
    /// The summariser's own window [default: 16k, less if the model says so]
    #[arg(long, value_name = "TOKENS")]
    summary_window: Option<Budget>,
    /// Conversations to play at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<usize>,
    /// Where replies are cached [default: cache, in the folder of the records]
    #[arg(long, value_name = "FOLDER")]
    cache: Option<PathBuf>,
    /// Ask the model afresh, and cache nothing
    #[arg(long, conflicts_with = "cache")]
    no_cache: bool,
    /// Do not void the run when only the system fingerprint changes
    #[arg(long)]
    any_fingerprint: bool,
    /// o200k_base, cl100k_base, estimate, or the path of a tokenizer.json
    #[arg(long, value_name = "NAME", default_value = "o200k_base")]
    tokenizer: String,
    /// For arms that search by vector: english, multilingual, owner/name or a folder [default: by
    /// each conversation's language]
    #[arg(long, value_name = "NAME")]
    embedding_model: Option<String>,
    /// For arms that rerank: owner/name or a folder
    #[arg(long, value_name = "NAME")]
    rerank_model: Option<String>,
    #[command(flatten)]
    price_flags: PriceFlags,
}

impl Conditions {
    pub(super) fn has_model(&self) -> bool {
        self.model.is_some()
    }

    pub(super) async fn harness(&self, records: &Path) -> Result<Harness> {
        let client = match &self.model {
            Some(Some(name)) => Client::new(Config::from_env()?.with_model(name))?,
            Some(None) => Client::new(Config::from_env()?)?,
            None => Client::offline(),
        };
        ensure!(
            self.model.is_none() || !client.is_offline(),
            "--model has no name, and OPENAI_MODEL is not set"
        );
        let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(64));
        let hub = hub(self.offline);
        let mut harness = Harness::new(client.clone())
            .with_counter(Counter::default().with_tokenizer(tokenizer(&self.tokenizer)?))
            .with_price(self.price_flags.price(Some(client.model()))?)
            .with_temperature(Some(self.temperature))
            .with_repeats(self.repeats)
            .with_jobs(self.jobs.unwrap_or(cores))
            .with_fingerprint_check(!self.any_fingerprint)
            .with_hub(hub.clone());
        if let Some(limit) = self.max_reply {
            harness = harness.with_reply_limit(limit.tokens());
        }
        if let Some(window) = self.summary_window {
            harness = harness.with_summary_window(window.tokens());
        }
        if let Some(commit) = option_env!("CTXMEM_COMMIT") {
            harness = harness.with_commit(commit);
        }
        if !self.no_cache {
            harness =
                harness.with_cache(self.cache.clone().unwrap_or_else(|| records.join("cache")));
        }
        if let Some(name) = &self.embedding_model {
            harness = harness.with_embedder(Embedder::local(&name.parse()?, &hub).await?);
        }
        if let Some(name) = &self.rerank_model {
            harness = harness.with_reranker(Reranker::local(&name.parse()?, &hub).await?);
        }
        Ok(harness)
    }
}
