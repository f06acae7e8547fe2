//! Who sent a request, and what they chose.

use std::sync::Arc;

use ctxmem_context::{Message, Strategy};
use ctxmem_message::Transcript;
use ctxmem_store::Resent;
use jiff::tz::TimeZone;

/// The fields in which apps tell a provider their own users and sessions apart.
const END_USER_FIELDS: [&str; 3] = ["user", "safety_identifier", "prompt_cache_key"];

/// The sender of a request to a [`Relay`](super::Relay).
#[derive(Clone)]
#[must_use]
pub struct Caller {
    pub(super) user: String,
    pub(super) is_named: bool,
    pub(super) teaches: bool,
    pub(super) budget: Option<usize>,
    pub(super) strategy: Option<Arc<dyn Strategy>>,
    pub(super) recalls: bool,
    pub(super) project: Option<String>,
    pub(super) time_zone: Option<TimeZone>,
    conversation: Option<String>,
    credentials: Vec<u8>,
}

impl Caller {
    /// This user, whose long-term memories are recalled and learned.
    pub fn named(user: impl Into<String>) -> Self {
        Self {
            is_named: true,
            ..Self::unnamed(user)
        }
    }

    /// Someone whose requests are stored under this user, and who sees nothing but their own history.
    /// That user does not see it.
    pub fn unnamed(user: impl Into<String>) -> Self {
        Self {
            user: user.into(),
            is_named: false,
            teaches: true,
            budget: None,
            strategy: None,
            recalls: true,
            project: None,
            time_zone: None,
            conversation: None,
            credentials: Vec::new(),
        }
    }

    /// Tells unnamed callers apart by a digest of their credentials.
    pub fn with_credentials(self, digest: impl Into<Vec<u8>>) -> Self {
        let credentials = digest.into();
        Self {
            credentials,
            ..self
        }
    }

    /// Whether to learn from a named user's request. Memories are recalled either way.
    pub fn with_learning(self, teaches: bool) -> Self {
        Self { teaches, ..self }
    }

    /// Whether a named user's request gets memories, and quotes from their other conversations.
    pub fn with_recall(self, recalls: bool) -> Self {
        Self { recalls, ..self }
    }

    /// Puts the conversation in this project, to which recall then keeps.
    pub fn with_project(self, name: impl Into<String>) -> Self {
        let project = Some(name.into());
        Self { project, ..self }
    }

    /// The user's time zone, which decides what day it is.
    pub fn with_time_zone(self, time_zone: TimeZone) -> Self {
        let time_zone = Some(time_zone);
        Self { time_zone, ..self }
    }

    /// Stores the history under this name.
    pub fn with_conversation(self, name: impl Into<String>) -> Self {
        let conversation = Some(name.into());
        Self {
            conversation,
            ..self
        }
    }

    /// Fits to this budget, and not the relay's.
    pub fn with_budget(self, budget: usize) -> Self {
        let budget = Some(budget);
        Self { budget, ..self }
    }

    /// Fits with this strategy, and not the relay's.
    pub fn with_strategy(self, strategy: Arc<dyn Strategy>) -> Self {
        let strategy = Some(strategy);
        Self { strategy, ..self }
    }

    pub(super) fn resent(&self, request: &Transcript, messages: Vec<Message>) -> Resent {
        let mut client = Vec::new();
        if !self.is_named {
            client.push(0);
            client.extend(&self.credentials);
        }
        if !self.is_named || self.conversation.is_none() {
            let in_metadata = request
                .field("metadata")
                .and_then(|fields| fields.get("user_id"));
            let ids = (END_USER_FIELDS.map(|name| request.field(name)), in_metadata);
            client.extend(serde_json::to_vec(&ids).unwrap_or_default());
        }
        // The same opening in two projects starts two conversations.
        if let Some(project) = self
            .project
            .as_ref()
            .filter(|_| self.conversation.is_none())
        {
            client.extend(project.as_bytes());
        }
        let mut resent = Resent::new(messages)
            .from_client(&client)
            .teaching(self.teaches);
        if !self.is_named {
            resent = resent.private();
        }
        if let Some(name) = &self.conversation {
            resent = resent.named(name);
        }
        resent
    }

    /// A caller with no account gets nothing from the store: no state, and no message but its own.
    pub(super) fn has_account(&self) -> bool {
        self.is_named || self.conversation.is_some()
    }
}
