//! The chat's slash commands.

mod branches;
mod history;
mod memory;
mod state;
mod syntax;

use anyhow::{Context as _, Result, bail};
use ctxmem_engine::Brief;
use ctxmem_engine::memory::Note;

pub(super) use self::syntax::names;
use self::syntax::{COMMANDS, Typed, file, usage};
use super::repl::Repl;
use crate::views::conversations;
use crate::{files, terminal};

pub(super) enum Flow {
    Go,
    Quit,
}

impl Repl {
    pub(super) async fn take(&mut self, line: &str) -> Result<Flow> {
        if line.trim().is_empty() {
            return Ok(Flow::Go);
        }
        match syntax::read(line) {
            Typed::Command(name, _) if ["quit", "exit", "q"].contains(&name.as_str()) => {
                return Ok(Flow::Quit);
            }
            Typed::Command(name, rest) => {
                // A command may be the way to repair a state file that is refused.
                let was_in_sync = self.sync_state().await.is_ok();
                self.command(&name, rest).await?;
                match self.sync_state().await {
                    Err(error) if !was_in_sync => terminal::report(format_args!("note: {error:#}")),
                    synced => synced?,
                }
            }
            Typed::Message(text) => {
                self.sync_state().await?;
                self.say(text).await?;
                self.sync_state().await?;
            }
        }
        Ok(Flow::Go)
    }

    async fn command(&mut self, name: &str, rest: &str) -> Result<()> {
        let given = Some(rest).filter(|rest| !rest.is_empty());
        let needed = || given.with_context(|| format!("usage: {}", usage(name)));
        match name {
            "help" | "?" => self
                .output
                .show(&COMMANDS.lines().collect::<Vec<_>>(), |_| COMMANDS.into()),
            "receipt" => self
                .output
                .show(&self.last_context().await?.receipt, history::receipt),
            "context" => self.show_context().await,
            "history" => self.history(given).await,
            "search" => self.search(needed()?).await,
            "expand" => self.expand(needed()?).await,
            "memories" | "memory" | "mem" => self.memories(given).await,
            "remember" => {
                let decision = self.memory()?.add(Note::new(needed()?)).await?;
                self.output.show(&decision, ToString::to_string)
            }
            "forget" => self.forget(needed()?).await,
            "erase" => self.erase(needed()?).await,
            "state" => self.state(rest).await,
            "settle" => {
                let state = self.session.settle(given.as_slice()).await?;
                self.context = None;
                self.output.show(&state, ToString::to_string)
            }
            "pin" => self.pin(given, true).await,
            "unpin" => self.pin(Some(needed()?), false).await,
            "pins" => self.pins().await,
            "aside" => self.aside(given).await,
            "delegate" => {
                let brief: Brief = files::text(&file(needed()?)?)?.parse()?;
                self.output
                    .show(&self.session.delegate(&brief).await?, ToString::to_string)
            }
            "checkpoint" => {
                let checkpoint = self.session.conversation().checkpoint(given).await?;
                self.output.show(&checkpoint, conversations::checkpoint)
            }
            "back" => self.back(given).await,
            "fork" => {
                let fork = self.session.conversation().fork(given, None).await?;
                self.carry_on_in(fork.name()).await
            }
            "new" => self.start_new(given).await,
            "handoff" => self.hand_off(given).await,
            _ => {
                bail!(
                    "there is no command /{name}: /help lists them; to send such text, put it in quotes"
                )
            }
        }
    }
}
