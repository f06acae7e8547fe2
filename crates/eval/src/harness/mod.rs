//! The harness: all that is the same for every arm, and the running of an experiment.

mod failures;
mod findings;
mod language;
mod player;
mod questions;
mod research;
mod run;
mod schedule;
mod searches;
mod subjects;
mod tally;

use std::path::PathBuf;
use std::sync::Arc;

use ctxmem_budget::{Price, Prices};
use ctxmem_context::Counter;
use ctxmem_embed::{Embedder, Hub, Reranker};
use ctxmem_llm::Client;

pub use self::run::Estimate;
use crate::Error;

/// Holds the model, temperature, tokenizer and prices fixed while an experiment's arms vary.
#[derive(Clone)]
#[must_use]
pub struct Harness {
    client: Client,
    counter: Counter,
    price: Option<Price>,
    temperature: Option<f64>,
    reply_limit: usize,
    summary_window: Option<usize>,
    repeats: usize,
    jobs: usize,
    cache: Option<PathBuf>,
    watches_fingerprint: bool,
    keeps_texts: bool,
    commit: Option<String>,
    sources: searches::Sources,
    on_progress: Arc<dyn Fn(Progress) + Send + Sync>,
    /// Lets a test put a fault into every subject.
    #[cfg(test)]
    pub(crate) plant: fn(Box<dyn crate::subject::Subject>) -> Box<dyn crate::subject::Subject>,
}

/// How far a run has come, in messages, events and questions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Those played.
    pub done: usize,
    /// All of them.
    pub total: usize,
}

impl Harness {
    /// A harness whose model answers the questions and writes the summaries. With
    /// [`Client::offline`], figures say what reached the context.
    pub fn new(client: Client) -> Self {
        Self {
            client,
            counter: Counter::default(),
            price: None,
            temperature: Some(0.0),
            reply_limit: 2_048,
            summary_window: None,
            repeats: 1,
            jobs: 1,
            cache: None,
            watches_fingerprint: true,
            keeps_texts: true,
            commit: None,
            sources: searches::Sources::default(),
            on_progress: Arc::new(|_| {}),
            #[cfg(test)]
            plant: |subject| subject,
        }
    }

    /// Counts budgets and tokens with this instead of o200k.
    pub fn with_counter(mut self, counter: Counter) -> Self {
        self.counter = counter;
        self
    }

    /// Bills at this price. The default is the model's in the built-in table, or that table's default.
    pub fn with_price(mut self, price: Price) -> Self {
        self.price = Some(price);
        self
    }

    /// The temperature of every call (default 0). `None` leaves it to the server.
    pub fn with_temperature(mut self, temperature: Option<f64>) -> Self {
        self.temperature = temperature;
        self
    }

    /// Limits each answer, reasoning included (default 2,048 tokens).
    pub fn with_reply_limit(mut self, reply_limit: usize) -> Self {
        self.reply_limit = reply_limit;
        self
    }

    /// The summariser's own window: see [`Engine::with_summaries`](ctxmem_engine::Engine::with_summaries).
    pub fn with_summary_window(mut self, tokens: usize) -> Self {
        self.summary_window = Some(tokens);
        self
    }

    /// Plays everything this often, each time with another seed for the model (default 1).
    pub fn with_repeats(mut self, repeats: usize) -> Self {
        self.repeats = repeats;
        self
    }

    /// Plays this many conversations at once (default 1). Only the times depend on it.
    pub fn with_jobs(mut self, jobs: usize) -> Self {
        self.jobs = jobs;
        self
    }

    /// Keeps model replies in this folder, so that a stopped run resumes and a rerun is free.
    pub fn with_cache(mut self, folder: impl Into<PathBuf>) -> Self {
        self.cache = Some(folder.into());
        self
    }

    /// Whether a change of `system_fingerprint` voids a run, as a change of model always does
    /// (default true). Some providers serve one model under several.
    pub fn with_fingerprint_check(mut self, watches_fingerprint: bool) -> Self {
        self.watches_fingerprint = watches_fingerprint;
        self
    }

    /// Whether the record holds the text of failed samples (default true). Leave it out for data
    /// that is private, or that may not be passed on.
    pub fn with_texts(mut self, keeps_texts: bool) -> Self {
        self.keeps_texts = keeps_texts;
        self
    }

    /// Names the commit in the record.
    pub fn with_commit(mut self, commit: impl Into<String>) -> Self {
        self.commit = Some(commit.into());
        self
    }

    /// Where arms that search by vector get their models. By default nothing is downloaded, and an
    /// arm whose model is not on disk is skipped.
    pub fn with_hub(mut self, hub: Hub) -> Self {
        self.sources.hub = Some(hub);
        self
    }

    /// Has those arms use this embedder, instead of the default one.
    pub fn with_embedder(mut self, embedder: Embedder) -> Self {
        self.sources.embedder = Some(embedder);
        self
    }

    /// Has arms that rerank use this model.
    pub fn with_reranker(mut self, reranker: Reranker) -> Self {
        self.sources.reranker = Some(reranker);
        self
    }

    /// Calls this after each step, from any thread.
    pub fn with_progress(mut self, on_progress: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.on_progress = Arc::new(on_progress);
        self
    }

    fn price(&self) -> Result<Price, Error> {
        match &self.price {
            Some(price) => Ok(price.clone()),
            None => Ok(Prices::built_in()?.of_or_default(Some(self.client.model()))?),
        }
    }
}
