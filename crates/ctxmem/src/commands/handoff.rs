//! `ctxmem handoff`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, Args};
use ctxmem_budget::Budget;
use ctxmem_store::Conversation;

use crate::flags::{Database, FormatFlags, SummaryFlags, TokenizerFlags};
use crate::views::{Output, conversations};
use crate::{files, terminal};

const EXAMPLES: &str = "Examples:
  ctxmem handoff session.jsonl > STATE.md
  ctxmem handoff --conversation billing --user ana --into billing-2";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(group(ArgGroup::new("source").required(true).args(["file", "conversation"])))]
pub(crate) struct Handoff {
    /// A transcript, - for standard input, or the name of a stored conversation
    file: Option<PathBuf>,
    /// The name of a stored conversation
    #[arg(short, long, value_name = "NAME")]
    conversation: Option<String>,
    /// The most tokens that the state may have
    #[arg(short, long, value_name = "TOKENS", default_value = "1500")]
    budget: Budget,
    /// A working state for the transcript to add to
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// Also start a stored conversation of this name with the state
    #[arg(long, value_name = "NAME")]
    into: Option<String>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    format_flags: FormatFlags,
    #[command(flatten)]
    tokenizer_flags: TokenizerFlags,
    #[command(flatten)]
    summary_flags: SummaryFlags,
    #[command(flatten)]
    database: Database,
}

impl Handoff {
    pub(crate) async fn run(&self) -> Result<()> {
        let (engine, counter) = (
            self.summary_flags.engine()?,
            self.tokenizer_flags.counter(None)?,
        );
        let max_tokens = self.budget.tokens();
        let file = self
            .file
            .as_ref()
            .filter(|file| file.exists() || files::is_stdin(file));
        let (hand_off, old) = match file {
            Some(file) => {
                let messages = self.format_flags.read(file)?.messages().to_vec();
                let state = self
                    .state
                    .as_deref()
                    .map(files::text)
                    .transpose()?
                    .unwrap_or_default();
                (
                    engine
                        .hand_off(messages, &state, &counter, max_tokens)
                        .await?,
                    None,
                )
            }
            None => {
                let old = self.stored().await?;
                (
                    engine.hand_off_stored(&old, &counter, max_tokens).await?,
                    Some(old),
                )
            }
        };
        if let Some(name) = &self.into {
            hand_off
                .start(&self.database.new_user().await?, Some(name), old.as_ref())
                .await?;
            terminal::report(format_args!("started the conversation {name}"));
        }
        conversations::report_gaps(&hand_off);
        self.output
            .show(&hand_off, |hand_off| hand_off.state.to_string())
    }

    async fn stored(&self) -> Result<Conversation> {
        let as_file = self.file.as_ref().map(|file| file.display().to_string());
        let name = self.conversation.as_ref().or(as_file.as_ref());
        let opened = self
            .database
            .conversation(name.context("give a file or --conversation")?)
            .await;
        let conversation = match as_file {
            Some(file) => opened.with_context(|| format!("there is no file {file}"))?,
            None => opened?,
        };
        ensure!(
            self.state.is_none(),
            "--state is for a transcript: a stored conversation has its own"
        );
        Ok(conversation)
    }
}
