//! A chat under way: streaming the answer, and moving between conversations.

use std::path::Path;

use anyhow::{Context as _, Result};
use ctxmem_context::Context;
use ctxmem_engine::memory::{Decision, Verdict};
use ctxmem_engine::{Agent, Error, Session, Turn};
use ctxmem_llm::Finish;
use ctxmem_store::User;
use serde_json::json;

use super::meter;
use super::screen::Screen;
use super::state_file::StateFile;
use crate::terminal::{self, aside};
use crate::views::{Output, counted};

pub(super) struct Repl {
    pub agent: Agent,
    pub user: User,
    pub session: Session,
    pub output: Output,
    /// What the model saw last, and at which revision of the conversation.
    pub context: Option<(u64, Context)>,
    /// The last message that was too large to send, which `/aside` can still take.
    pub refused: Option<String>,
    /// The goal that a new conversation was suggested for.
    pub new_goal: Option<String>,
    state_file: Option<StateFile>,
    is_live: bool,
}

impl Repl {
    pub(super) fn new(
        agent: Agent,
        user: User,
        session: Session,
        output: Output,
        is_live: bool,
    ) -> Self {
        Self {
            agent,
            user,
            session,
            output,
            context: None,
            refused: None,
            new_goal: None,
            state_file: None,
            is_live,
        }
    }

    pub(super) async fn keep_state_in(&mut self, path: &Path) -> Result<()> {
        self.state_file = Some(StateFile::new(path, &mut self.session).await?);
        Ok(())
    }

    pub(super) async fn greet(&self) -> Result<()> {
        let client = self.agent.engine().client();
        if client.is_offline() {
            aside("offline: no model is in use, so answers quote the context")
        } else {
            aside(format_args!(
                "model {} at {}",
                client.model(),
                client.endpoint()
            ))
        }
        self.announce().await?;
        if self.is_live {
            aside("/help lists the commands, /quit leaves");
        }
        Ok(())
    }

    async fn announce(&self) -> Result<()> {
        let info = self.session.conversation().info().await?;
        let size = match info.messages {
            0 => "new".into(),
            count => counted(count, "message", "messages"),
        };
        aside(format_args!(
            "user {}, conversation {} ({size})",
            self.user.name(),
            info.name
        ));
        Ok(())
    }

    /// Carries on in another conversation. A state file follows only if the task does.
    pub(super) async fn move_to(&mut self, session: Session, is_same_task: bool) -> Result<()> {
        let left = std::mem::replace(&mut self.session, session);
        (self.context, self.new_goal) = (None, None);
        if self.state_file.take_if(|_| !is_same_task).is_some() {
            aside("the state file stays with the old conversation");
        }
        self.announce().await?;
        if self.output.json {
            terminal::print(json!({"conversation": self.session.conversation().info().await?}))?;
        }
        Ok(left.close().await?)
    }

    pub(super) async fn leave(mut self) -> Result<()> {
        let synced = self.sync_state().await;
        report_learned(&self.session.finish_learning().await?);
        if let Some(spending) = self
            .agent
            .learning_spending()
            .filter(|spent| spent.calls > 0)
        {
            aside(crate::views::memories::cost(spending));
        }
        self.session.close().await?;
        synced
    }

    pub(super) async fn sync_state(&mut self) -> Result<()> {
        if let Some(file) = &mut self.state_file {
            let new_goal = file.sync(&mut self.session).await?;
            self.suggest(new_goal);
        }
        Ok(())
    }

    pub(super) fn suggest(&mut self, new_goal: Option<String>) {
        if new_goal.is_some() {
            aside(
                "this looks like a new goal: /new starts a conversation for it, and the old task's constraints stay behind",
            );
            self.new_goal = new_goal;
        }
    }

    pub(super) async fn say(&mut self, text: &str) -> Result<()> {
        self.new_goal = None;
        let mut screen = Screen::new(self.output.json);
        let interrupted = async {
            // Where Ctrl-C cannot be caught, or no person is there, it ends the process as usual.
            if !self.is_live || tokio::signal::ctrl_c().await.is_err() {
                std::future::pending::<()>().await;
            }
        };
        let said = tokio::select! {
            said = self.session.say(text, |event| screen.show(event)) => Some(said),
            () = interrupted => None,
        };
        screen.end_line();
        match said {
            None => aside("stopped; the reply is not stored"),
            Some(Err(error @ Error::MessageTooLarge { .. })) => {
                self.refused = Some(text.to_owned());
                return Err(error)
                    .context("the message was not sent (/aside puts it aside under a handle)");
            }
            Some(Err(Error::Model(error))) if error.to_string().contains("tool") => {
                return Err(error)
                    .context("the model failed (if it takes no tools, use --no-tools)");
            }
            Some(said) => self.report(said?).await?,
        }
        Ok(screen.failure.map_or(Ok(()), Err)?)
    }

    async fn report(&mut self, turn: Turn) -> Result<()> {
        if self.output.json {
            let record = json!({
                "conversation": self.session.conversation().name(),
                "offline": self.agent.engine().client().is_offline(),
                "reply": turn.reply.text,
                "rounds": turn.rounds,
                "learned": turn.learned,
                "new_goal": turn.new_goal,
                "receipt": turn.context.receipt,
            });
            terminal::print(record)?;
        } else {
            aside(meter::line(&turn.context.receipt));
            report_learned(&turn.learned);
        }
        match (&turn.reply.refusal, &turn.reply.finish) {
            (Some(refusal), _) => aside(format_args!("the model declined: {refusal}")),
            _ if !turn.reply.tool_calls.is_empty() => {
                aside("the model kept calling tools, and was stopped")
            }
            (_, Finish::Stop) if turn.reply.text.trim().is_empty() => {
                aside("the model's reply was empty")
            }
            (_, Finish::Length) => aside("the reply was cut off at its token limit"),
            (_, Finish::ContentFilter) => aside("the provider withheld some of the reply"),
            _ => {}
        }
        self.suggest(turn.new_goal);
        let revision = self.session.conversation().info().await?.revision;
        self.context = Some((revision, turn.context));
        Ok(())
    }
}

fn report_learned(decisions: &[Decision]) {
    for decision in decisions {
        if decision.verdict != Verdict::Ignore {
            aside(format_args!("memory: {decision}"));
        }
        for memory in &decision.may_forget {
            let line = crate::views::memories::line(memory);
            aside(format_args!(
                "`/forget {}` forgets {}",
                memory.id,
                line.trim_start()
            ));
        }
    }
}
