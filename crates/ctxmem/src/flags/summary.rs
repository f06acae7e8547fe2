//! Who writes the summaries. A key in the environment is not a request for a model.

use std::path::Path;

use anyhow::{Context, Result};
use clap::{ArgGroup, Args, ValueEnum};
use ctxmem_budget::Budget;
use ctxmem_engine::Engine;
use ctxmem_llm::{Client, Config};
use ctxmem_prompts::SummaryPrompt;

use crate::{files, terminal};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Summariser {
    /// Code picks sentences; no model is called
    Extractive,
    /// The model in OPENAI_BASE_URL, OPENAI_API_KEY and OPENAI_MODEL, or in .env
    Model,
}

#[derive(Args)]
#[command(next_help_heading = "Summaries")]
#[command(group(ArgGroup::new("writer").multiple(true).args(["summariser", "prompt"])))]
pub(crate) struct SummaryFlags {
    /// Who writes summaries [default: extractive, or model with --prompt]
    #[arg(long, alias = "summarizer", value_name = "WHO")]
    summariser: Option<Summariser>,
    /// The model's prompt: keep-list (the default), structured, plain, query-aware, cited,
    /// query-cited, terse, or a file
    #[arg(long, value_name = "NAME|FILE")]
    prompt: Option<String>,
    /// The summariser's own window; longer sources are summarised in pieces [default: 16k, less if
    /// the model says so]
    #[arg(long, value_name = "TOKENS", requires = "writer")]
    summary_window: Option<Budget>,
    /// Let the built-in offline model answer, and open no connection
    #[arg(long)]
    pub offline: bool,
}

impl SummaryFlags {
    /// The model in the environment, under another name if one is given.
    pub(crate) fn client(&self, model: Option<&str>) -> Result<Client> {
        if self.offline {
            return Ok(Client::offline());
        }
        let mut config = Config::from_env()?;
        if let Some(model) = model {
            config = config.with_model(model);
        }
        Ok(Client::new(config)?)
    }

    /// An engine whose model, if it has one, is there to write summaries.
    pub(crate) fn engine(&self) -> Result<Engine> {
        match self.prompt()? {
            Some(_) => self.engine_with(self.client(None)?),
            None => Ok(Engine::new(Client::offline())),
        }
    }

    pub(crate) fn engine_with(&self, client: Client) -> Result<Engine> {
        let Some(prompt) = self.prompt()? else {
            return Ok(Engine::new(client));
        };
        if client.is_offline() && !self.offline {
            terminal::report("note: no model is set, so the offline model writes the summaries");
        }
        Ok(Engine::new(client).with_summaries(prompt, self.summary_window.map(Budget::tokens)))
    }

    fn prompt(&self) -> Result<Option<SummaryPrompt>> {
        match (self.summariser, &self.prompt) {
            (None | Some(Summariser::Extractive), None) => Ok(None),
            (Some(Summariser::Extractive), Some(_)) => {
                anyhow::bail!("--prompt is for --summariser model")
            }
            (Some(Summariser::Model), None) => Ok(Some(SummaryPrompt::default())),
            (_, Some(name)) => summary_prompt(name).map(Some),
        }
    }
}

/// The prompt that has this name or path.
pub(crate) fn summary_prompt(name: &str) -> Result<SummaryPrompt> {
    let path = Path::new(name);
    match SummaryPrompt::builtin(name) {
        Err(_) if path.exists() || name.contains(['.', '/']) => {
            SummaryPrompt::custom(&files::stem(path), &files::text(path)?)
                .with_context(|| files::name(path))
        }
        builtin => Ok(builtin?),
    }
}
