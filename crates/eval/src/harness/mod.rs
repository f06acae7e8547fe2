//! The harness: all that is the same for every arm, and the running of an experiment.

mod asking;
mod failures;
mod findings;
mod outcome;
mod player;
mod plays;
mod research;
mod running;
mod searches;
mod tally;

use std::path::PathBuf;
use std::sync::Arc;

use ctxmem_context::Counter;
use ctxmem_embed::{Embedder, Hub, Reranker};
use ctxmem_llm::Client;

pub(crate) use self::outcome::{Complaint, Outcome};
pub use self::running::Estimate;
use crate::Error;
use ctxmem_budget::{Price, Prices};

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
    pub fn with_counter(self, counter: Counter) -> Self {
        Self { counter, ..self }
    }

    /// Bills at this price. The default is the model's in the built-in table, or that table's default.
    pub fn with_price(self, price: Price) -> Self {
        let price = Some(price);
        Self { price, ..self }
    }

    /// The temperature of every call (default 0). `None` leaves it to the server.
    pub fn with_temperature(self, temperature: Option<f64>) -> Self {
        Self {
            temperature,
            ..self
        }
    }

    /// Limits each answer, reasoning included (default 2,048 tokens).
    pub fn with_reply_limit(self, reply_limit: usize) -> Self {
        Self {
            reply_limit,
            ..self
        }
    }

    /// The summariser's own window: see [`Engine::with_summaries`](ctxmem_engine::Engine::with_summaries).
    pub fn with_summary_window(self, tokens: usize) -> Self {
        let summary_window = Some(tokens);
        Self {
            summary_window,
            ..self
        }
    }

    /// Plays everything this often, each time with another seed for the model (default 1).
    pub fn with_repeats(self, repeats: usize) -> Self {
        Self { repeats, ..self }
    }

    /// Plays this many conversations at once (default 1). Only the times depend on it.
    pub fn with_jobs(self, jobs: usize) -> Self {
        Self { jobs, ..self }
    }

    /// Keeps model replies in this folder, so that a stopped run resumes and a rerun is free.
    pub fn with_cache(self, folder: impl Into<PathBuf>) -> Self {
        let cache = Some(folder.into());
        Self { cache, ..self }
    }

    /// Whether a change of `system_fingerprint` voids a run, as a change of model always does
    /// (default true). Some providers serve one model under several.
    pub fn with_fingerprint_check(self, watches_fingerprint: bool) -> Self {
        Self {
            watches_fingerprint,
            ..self
        }
    }

    /// Whether the record holds the text of failed samples (default true). Leave it out for data
    /// that is private, or that may not be passed on.
    pub fn with_texts(self, keeps_texts: bool) -> Self {
        Self {
            keeps_texts,
            ..self
        }
    }

    /// Names the commit in the record.
    pub fn with_commit(self, commit: impl Into<String>) -> Self {
        let commit = Some(commit.into());
        Self { commit, ..self }
    }

    /// Where arms that search by vector get their models. By default nothing is downloaded, and an
    /// arm whose model is not on disk is skipped.
    pub fn with_hub(mut self, hub: Hub) -> Self {
        self.sources.hub = Some(hub);
        self
    }

    /// Has those arms use this embedder, instead of the local one for each language.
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
    pub fn with_progress(self, on_progress: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        let on_progress = Arc::new(on_progress);
        Self {
            on_progress,
            ..self
        }
    }

    fn price(&self) -> Result<Price, Error> {
        match &self.price {
            Some(price) => Ok(price.clone()),
            None => Ok(Prices::built_in()?.of_or_default(Some(self.client.model()))?),
        }
    }
}
