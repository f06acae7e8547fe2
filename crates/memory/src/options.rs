//! How memories are learned, found and limited.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use ctxmem_llm::{Client, Spending};
use jiff::Timestamp;

use crate::learning::Model;
use crate::{Policy, Search};

/// The locks that order one user's calls within this process.
#[derive(Default)]
pub(crate) struct Locks {
    /// Held from reading the related memories to writing the decision.
    pub writing: tokio::sync::Mutex<()>,
    /// Held while the model works through the waiting messages, which it must see in order.
    pub learning: tokio::sync::Mutex<()>,
    /// Shared by each [`Claim`](crate::Claim).
    pub claims: Arc<()>,
}

/// How memories are learned, found and limited. The default needs no model and sets no limit.
#[derive(Clone, Default)]
pub struct MemoryOptions {
    pub(crate) search: Search,
    pub(crate) model: Option<Arc<Model>>,
    pub(crate) capacity: Option<(usize, Policy)>,
    pub(crate) now: Option<Timestamp>,
    locks: Arc<Mutex<HashMap<String, Weak<Locks>>>>,
}

impl MemoryOptions {
    /// A user's locks, shared by all who have a clone of these options. Otherwise two requests at
    /// once could each add the same memory.
    pub(crate) fn locks_for(&self, user: &str) -> Arc<Locks> {
        let mut all = self.locks.lock().unwrap_or_else(PoisonError::into_inner);
        all.get(user).and_then(Weak::upgrade).unwrap_or_else(|| {
            if all.len() == all.capacity() {
                all.retain(|_, locks| locks.strong_count() > 0);
            }
            let locks = Arc::default();
            all.insert(user.to_owned(), Arc::downgrade(&locks));
            locks
        })
    }

    /// Lets go of the names of users whose memory nobody is using.
    pub fn drop_idle_users(&self) {
        let mut all = self.locks.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|_, locks| locks.strong_count() > 0);
    }

    /// What learning has cost under these options and their clones, if a model does it.
    pub fn spending(&self) -> Option<Spending> {
        self.model.as_deref().map(Model::spending)
    }

    /// Finds memories this way.
    #[must_use]
    pub fn with_search(self, search: Search) -> Self {
        Self { search, ..self }
    }

    /// Has this model decide what to learn. With an offline client, the sentence scorer does.
    #[must_use]
    pub fn with_model(self, client: Client) -> Self {
        let model = (!client.is_offline()).then(|| Arc::new(Model::new(client)));
        Self { model, ..self }
    }

    /// Keeps at most this many current memories, and evicts by `policy` as new ones come.
    #[must_use]
    pub fn with_capacity(self, capacity: usize, policy: Policy) -> Self {
        let capacity = Some((capacity, policy));
        Self { capacity, ..self }
    }

    /// Stops the clock at `now`, for tests and experiments.
    #[must_use]
    pub fn with_now(self, now: Timestamp) -> Self {
        let now = Some(now);
        Self { now, ..self }
    }
}
