//! Running the tool calls of the agent's model.

mod forget;
mod update_state;

use ctxmem_message::ToolCall;

use super::Session;
use crate::Error;
use crate::tools::definitions::{DELEGATE_TOOL, FORGET_TOOL, STATE_TOOL, as_result, unknown};
use crate::tools::{Lookup, Scope};

impl Session {
    /// Search and expand, as far as this session's model may reach: without long-term memory,
    /// nothing crosses from one conversation to another.
    pub fn lookup(&self) -> Lookup<'_> {
        let own = self.lookup_in(&[]);
        match &self.memory {
            Some(memory) => Lookup {
                memory: Some((memory, &self.place)),
                scope: Scope::User,
                ..own
            },
            None => own,
        }
    }

    /// Search and expand within these parts of this conversation, or all of it if there are none.
    pub(crate) fn lookup_in<'a>(&'a self, parts: &'a [crate::Reference]) -> Lookup<'a> {
        let (search, counter) = (&self.agent.engine.search, self.agent.settings.counter());
        Lookup {
            scope: Scope::Conversation(parts),
            ..Lookup::new(&self.user, Some(self.conversation()), search, counter)
        }
    }

    /// The result of one of a round's `calls`.
    pub(super) async fn run_tool(
        &mut self,
        call: &ToolCall,
        calls: usize,
        new_goal: &mut Option<String>,
    ) -> Result<String, Error> {
        let mut offered = self.fitter.tools().iter();
        let is_offered = offered.any(|tool| tool["function"]["name"] == call.name());
        let outcome = match call.name() {
            _ if !is_offered => Err(unknown(call)),
            STATE_TOOL => self.update_state(call, new_goal).await,
            FORGET_TOOL => self.forget_for_model(call).await,
            DELEGATE_TOOL => self.delegate_for_model(call).await,
            _ => self.lookup().run(call, calls, self.budget()).await,
        };
        outcome.or_else(as_result)
    }

    async fn delegate_for_model(&self, call: &ToolCall) -> Result<String, Error> {
        let conclusion = self.run_subtask(&call.arguments().parse()?).await?;
        Ok(conclusion.to_string())
    }
}
