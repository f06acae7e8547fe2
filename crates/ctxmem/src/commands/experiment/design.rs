//! Which experiment to run, on what, and with which arms.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use ctxmem_budget::Budget;
use ctxmem_context::strategy;
use ctxmem_eval::data::Dataset;
use ctxmem_eval::{Arm, Experiment};
use ctxmem_prompts::{Language, SummaryPrompt};

use crate::files;
use crate::flags::summary_prompt;

/// The strategies that have summaries for a prompt to write.
const SUMMARISING: [&str; 3] = ["summary", "tiered", "managed"];

#[derive(Clone, Copy, ValueEnum)]
enum LanguageChoice {
    #[value(alias = "english")]
    En,
    #[value(alias = "chinese")]
    Zh,
    Both,
}

const MAX_DATA_BYTES: usize = 1 << 30;

#[derive(Args)]
pub(super) struct Design {
    /// A name from --list, or the TOML file of your own definition
    #[arg(value_name = "NAME|FILE", default_value = "main")]
    pub experiment: String,
    /// One budget or several, such as 1500,3000 [default: the experiment's]
    #[arg(
        short,
        long,
        alias = "budgets",
        value_name = "TOKENS",
        value_delimiter = ','
    )]
    budget: Vec<Budget>,
    /// Run only these arms; summary stands for summary/terse and the like
    #[arg(long, value_name = "NAMES", value_delimiter = ',', conflicts_with_all = ["strategies", "prompts"])]
    arms: Vec<String>,
    /// Make the arms from these strategies instead
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    strategies: Vec<String>,
    /// Run summary, tiered and managed under each of these prompts: names, files, all, or
    /// extractive for none
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    prompts: Vec<String>,
    /// Build contexts for the questions only: sooner, but with no tokens, cost or times
    #[arg(long)]
    no_replay: bool,

    /// Conversations to generate, or to take from the start of --data
    #[arg(long, value_name = "N", help_heading = "Data")]
    sessions: Option<usize>,
    /// Facts to ask about in each
    #[arg(long, value_name = "N", help_heading = "Data")]
    facts: Option<usize>,
    /// User turns in each
    #[arg(long, value_name = "N", help_heading = "Data")]
    turns: Option<usize>,
    /// The share of turns with a round of tool use
    #[arg(long, value_name = "SHARE", help_heading = "Data")]
    tool_share: Option<f64>,
    /// The conversations' language [default: both, by turns]
    #[arg(long, ignore_case = true, help_heading = "Data")]
    language: Option<LanguageChoice>,
    /// Seeds the data and the model's sampling [default: 1]
    #[arg(long, value_name = "N", help_heading = "Data")]
    seed: Option<u64>,
    /// Labelled conversations to use instead: probe lines, or LoCoMo or LongMemEval as published
    #[arg(long, value_name = "FILE", help_heading = "Data", conflicts_with_all = ["facts", "turns", "tool_share", "language"])]
    data: Option<PathBuf>,
}

impl Design {
    pub(super) fn experiment(&self) -> Result<Experiment> {
        let mut experiment = self.defined()?;
        if !self.budget.is_empty() {
            experiment = experiment.with_budgets(self.budget.iter().map(|budget| budget.tokens()));
        }
        if !self.arms.is_empty() {
            experiment = experiment.only_arms(&self.arms)?;
        }
        if !(self.strategies.is_empty() && self.prompts.is_empty()) {
            experiment = experiment.with_arms(self.crossed()?);
        }
        if self.no_replay {
            experiment = experiment.with_replay(false);
        }
        if let Some(seed) = self.seed {
            experiment = experiment.with_seed(seed);
        }
        if let Some(path) = &self.data {
            let bytes = files::bytes(path, MAX_DATA_BYTES)?;
            let mut data =
                Dataset::parse(&files::stem(path), &bytes).with_context(|| files::name(path))?;
            if let Some(count) = self.sessions {
                data = data.first(count);
            }
            return Ok(experiment.with_data(data));
        }
        if let Some(count) = self.sessions {
            experiment = experiment.with_sessions(count);
        }
        if let Some(count) = self.facts {
            experiment = experiment.with_facts(count);
        }
        if let Some(count) = self.turns {
            experiment = experiment.with_turns(count);
        }
        if let Some(share) = self.tool_share {
            experiment = experiment.with_tool_share(share);
        }
        if let Some(language) = self.language {
            experiment = experiment.with_language(match language {
                LanguageChoice::En => Language::English,
                LanguageChoice::Zh => Language::Chinese,
                LanguageChoice::Both => Language::Other,
            });
        }
        Ok(experiment)
    }

    fn defined(&self) -> Result<Experiment> {
        let (name, path) = (&self.experiment, Path::new(&self.experiment));
        match Experiment::built_in(name) {
            Err(_) if path.is_file() || name.contains(['.', '/']) => {
                Experiment::parse(&files::stem(path), &files::text(path)?)
                    .with_context(|| files::name(path))
            }
            built_in => Ok(built_in?),
        }
    }

    /// Strategies × prompts.
    fn crossed(&self) -> Result<Vec<Arm>> {
        let mut prompts = Vec::new();
        for name in &self.prompts {
            match name.as_str() {
                "extractive" => prompts.push(None),
                "all" => prompts.extend(
                    SummaryPrompt::names()
                        .iter()
                        .map(|name| SummaryPrompt::builtin(name).ok()),
                ),
                name => prompts.push(Some(summary_prompt(name)?)),
            }
        }
        let default = ["summary".to_owned()];
        let names = if self.strategies.is_empty() {
            &default[..]
        } else {
            &self.strategies
        };
        let (mut arms, mut is_prompted) = (Vec::new(), prompts.is_empty());
        for name in names {
            let arm = Arm::new(strategy::by_name(name)?);
            if prompts.is_empty() || !SUMMARISING.contains(&arm.name()) {
                arms.push(arm);
                continue;
            }
            is_prompted = true;
            for prompt in &prompts {
                arms.push(match prompt {
                    Some(prompt) => arm.clone().with_prompt(prompt.clone()),
                    None => arm.clone(),
                });
            }
        }
        ensure!(
            is_prompted,
            "--prompts is for the strategies {}",
            SUMMARISING.join(", ")
        );
        Ok(arms)
    }
}
