//! The sessions of recent turns, which hold their conversations counted and compacted.

use std::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ctxmem_engine::{Agent, Session};
use lru::LruCache;

const MOST_SESSIONS: NonZeroUsize = NonZeroUsize::MIN.saturating_add(255);

/// The conversation's id, the budget and the strategy.
type Key = (u64, usize, String);

pub(crate) struct Sessions(Mutex<LruCache<Key, Session>>);

impl Default for Sessions {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(MOST_SESSIONS)))
    }
}

impl Sessions {
    /// Replaces a session that was just opened with one that was kept, if there is one.
    pub(super) fn swap_in(&self, agent: &Agent, opened: &mut Session) {
        let kept = self.all().pop(&key(agent, opened));
        if let Some(kept) =
            kept.filter(|kept| kept.conversation().name() == opened.conversation().name())
        {
            *opened = kept;
        }
    }

    pub(super) fn keep(&self, agent: &Agent, session: Session) {
        self.all().put(key(agent, &session), session);
    }

    /// Drops the sessions of the conversations with these ids.
    pub(crate) fn evict(&self, ids: &[u64]) {
        let mut all = self.all();
        let keys = all.iter().map(|(key, _)| key);
        for key in Vec::from_iter(keys.filter(|key| ids.contains(&key.0)).cloned()) {
            all.pop(&key);
        }
    }

    fn all(&self) -> MutexGuard<'_, LruCache<Key, Session>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn key(agent: &Agent, session: &Session) -> Key {
    let settings = agent.settings();
    (
        session.conversation().id(),
        settings.budget(),
        settings.strategy().name().to_owned(),
    )
}
