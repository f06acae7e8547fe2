//! `ctxmem chat`.

mod lines;
mod meter;
mod repl;
mod screen;
mod slash;
mod state_file;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use ctxmem_engine::{Agent, Session};
use ctxmem_store::User;
use tokio::runtime::Runtime;

use self::lines::Lines;
use self::repl::Repl;
use self::slash::Flow;
use crate::flags::{AgentFlags, Database};
use crate::views::Output;
use crate::{files, terminal};

const EXAMPLES: &str = "Examples:
  ctxmem chat --user ana
  ctxmem chat --user ana --conversation billing --budget 3000 --state STATE.md
  ctxmem chat --user ana --message 'Where do I live?'

The model is the one in OPENAI_BASE_URL, OPENAI_API_KEY and OPENAI_MODEL, or in .env. With none,
the chat is offline and answers by quoting its context. Piped input is one message a line.";

/// A script's lines come faster than the background could embed them, and then the process ends.
const SCRIPT_WAIT: Duration = Duration::from_secs(5);

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Chat {
    /// Carry on the conversation of this name, or start it [default: start a new one]
    #[arg(short, long, value_name = "NAME")]
    conversation: Option<String>,
    /// Carry on the user's latest conversation that no other client writes
    #[arg(short, long, alias = "continue", conflicts_with = "conversation")]
    resume: bool,
    /// Say this, print the answer and leave; may be given several times
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    message: Vec<String>,
    /// The project that the conversation belongs to, whose memories it shares
    #[arg(long, value_name = "NAME", value_parser = crate::flags::project_name)]
    project: Option<String>,
    /// The system prompt of a new conversation
    #[arg(long, value_name = "TEXT")]
    system: Option<String>,
    /// A Markdown file that is kept the same as the working state, so that you can edit it
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    database: Database,
    #[command(flatten)]
    agent_flags: AgentFlags,
}

impl Chat {
    /// Lines are read outside the runtime, since reading blocks.
    pub(crate) fn run(&self, runtime: &Runtime) -> Result<()> {
        ensure!(
            !self.state.as_deref().is_some_and(files::is_stdin),
            "--state needs a file: it is written as well as read"
        );
        let mut lines = Lines::new(&self.message, slash::names())?;
        let is_live = lines.is_terminal();
        let mut repl = runtime.block_on(self.enter(is_live))?;
        let outcome = loop {
            let flow = lines.next().and_then(|line| match line {
                Some(line) => runtime.block_on(repl.take(&line)),
                None => Ok(Flow::Quit),
            });
            match flow {
                Ok(Flow::Go) => {}
                Ok(Flow::Quit) => break Ok(()),
                // A person can try again; a script must not go on as if the line had worked.
                Err(error) if is_live && !error.is::<lines::Broken>() => {
                    terminal::report(format_args!("error: {error:#}"));
                }
                Err(error) => break Err(error),
            }
        };
        let left = runtime.block_on(repl.leave());
        outcome.and(left)
    }

    async fn enter(&self, is_live: bool) -> Result<Repl> {
        let store = self.database.create().await?;
        let user = store.user(self.database.user_name())?;
        let wait = if is_live { Duration::ZERO } else { SCRIPT_WAIT };
        let mut agent = self.agent_flags.agent(store.clone(), wait).await?;
        if is_live {
            let (search, name) = (agent.engine().search().clone(), user.name().to_owned());
            tokio::spawn(async move { search.keep_up(&store, Some(&name)).await });
        }
        if let Some(system) = &self.system {
            agent = agent.with_system_prompt(system);
        }
        let session = self.session(&agent, &user).await?;
        let opening = session.conversation().messages(0..1).await?;
        if self
            .system
            .as_ref()
            .is_some_and(|given| opening.first().is_none_or(|first| first.text() != given))
        {
            terminal::report(
                "note: --system is for a new conversation, and this one keeps its own",
            );
        }
        if self.project.is_some() {
            session
                .conversation()
                .set_project(self.project.as_deref())
                .await?;
        }
        let mut repl = Repl::new(
            agent,
            user,
            session,
            Output {
                on_one_line: true,
                ..self.output
            },
            is_live,
        );
        if let Some(path) = &self.state {
            repl.keep_state_in(path).await?;
        }
        repl.greet().await?;
        Ok(repl)
    }

    async fn session(&self, agent: &Agent, user: &User) -> Result<Session> {
        let latest = if self.resume {
            let all = user.conversations(0, usize::MAX).await?;
            let own = all.into_iter().find(|info| !info.proxied);
            own.map(|info| info.name)
        } else {
            None
        };
        Ok(match self.conversation.as_ref().or(latest.as_ref()) {
            Some(name) => agent.open(user.name(), name).await?,
            None => agent.start(user.name(), None).await?,
        })
    }
}
