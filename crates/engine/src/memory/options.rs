//! How memory works, and where the user is.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use ctxmem_llm::Client;
use ctxmem_store::{ConversationInfo, Scope};
use jiff::Timestamp;

use super::Policy;
use super::candidate::Reach;
use crate::Search;

/// With the small sentence models, unrelated texts seldom have a higher cosine.
const SIMILARITY_FLOOR: f32 = 0.25;

pub(super) type Writing = tokio::sync::Mutex<()>;

/// How memories are learned, found and limited. The default needs no model and sets no limit.
#[derive(Clone)]
pub struct MemoryOptions {
    pub(super) search: Search,
    pub(super) similarity_floor: f32,
    pub(super) model: Option<Client>,
    pub(super) capacity: Option<(usize, Policy)>,
    pub(super) now: Option<Timestamp>,
    writers: Arc<Mutex<HashMap<String, Weak<Writing>>>>,
}

impl Default for MemoryOptions {
    fn default() -> Self {
        Self {
            search: Search::default(),
            similarity_floor: SIMILARITY_FLOOR,
            model: None,
            capacity: None,
            now: None,
            writers: Arc::default(),
        }
    }
}

impl MemoryOptions {
    /// One lock for each user, shared by all who have a clone of these options. Otherwise two
    /// requests at once could each add the same memory.
    pub(super) fn writing_for(&self, user: &str) -> Arc<Writing> {
        let mut writers = self.writers.lock().unwrap_or_else(PoisonError::into_inner);
        writers
            .get(user)
            .and_then(Weak::upgrade)
            .unwrap_or_else(|| {
                if writers.len() == writers.capacity() {
                    writers.retain(|_, lock| lock.strong_count() > 0);
                }
                let lock = Arc::default();
                writers.insert(user.to_owned(), Arc::downgrade(&lock));
                lock
            })
    }

    /// Lets go of the names of users whose memory nobody is using.
    pub(crate) fn drop_idle_users(&self) {
        let mut writers = self.writers.lock().unwrap_or_else(PoisonError::into_inner);
        writers.retain(|_, lock| lock.strong_count() > 0);
    }

    /// Finds memories this way.
    #[must_use]
    pub fn with_search(self, search: Search) -> Self {
        Self { search, ..self }
    }

    /// The least cosine at which a memory is found by its vector: 0.25 unless set.
    #[must_use]
    pub fn with_similarity_floor(self, similarity_floor: f32) -> Self {
        Self {
            similarity_floor,
            ..self
        }
    }

    /// Has this model decide what to learn. With an offline client, the rules do.
    #[must_use]
    pub fn with_model(self, client: Client) -> Self {
        let model = (!client.is_offline()).then_some(client);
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

/// Where the user is now. The default is in no conversation and no project.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Place {
    pub(super) conversation: Option<String>,
    pub(super) project: Option<String>,
}

impl Place {
    /// In this stored conversation, and in its project.
    pub(crate) fn of_conversation(info: &ConversationInfo) -> Self {
        Self {
            conversation: Some(info.name.clone()),
            project: info.project.clone(),
        }
    }

    /// In the stored conversation of this name.
    #[must_use]
    pub fn conversation(mut self, name: impl Into<String>) -> Self {
        self.conversation = Some(name.into());
        self
    }

    /// In the project of this name.
    #[must_use]
    pub fn project(mut self, name: impl Into<String>) -> Self {
        self.project = Some(name.into());
        self
    }

    /// The place from which `scope` is seen.
    pub(super) fn of(scope: &Scope) -> Self {
        match scope {
            Scope::Project(name) => Self::default().project(name),
            Scope::Conversation(name) => Self::default().conversation(name),
            _ => Self::default(),
        }
    }

    /// `None` if what reaches this far has nowhere to be kept.
    pub(super) fn scope(&self, reach: Reach) -> Option<Scope> {
        let project = self.project.clone().map(Scope::Project);
        let conversation = self.conversation.clone().map(Scope::Conversation);
        match reach {
            Reach::Everywhere => Some(Scope::User),
            Reach::Work => project.or(Some(Scope::User)),
            Reach::Task => project.or(conversation),
            Reach::Conversation => conversation,
        }
    }
}
