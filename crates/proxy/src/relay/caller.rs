//! Who sent a request, and what they chose.

use ctxmem_context::Message;
use ctxmem_message::{Transcript, order};
use ctxmem_store::IncomingHistory;
use http::HeaderMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use crate::coding_agent::CodingAgent;
use crate::{Options, RequestLog, headers};

/// The fields in which apps tell a provider their own users and sessions apart.
const END_USER_FIELDS: [&str; 3] = ["user", "safety_identifier", "prompt_cache_key"];

/// The sender of a request.
#[derive(Clone)]
#[must_use]
pub struct Caller {
    /// The user under whom the request is stored.
    pub(super) owner: String,
    pub(super) options: Options,
    pub(super) coding_agent: Option<CodingAgent>,
    credentials: Vec<u8>,
    pub(super) log: RequestLog,
}

impl Caller {
    /// The user whom `options` name. If they name none, someone whose requests are stored under
    /// `owner`, who is told apart from others by the credentials in `headers`, and who sees
    /// nothing but their own history. The owner does not see it.
    pub fn new(owner: impl Into<String>, options: Options, headers: &HeaderMap) -> Self {
        Self {
            owner: options.user.clone().unwrap_or_else(|| owner.into()),
            credentials: headers::credentials_digest(headers),
            coding_agent: CodingAgent::from_headers(headers),
            options,
            log: RequestLog::default(),
        }
    }

    /// Has the request recorded in `log`.
    pub fn with_log(self, log: RequestLog) -> Self {
        Self { log, ..self }
    }

    /// Someone with no options and no credentials.
    pub fn unnamed(owner: impl Into<String>) -> Self {
        Self::new(owner, Options::default(), &HeaderMap::new())
    }

    /// A hash of the owner and the credentials.
    pub(super) fn sender(&self) -> u128 {
        xxh3_128_with_seed(&self.credentials, xxh3_64(self.owner.as_bytes()))
    }

    pub(super) fn is_named(&self) -> bool {
        self.options.user.is_some() && !self.options.is_private
    }

    /// Whether the history is private, and yet the owner's own.
    pub(super) fn is_private_user(&self) -> bool {
        self.options.user.is_some() && self.options.is_private
    }

    /// A caller with no account gets nothing from the store: no state, and no message but its own.
    pub(super) fn has_account(&self) -> bool {
        self.is_named() || self.options.conversation.is_some() && !self.options.is_private
    }

    /// The messages, with what tells this caller's history from an equal one of another's.
    pub(super) fn incoming(&self, request: &Transcript, messages: Vec<Message>) -> IncomingHistory {
        let (conversation, mut client) = (&self.options.conversation, Vec::new());
        if self.is_private_user() {
            // Not by the key, which a sign-in renews. What follows the client's own compaction is
            // a new conversation, so that its handles count the stored messages.
            let first = messages.get(order::opening(&messages));
            client.push(1);
            client.extend(first.map_or(0, Message::fingerprint).to_le_bytes());
            client.extend(self.coding_agent.iter().flat_map(|it| it.window.bytes()));
        } else if !self.is_named() {
            client.push(0);
            client.extend(&self.credentials);
        }
        if !self.is_named() || conversation.is_none() {
            let in_metadata = request.field("metadata").and_then(|all| all.get("user_id"));
            let ids = (END_USER_FIELDS.map(|name| request.field(name)), in_metadata);
            client.extend(serde_json::to_vec(&ids).unwrap_or_default());
        }
        // The same opening in two projects starts two conversations.
        if let (Some(project), None) = (&self.options.project, conversation) {
            client.extend(project.as_bytes());
        }
        let mut incoming = IncomingHistory::new(messages)
            .from_client(&client)
            .learning(!self.options.no_learning);
        if !self.is_named() {
            incoming = incoming.private();
        }
        if let Some(name) = conversation {
            incoming = incoming.named(name);
        }
        incoming
    }
}
