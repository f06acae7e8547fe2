//! Commands that carry on in another conversation.

use anyhow::Result;
use ctxmem_context::{StatePart, WorkingState};

use crate::commands::chat::repl::Repl;
use crate::terminal::aside;
use crate::views::conversations;

impl Repl {
    pub(super) async fn back(&mut self, checkpoint: Option<&str>) -> Result<()> {
        let conversation = self.session.conversation();
        let Some(checkpoint) = checkpoint else {
            let all = conversation.checkpoints().await?;
            return self
                .output
                .list(&all, "there are no checkpoints", conversations::checkpoint);
        };
        let went = conversation.go_back(checkpoint).await?;
        aside(format_args!(
            "all that was said is kept as {}",
            went.set_aside
        ));
        conversations::report_later_memories(&self.user, &went).await?;
        self.carry_on_in(went.conversation.name()).await
    }

    pub(super) async fn carry_on_in(&mut self, name: &str) -> Result<()> {
        let session = self.agent.resume(self.user.name(), name).await?;
        self.move_to(session, true).await
    }

    pub(super) async fn start_new(&mut self, name: Option<&str>) -> Result<()> {
        let mut state = WorkingState::default();
        if let Some(goal) = &self.new_goal {
            state.set(StatePart::Goal, goal);
        }
        let session = self.session.follow_with(name, &state).await?;
        self.move_to(session, false).await
    }

    pub(super) async fn hand_off(&mut self, name: Option<&str>) -> Result<()> {
        let hand_off = self.session.hand_off().await?;
        let next = hand_off
            .start(&self.user, name, Some(self.session.conversation()))
            .await?;
        conversations::report_gaps(&hand_off);
        self.output
            .show(&hand_off, |hand_off| hand_off.state.to_string())?;
        let session = self.agent.resume(self.user.name(), next.name()).await?;
        self.move_to(session, hand_off.new_task_at.is_none()).await
    }
}
