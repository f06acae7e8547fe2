//! A conversation's working state, and settling a phase into it.

use ctxmem_context::{StatePart, WorkingState};
use ctxmem_store::{ConversationInfo, Kind};

use super::session::OFFERED_MEMORIES;
use super::{Session, aside, goal};
use crate::memory::Recalled;
use crate::{Error, HandOff};

/// The state may take this part of the budget, since no compaction touches it.
const STATE_PART: usize = 2;
/// One phase may add this part.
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

    /// The state that a new conversation would need to carry this one on. Nothing is changed.
    pub async fn hand_off(&self) -> Result<HandOff, Error> {
        let info = self.conversation().info().await?;
        self.concluded(&info, &info.state).await
    }

    /// Starts a conversation in the same project, with this working state and nothing else.
    pub async fn follow_with(
        &self,
        name: Option<&str>,
        state: &WorkingState,
    ) -> Result<Self, Error> {
        let (text, project) = (
            self.checked(state)?,
            self.conversation().info().await?.project,
        );
        let next = self.agent.start(self.user.name(), name).await?;
        next.conversation().set_project(project.as_deref()).await?;
        next.conversation().set_state(&text).await?;
        Ok(next)
    }

    /// Ends a phase: its conclusions go into the working state, after any that are given, and the
    /// next context holds none of its turns. They can still be recalled and expanded.
    pub async fn settle(&mut self, conclusions: &[&str]) -> Result<HandOff, Error> {
        let info = self.conversation().info().await?;
        let mut state = WorkingState::parse(&info.state);
        for conclusion in conclusions {
            state.add(StatePart::Findings, conclusion);
        }
        let settled = self.concluded(&info, &state.to_string()).await?;
        let text = self.checked(&settled.state)?;
        self.conversation().settle(&text, info.messages).await?;
        Ok(settled)
    }

    /// The user's rules from the state, this phase and long-term memory.
    pub(crate) async fn standing_rules(&self, goal: &str) -> Result<Vec<String>, Error> {
        let mut rules = self.fitter.rules();
        if let Some(memory) = &self.memory {
            for Recalled { memory, .. } in
                memory.recall(&self.place, goal, OFFERED_MEMORIES).await?
            {
                let is_known = rules.iter().any(|rule| rule.contains(&memory.text));
                rules.extend((memory.kind == Kind::Rule && !is_known).then_some(memory.text));
            }
        }
        Ok(rules)
    }

    async fn concluded(&self, info: &ConversationInfo, state: &str) -> Result<HandOff, Error> {
        let (budget, counter) = (self.fitter.budget(), self.agent.settings.counter());
        let max_tokens = (counter.text(state) + budget / PHASE_PART).min(budget / STATE_PART);
        let messages = self.conversation().messages(0..info.messages).await?;
        let engine = &self.agent.engine;
        engine
            .hand_off(messages, info.fresh_start, state, counter, max_tokens)
            .await
    }

    fn checked(&self, state: &WorkingState) -> Result<String, Error> {
        let text = state.to_string();
        let (tokens, budget) = (
            self.agent.settings.counter().text(&text),
            self.fitter.budget(),
        );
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
        let (budget, counter) = (self.agent.settings.budget(), self.agent.settings.counter());
        let index = aside::index(&artifacts, budget, counter);
        Ok(format!("{}\n\n{index}", info.state.trim_end()))
    }
}
