//! A conversation's working state, and settling a phase into it.

use ctxmem_context::{Message, StatePart, WorkingState};
use ctxmem_store::{ConversationInfo, Kind};

use super::{Session, aside, goal};
use crate::hand_off::{Opening, Phase, remove_summaries};
use crate::log::report_reading;
use crate::memory::Recalled;
use crate::{Error, HandOff};

/// The state may take one part in this many of the budget, since no compaction touches it.
const STATE_PART: usize = 2;
/// One phase may add one part in this many, which leaves room for the next.
const PHASE_PART: usize = 4;

impl Session {
    /// The working state, as it was last written.
    pub async fn state(&self) -> Result<WorkingState, Error> {
        Ok(WorkingState::parse(
            &self.conversation().info().await?.state,
        ))
    }

    /// Replaces the working state, which may take up to half the budget. Returns the new goal if
    /// it has nothing in common with the old one: see [`Turn::new_goal`](crate::Turn::new_goal).
    pub async fn set_state(&mut self, state: &WorkingState) -> Result<Option<String>, Error> {
        let text = self.checked(state)?;
        let new_goal = goal::replaced(&self.state().await?, state);
        self.conversation().set_state(&text).await?;
        Ok(new_goal)
    }

    /// The state that a new conversation would need to carry this one on. Nothing is changed until
    /// [`HandOff::start`].
    pub async fn hand_off(&self) -> Result<HandOff, Error> {
        let (conversation, counter) = (self.conversation(), self.agent.settings.counter());
        let max_tokens = self.room_after(&conversation.info().await?.state);
        self.agent
            .engine
            .hand_off_stored(conversation, counter, max_tokens)
            .await
    }

    /// Starts a conversation for another task: it has this one's project and opening instructions,
    /// and the given state.
    pub async fn follow_with(
        &self,
        name: Option<&str>,
        state: &WorkingState,
    ) -> Result<Self, Error> {
        let text = self.checked(state)?;
        let opening = match Opening::of(self.conversation()).await {
            Err(Error::Store(ctxmem_store::Error::NoSuchConversation(_))) => Opening {
                instructions: Vec::from_iter(
                    self.agent.system_prompt.as_ref().map(Message::system),
                ),
                project: None,
            },
            opening => opening?,
        };
        let next = opening.start(&self.user, name, &text, Vec::new()).await?;
        Ok(self.agent.session(self.user.clone(), next).started_here())
    }

    /// Ends a phase: its conclusions go into the working state, after any that are given, and the
    /// next context holds none of its turns. They can still be recalled and expanded.
    ///
    /// The user's likeliest standing instructions all go into the state, in place of older turns
    /// and summaries if need be. If they cannot all fit, nothing is changed.
    pub async fn settle(&mut self, conclusions: &[&str]) -> Result<WorkingState, Error> {
        let info = self.follow_name().await?;
        let mut state = WorkingState::parse(&info.state);
        for conclusion in conclusions {
            state.add(StatePart::Findings, conclusion);
        }
        report_reading(info.messages);
        let (engine, counter) = (&self.agent.engine, self.agent.settings.counter());
        let messages = self.conversation().messages(0..info.messages).await?;
        let conclude = async |state: &WorkingState, max_tokens| {
            let phase = Phase {
                messages: messages.clone(),
                start: info.fresh_start,
                state: &state.to_string(),
            };
            engine.conclude(phase, counter, max_tokens).await
        };
        let mut settled = conclude(&state, self.room_after(&state.to_string())).await?;
        if !settled.rules_left_out.is_empty() {
            remove_summaries(&mut state);
            settled = conclude(&state, self.budget() / STATE_PART).await?;
        }
        if let Some(rule) = settled.rules_left_out.first() {
            return Err(Error::Input(format!(
                "half the budget of {} has no room for all that the user laid down, such as \"{rule}\": \
                 shorten the working state or raise the budget",
                self.budget()
            )));
        }
        let text = self.checked(&settled.state)?;
        self.conversation().settle(&text, info.messages).await?;
        Ok(settled.state)
    }

    /// The user's rules from the state, this phase and long-term memory.
    pub(crate) async fn standing_rules(&self, goal: &str) -> Result<Vec<String>, Error> {
        let mut rules = self.fitter.rules();
        if let Some(memory) = &self.memory {
            for Recalled { memory, .. } in memory.recall(&self.place, goal, usize::MAX).await? {
                let is_known = rules.iter().any(|rule| rule.contains(&memory.text));
                rules.extend((memory.kind == Kind::Rule && !is_known).then_some(memory.text));
            }
        }
        Ok(rules)
    }

    /// The size that a state may grow to with one more phase.
    fn room_after(&self, state: &str) -> usize {
        let (budget, tokens) = (self.budget(), self.agent.settings.counter().text(state));
        (tokens + budget / PHASE_PART).min(budget / STATE_PART)
    }

    fn checked(&self, state: &WorkingState) -> Result<String, Error> {
        let text = state.to_string();
        let tokens = self.agent.settings.counter().text(&text);
        let budget = self.fitter.budget();
        if tokens > budget / STATE_PART {
            return Err(Error::Input(format!(
                "the working state has {tokens} tokens, over half the budget of {budget}: \
                 shorten it or raise the budget"
            )));
        }
        Ok(text)
    }

    /// What stands at the front of every context: the state, and a line for what was put aside.
    pub(super) async fn pinned_text(&self, info: &ConversationInfo) -> Result<String, Error> {
        let artifacts = self.conversation().artifacts().await?;
        let (budget, counter) = (self.budget(), self.agent.settings.counter());
        let index = aside::index(&artifacts, budget, counter);
        Ok(format!("{}\n\n{index}", info.state.trim_end()))
    }
}
