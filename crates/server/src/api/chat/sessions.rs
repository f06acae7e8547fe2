//! The sessions of recent turns, which hold their conversations counted and compacted.

use ctxmem_engine::{Agent, Cache, Session};

use crate::admission::{Admission, estimate};
use crate::failure::Outcome;

/// The conversation's id, the budget, the strategy, and whether tools are offered.
type Key = (u64, usize, String, bool);

pub(crate) struct Sessions(Cache<Key, Session>);

impl Sessions {
    pub(crate) fn new(bytes: usize) -> Self {
        Self(Cache::new(bytes))
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0.bytes()
    }

    /// Replaces a session that was just opened with one that was kept, if there is one, and
    /// reserves the memory for its conversation.
    pub(crate) async fn swap_in(
        &self,
        admission: &Admission,
        agent: &Agent,
        opened: &mut Session,
    ) -> Outcome<()> {
        let kept = self.0.take(&key(agent, opened));
        let conversation = opened.conversation();
        let bytes = match kept.filter(|kept| kept.conversation().name() == conversation.name()) {
            Some(kept) => {
                *opened = kept;
                opened.recall_as(agent);
                opened.heap_bytes()
            }
            // With no snapshot for these settings, all of it is read.
            None => {
                let info = conversation.info().await?;
                let bytes = conversation.bytes(0..info.messages).await?;
                estimate::for_fitting(bytes, info.tokens as usize, info.messages)
            }
        };
        admission.reserve_up_to(bytes).await
    }

    pub(crate) fn keep(&self, agent: &Agent, session: Session) {
        let bytes = session.heap_bytes();
        self.0.put(key(agent, &session), session, bytes);
    }

    /// Drops the sessions of the conversations with these ids.
    pub(crate) fn evict(&self, ids: &[u64]) {
        self.0.retain(|(id, ..)| !ids.contains(id));
    }
}

fn key(agent: &Agent, session: &Session) -> Key {
    let settings = agent.settings();
    (
        session.conversation().id(),
        settings.budget(),
        settings.strategy().name().to_owned(),
        agent.offers_tools(),
    )
}
