//! `ctxmem count`.

use anyhow::Result;
use clap::Args;
use ctxmem_budget::{Breakdown, Share};

use crate::flags::{Input, TokenizerFlags};
use crate::terminal::{cell, print};

const MAX_TOOLS: usize = 8;
const BAR_WIDTH: usize = 24;

#[derive(Args)]
#[command(after_help = "Example:\n  ctxmem count request.json --model gpt-4o")]
pub(crate) struct Count {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    tokenizer_flags: TokenizerFlags,
}

impl Count {
    pub(crate) fn run(&self) -> Result<()> {
        let transcript = self.input.read()?;
        let breakdown = self
            .tokenizer_flags
            .counter(transcript.model())?
            .breakdown(transcript.messages(), transcript.tools());
        if self.json {
            return Ok(print(serde_json::to_string_pretty(&breakdown)?)?);
        }
        let estimated = breakdown
            .margin
            .map(|margin| format!(", estimated with a {:.0}% margin", margin * 100.0));
        let (messages, format) = (transcript.messages().len(), transcript.format());
        let (total, tokenizer) = (breakdown.total, &breakdown.tokenizer);
        print(format_args!(
            "{total} tokens in {messages} messages ({format}; {tokenizer}{})",
            estimated.unwrap_or_default()
        ))?;
        for (title, rows) in sections(&breakdown)
            .into_iter()
            .filter(|(_, rows)| !rows.is_empty())
        {
            print(format_args!("\n{title}"))?;
            for (name, tokens) in rows {
                let bar = "█".repeat(tokens * BAR_WIDTH / total.max(1));
                let percent = tokens as f64 * 100.0 / total.max(1) as f64;
                print(
                    format!("  {} {tokens:>9} {percent:>4.0}% {bar}", cell(&name, 32)).trim_end(),
                )?;
            }
        }
        Ok(())
    }
}

fn sections(breakdown: &Breakdown) -> [(&'static str, Vec<(String, usize)>); 4] {
    let row = |share: &Share| match share.count {
        1 => (share.name.clone(), share.tokens),
        count => (format!("{} ({count})", share.name), share.tokens),
    };
    let cost = breakdown.by_content;
    let content = [
        ("text", cost.text),
        ("tool calls", cost.calls),
        ("images", cost.images),
        ("thinking", cost.thinking),
        ("other parts", cost.other),
        ("framing", cost.framing),
    ];
    let content = content.into_iter().filter(|(_, tokens)| *tokens > 0);
    [
        ("By role", breakdown.by_role.iter().map(row).collect()),
        (
            "By content",
            content
                .map(|(name, tokens)| (name.to_owned(), tokens))
                .collect(),
        ),
        (
            "Results by tool",
            breakdown.by_tool.iter().take(MAX_TOOLS).map(row).collect(),
        ),
        (
            "Largest messages",
            breakdown.largest.iter().map(row).collect(),
        ),
    ]
}
