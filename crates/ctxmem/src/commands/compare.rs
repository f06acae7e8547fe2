//! `ctxmem compare`.

use anyhow::Result;
use clap::Args;
use ctxmem_context::Message;
use ctxmem_engine::Comparison;

use crate::flags::{BudgetFlags, Input, PinFlags, PriceFlags};
use crate::terminal::print;
use crate::views::comparison::print_comparison;

#[derive(Args)]
#[command(
    after_help = "Example:\n  ctxmem compare chat.json --budget 3000 --strategies truncate,mask,managed"
)]
pub(crate) struct Compare {
    /// The strategies to set side by side
    #[arg(
        long,
        value_name = "NAMES",
        value_delimiter = ',',
        default_value = "truncate,summary,managed"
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
    budget_flags: BudgetFlags,
    #[command(flatten)]
    pin_flags: PinFlags,
    #[command(flatten)]
    price_flags: PriceFlags,
}

impl Compare {
    pub(crate) fn run(&self) -> Result<()> {
        let mut options = self.pin_flags.add_to(self.budget_flags.options(None)?)?;
        let strategies = options.strategies(&self.strategies)?;
        options.turns = None;
        let transcript = self.input.read()?;
        let mut messages = options.pinned(transcript.messages())?;
        messages.extend(self.query.clone().map(Message::user));
        let settings = options.settings(transcript.model(), None)?;
        let settings = settings.with_tools(transcript.tools().to_vec());
        let model = options.model.as_deref().or(transcript.model());
        let price = self.price_flags.price(model)?;
        let comparison = Comparison::new(&messages, &settings, strategies, &price)?;
        if self.json {
            return Ok(print(serde_json::to_string_pretty(&comparison)?)?);
        }
        let (count, found) = (messages.len(), comparison.facts.len());
        print(format_args!(
            "{count} messages, {found} facts found by code. No model was involved.\n"
        ))?;
        Ok(print_comparison(&comparison, self.all)?)
    }
}
