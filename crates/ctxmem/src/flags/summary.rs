//! Who writes the summaries. A key in the environment is not a request for a model.

use std::path::Path;

use anyhow::{Context, Result};
use clap::{ArgGroup, Args};
use ctxmem_budget::Budget;
use ctxmem_engine::Engine;
use ctxmem_engine::options::{Summariser, SummaryOptions};
use ctxmem_llm::Client;
use ctxmem_prompts::SummaryPrompt;

use crate::{files, terminal};

#[derive(Args)]
#[command(next_help_heading = "Summaries")]
#[command(group(ArgGroup::new("writer").multiple(true).args(["summariser", "prompt"])))]
pub(crate) struct SummaryFlags {
    /// extractive (code picks sentences), or model (the one in OPENAI_BASE_URL, OPENAI_API_KEY and
    /// OPENAI_MODEL, or in .env) [default: extractive, or model with --prompt]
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
    fn options(&self) -> Result<SummaryOptions> {
        Ok(SummaryOptions {
            summariser: self.summariser,
            prompt: self.prompt.as_deref().map(summary_prompt).transpose()?,
            summary_window: self.summary_window,
            offline: self.offline,
        })
    }

    /// The model in the environment, under another name if one is given.
    pub(crate) fn client(&self, model: Option<&str>) -> Result<Client> {
        let options = SummaryOptions {
            offline: self.offline,
            ..SummaryOptions::default()
        };
        Ok(options.client(model)?)
    }

    /// An engine whose model, if it has one, is there to write summaries.
    pub(crate) fn engine(&self) -> Result<Engine> {
        let options = self.options()?;
        engine(&options, options.client_if_needed()?)
    }

    pub(crate) fn engine_with(&self, client: Client) -> Result<Engine> {
        engine(&self.options()?, client)
    }
}

fn engine(options: &SummaryOptions, client: Client) -> Result<Engine> {
    if options.model_prompt()?.is_some() && client.is_offline() && !options.offline {
        terminal::report("note: no model is set, so the offline model writes the summaries");
    }
    Ok(options.apply_to(Engine::new(client))?)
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
