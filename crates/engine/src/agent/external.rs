//! A session whose messages come from a client with each request, and not from the store.

use ctxmem_context::{Context, Fitter};
use ctxmem_store::{Conversation, ConversationInfo, User};

use super::{Agent, Session};
use crate::Error;
use crate::memory::{Place, Recalled};

/// Fits messages that its owner puts into the fitter, as a proxy does. The stored conversation adds
/// only the working state, summaries, search and memories, so it can never swap a message.
pub struct ExternalSession(Session);

impl ExternalSession {
    /// A session with no messages, no tools and no room held back for memory.
    pub fn new(agent: &Agent, user: User, conversation: Conversation) -> Self {
        let mut session = agent.session(user, conversation);
        let settings = agent.settings.clone().with_tools(Vec::new());
        session.fitter = Fitter::new(settings.with_memory_room(0));
        session.log.is_held = true;
        Self(session)
    }

    /// The agent that it was made with.
    pub fn agent(&self) -> &Agent {
        &self.0.agent
    }

    /// Its conversation, memory and lookups.
    pub fn session(&self) -> &Session {
        &self.0
    }

    /// Where its messages go.
    pub fn fitter(&mut self) -> &mut Fitter {
        &mut self.0.fitter
    }

    /// Takes over the stored conversation's place and revision, and how `agent` recalls. Says
    /// whether memories that were offered before are out of date.
    pub fn refresh(
        &mut self,
        agent: &Agent,
        info: &ConversationInfo,
        has_tool_calls: bool,
    ) -> bool {
        let is_stale = self.0.recall_as(agent) || info.revision != self.0.log.revision;
        self.0.log.revision = info.revision;
        self.0.place = Place::of_conversation(info).tool_work(has_tool_calls);
        is_stale
    }

    /// The working state, and a line for each thing that was put aside.
    pub async fn stored_state(&self, info: &ConversationInfo) -> Result<String, Error> {
        self.0.pinned_text(info).await
    }

    /// Offers the fitter what memory has on the newest user message. Gives the memories among it,
    /// unless there is nothing at all.
    pub async fn offer_memories(&mut self) -> Result<Option<Vec<Recalled>>, Error> {
        self.0.offer_memories().await
    }

    /// Fits the messages. The store's index is searched only if it `is_in_store`: it has just these
    /// messages, at the same places.
    pub async fn fit(&mut self, is_in_store: bool) -> Result<Context, Error> {
        self.0.log.is_searchable = is_in_store;
        self.0.fit().await
    }
}
