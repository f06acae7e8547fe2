//! `ctxmem compare`.

use anyhow::Result;
use clap::Args;
use ctxmem_context::Message;
use ctxmem_engine::{Arm, Comparison};

use crate::flags::{Fitting, Input, Keeping};
use crate::terminal::{cell, print};

const FACT_WIDTH: usize = 62;
const MOST_ROWS: usize = 24;

#[derive(Args)]
#[command(
    after_help = "Example:\n  ctxmem compare chat.json --budget 3000 --strategies truncate,summary,managed"
)]
pub(crate) struct Compare {
    /// The strategies to set side by side
    #[arg(
        long,
        value_name = "NAMES",
        value_delimiter = ',',
        default_value = "truncate,managed"
    )]
    strategies: Vec<String>,
    /// Append this user message first
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    query: Option<String>,
    /// List every fact, not only the first that some strategy loses
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    fitting: Fitting,
    #[command(flatten)]
    keeping: Keeping,
}

impl Compare {
    pub(crate) fn run(&self) -> Result<()> {
        let strategies = self.fitting.strategies(&self.strategies)?;
        let transcript = self.input.read()?;
        let mut messages = self.keeping.messages(&transcript)?;
        messages.extend(self.query.clone().map(Message::user));
        let settings = self.fitting.settings(transcript.model(), None)?;
        let settings = self.keeping.settings(settings, &transcript)?;
        let comparison = Comparison::new(&messages, &settings, strategies)?;
        if self.json {
            return Ok(print(serde_json::to_string_pretty(&comparison)?)?);
        }
        let Comparison {
            facts,
            arms,
            original_tokens,
            ..
        } = &comparison;
        let row = |kind: &str, text: &str, of: &dyn Fn(&Arm) -> String| {
            let cells: String = arms.iter().map(|arm| format!(" {:>9}", of(arm))).collect();
            print(format_args!("{kind:<10} {}{cells}", cell(text, FACT_WIDTH)))
        };
        let (count, found) = (messages.len(), facts.len());
        print(format_args!(
            "{count} messages, {original_tokens} tokens, {found} facts found by code. No model was involved.\n"
        ))?;
        row("", "", &|arm| arm.strategy.clone())?;
        let is_listed = |place: &usize| self.all || arms.iter().any(|arm| !arm.kept[*place]);
        let mut listed: Vec<usize> = (0..found).filter(is_listed).collect();
        listed.sort_by_key(|&place| facts[place].kind);
        let shown = if self.all {
            listed.len()
        } else {
            listed.len().min(MOST_ROWS)
        };
        for &place in &listed[..shown] {
            let mark = |arm: &Arm| if arm.kept[place] { "kept" } else { "LOST" }.to_owned();
            row(facts[place].kind.as_str(), &facts[place].text, &mark)?;
        }
        if shown < listed.len() {
            print(format_args!(
                "… and {} more; --all lists them",
                listed.len() - shown
            ))?;
        }
        print("")?;
        let kept = |arm: &Arm| format!("{}/{found}", arm.kept.iter().filter(|kept| **kept).count());
        row("facts", "kept word for word", &kept)?;
        Ok(row("tokens", "in the context", &|arm| {
            arm.tokens.to_string()
        })?)
    }
}
