//! Commands for what stays in every context: the state, pins and what was put aside.

use anyhow::{Context as _, Result, bail};
use ctxmem_context::{Handle, StatePart, WorkingState};
use ctxmem_engine::put_aside;
use ctxmem_message::Role;

use super::syntax::{file, usage};
use crate::commands::chat::repl::Repl;
use crate::commands::chat::state_file;
use crate::files;
use crate::terminal::aside;
use crate::views::conversations::{Aside, Shown};

/// How far back `/pin` looks for the user's last message.
const LAST_TURN: usize = 100;

impl Repl {
    pub(super) async fn state(&mut self, rest: &str) -> Result<()> {
        let mut state = self.session.state().await?;
        // "To do" and "next step" are two words.
        let names = rest
            .match_indices(' ')
            .take(2)
            .map(|(at, _)| rest.split_at(at));
        let (word, text) = names
            .filter(|(name, _)| StatePart::named(name).is_some())
            .last()
            .unwrap_or((rest, ""));
        let new_goal = match (word, StatePart::named(word).filter(|_| !text.is_empty())) {
            ("", _) => None,
            ("edit", _) => state_file::edit(&mut self.session).await?,
            ("clear", _) => self.session.set_state(&WorkingState::default()).await?,
            (_, Some(part)) => {
                match part {
                    StatePart::Goal | StatePart::Next => state.set(part, text),
                    StatePart::Done => state.finish(text),
                    _ => _ = state.add(part, text),
                }
                self.session.set_state(&state).await?
            }
            _ => bail!("usage: {}", usage("state")),
        };
        let state = self.session.state().await?;
        if state.is_empty() && !self.output.json {
            aside("the state is empty: `/state goal TEXT` or `/state edit` starts it")
        } else {
            self.output.show(&state, ToString::to_string)?
        }
        self.suggest(new_goal);
        Ok(())
    }

    pub(super) async fn pin(&mut self, number: Option<&str>, pinned: bool) -> Result<()> {
        let conversation = self.session.conversation();
        let index = match number {
            Some(number) => {
                let handle =
                    format!("m{}", number.trim_start_matches(['m', '#'])).parse::<Handle>();
                let range = handle
                    .ok()
                    .map(|handle| handle.range())
                    .filter(|range| range.len() == 1);
                range
                    .context("give one message's number, as /history shows it")?
                    .start
            }
            None => {
                let len = conversation.info().await?.messages;
                let first = len.saturating_sub(LAST_TURN);
                let newest = conversation.messages(first..len).await?;
                let last = newest
                    .iter()
                    .rposition(|message| message.role() == Role::User);
                first + last.context("you have said nothing yet")?
            }
        };
        self.session.set_pinned(index, pinned).await?;
        let (number, negation) = (index + 1, if pinned { "" } else { "no longer " });
        let done = serde_json::json!({"message": number, "pinned": pinned});
        self.output
            .show(&done, |_| format!("m{number} is {negation}pinned"))
    }

    pub(super) async fn pins(&self) -> Result<()> {
        let conversation = self.session.conversation();
        let mut shown = Vec::new();
        for index in conversation.pins().await? {
            shown.extend(Shown::all(
                index,
                &conversation.messages(index..index + 1).await?,
            ));
        }
        self.output.list(&shown, "nothing is pinned", Shown::view)
    }

    pub(super) async fn aside(&mut self, path: Option<&str>) -> Result<()> {
        let conversation = self.session.conversation();
        let earlier = conversation.artifacts().await?;
        let (name, content) = match (path, &self.refused) {
            (Some(path), _) => (
                files::label(&file(path)?),
                files::text_as_it_is(&file(path)?)?,
            ),
            (None, Some(refused)) => (
                format!("pasted text {}", earlier.len() + 1),
                refused.clone(),
            ),
            (None, None) => {
                let all: Vec<Aside> = earlier.into_iter().map(Aside::from).collect();
                return self.output.list(&all, "nothing was put aside", Aside::view);
            }
        };
        let info = put_aside(conversation, &name, None, &content).await?;
        self.refused.take_if(|_| path.is_none());
        self.output.show(&Aside::from(info), Aside::view)
    }
}
