//! A conversation's working state, what it puts aside, its sub-tasks and its context.

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use ctxmem_context::{Counter, WorkingState};
use ctxmem_engine::{Brief, Session, put_aside};
use ctxmem_message::{Dialect, Rendered};
use serde_json::json;

use crate::flags::{AgentFlags, DEFAULT_BUDGET, Database};
use crate::views::{Output, conversations};
use crate::{files, terminal};

async fn resume(database: &Database, conversing: &AgentFlags, name: &str) -> Result<Session> {
    let (store, user) = (database.open().await?, database.user_name());
    store.user(user)?.open(name).await?;
    Ok(conversing
        .agent_without_deadline(store)
        .await?
        .resume(user, name)
        .await?)
}

#[derive(Args)]
pub(super) struct State {
    /// The conversation
    name: String,
    /// Replace the state with this Markdown file, or - for standard input
    #[arg(long, value_name = "FILE")]
    set: Option<PathBuf>,
    /// Empty the state
    #[arg(long, conflicts_with = "set")]
    clear: bool,
}

impl State {
    pub(super) async fn run(&self, database: &Database, output: Output) -> Result<()> {
        let conversation = database.conversation(&self.name).await?;
        if let Some(file) = &self.set {
            let text = files::text(file)?;
            ensure!(
                !text.trim().is_empty(),
                "{} is empty: --clear empties the state",
                files::name(file)
            );
            conversation.set_state(&text).await?;
            let tokens = Counter::default().text(&text);
            if tokens > DEFAULT_BUDGET / 2 {
                terminal::report(format_args!(
                    "note: the state has {tokens} tokens, so chat with a --budget of {} or more",
                    2 * tokens
                ));
            }
        }
        if self.clear {
            conversation.set_state("").await?;
        }
        let state = WorkingState::parse(&conversation.info().await?.state);
        output.show(&state, ToString::to_string)
    }
}

#[derive(Args)]
pub(super) struct Settle {
    /// The conversation
    name: String,
    /// Conclusions of your own, which go in first
    conclusions: Vec<String>,
    #[command(flatten)]
    agent_flags: AgentFlags,
}

impl Settle {
    pub(super) async fn run(&self, database: &Database, output: Output) -> Result<()> {
        let mut session = resume(database, &self.agent_flags, &self.name).await?;
        let conclusions: Vec<&str> = self.conclusions.iter().map(String::as_str).collect();
        output.show(&session.settle(&conclusions).await?, ToString::to_string)
    }
}

#[derive(Args)]
pub(super) struct Aside {
    /// The conversation
    name: String,
    /// A text file, or - for standard input [default: list what was put aside]
    file: Option<PathBuf>,
    /// What it is [default: its first line]
    #[arg(long, value_name = "TEXT", requires = "file")]
    about: Option<String>,
    /// The name that its versions share [default: the file's path]
    #[arg(long = "as", value_name = "NAME", requires = "file")]
    label: Option<String>,
}

impl Aside {
    pub(super) async fn run(&self, database: &Database, output: Output) -> Result<()> {
        use conversations::Aside;
        let conversation = database.conversation(&self.name).await?;
        let Some(file) = &self.file else {
            let all: Vec<Aside> = conversation
                .artifacts()
                .await?
                .into_iter()
                .map(Aside::from)
                .collect();
            return output.list(&all, "nothing was put aside", Aside::view);
        };
        let label = self.label.clone().unwrap_or_else(|| files::label(file));
        let content = files::text_as_it_is(file)?;
        let info = put_aside(&conversation, &label, self.about.as_deref(), &content).await?;
        output.show(&Aside::from(info), Aside::view)
    }
}

#[derive(Args)]
pub(super) struct Delegate {
    /// The conversation
    name: String,
    /// A JSON or TOML file with goal, scope, output_schema, evidence and stop
    brief: PathBuf,
    #[command(flatten)]
    agent_flags: AgentFlags,
}

impl Delegate {
    pub(super) async fn run(&self, database: &Database, output: Output) -> Result<()> {
        let brief = files::text(&self.brief)?.parse::<Brief>();
        let brief = brief.with_context(|| files::name(&self.brief))?;
        let mut session = resume(database, &self.agent_flags, &self.name).await?;
        output.show(&session.delegate(&brief).await?, ToString::to_string)
    }
}

#[derive(Args)]
pub(super) struct Context {
    /// The conversation
    name: String,
    /// As if the user had just said this; it is not stored
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    query: Option<String>,
    #[command(flatten)]
    agent_flags: AgentFlags,
}

impl Context {
    pub(super) async fn run(&self, database: &Database, output: Output) -> Result<()> {
        let mut session = resume(database, &self.agent_flags, &self.name).await?;
        let context = match &self.query {
            Some(query) => session.context_for(query).await?,
            None => session.context().await?,
        };
        let messages = Rendered::array(&context.messages, Dialect::OpenAiChat);
        if output.json {
            return output.show(
                &json!({"messages": messages, "receipt": context.receipt}),
                |_| String::new(),
            );
        }
        terminal::print(messages.to_pretty())?;
        terminal::report(&context.receipt);
        Ok(())
    }
}
