//! `ctxmem handoff`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{ArgGroup, Args};
use ctxmem_budget::Budget;

use crate::flags::{Counting, Database, Reading, Summaries};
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
    /// A working state to add to [default: the conversation's own]
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// Also start a stored conversation of this name with the state
    #[arg(long, value_name = "NAME")]
    into: Option<String>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    counting: Counting,
    #[command(flatten)]
    summaries: Summaries,
    #[command(flatten)]
    database: Database,
}

impl Handoff {
    pub(crate) async fn run(&self) -> Result<()> {
        let engine = self.summaries.engine()?;
        let (messages, info) = match (&self.file, &self.conversation) {
            (Some(file), _) if file.exists() || files::is_stdin(file) => {
                (self.reading.read(file)?.messages().to_vec(), None)
            }
            (file, name) => {
                let file = file.as_ref().map(|file| file.display().to_string());
                let name = name
                    .as_ref()
                    .or(file.as_ref())
                    .context("give a file or --conversation")?;
                let conversation = match self.database.conversation(name).await {
                    Err(error) if file.is_some() => {
                        Err(error.context(format!("there is no file {name}")))
                    }
                    opened => opened,
                }?;
                let info = conversation.info().await?;
                (conversation.messages(0..info.messages).await?, Some(info))
            }
        };
        let given = self.state.as_deref().map(files::text).transpose()?;
        let state = given.as_ref().or(info.as_ref().map(|info| &info.state));
        let start = info
            .as_ref()
            .filter(|_| given.is_none())
            .map_or(0, |info| info.fresh_start);
        let counter = self.counting.counter(None)?;
        let hand_off = engine
            .hand_off(
                messages,
                start,
                state.map_or("", String::as_str),
                &counter,
                self.budget.tokens(),
            )
            .await?;

        if let Some(name) = &self.into {
            let next = self.database.new_user().await?.create(Some(name)).await?;
            next.set_state(&hand_off.state.to_string()).await?;
            next.set_project(info.and_then(|info| info.project).as_deref())
                .await?;
            terminal::report(format_args!(
                "started {name}: carry on with `ctxmem chat -c {name}`"
            ));
        }
        conversations::report_rules_left_out(&hand_off);
        if hand_off.state.is_empty() {
            terminal::report("note: no goal, rule or conclusion was found");
        }
        self.output
            .show(&hand_off, |hand_off| hand_off.state.to_string())
    }
}
