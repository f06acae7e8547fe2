//! Fitting the requests of clients that resend their history, as a proxy does.

mod caller;
mod followed;
mod history;
mod relayed;
mod request;

use std::sync::Arc;

use ctxmem_context::{Counter, Tokenizer};
use ctxmem_message::{Dialect, ReadError, ReadOptions, Transcript};
use ctxmem_store::Store;

pub use self::caller::Caller;
use self::followed::Followed;
use self::history::History;
pub use self::relayed::{Outgoing, Relayed};
use super::{Agent, tools};
use crate::{Cache, Error};

const CACHED_BYTES: usize = 384 << 20;

/// A conversation's id, and whether its fitter has the messages that slid out of a window.
type Key = (u64, bool);
type Shared = Arc<tokio::sync::Mutex<Followed>>;

/// Recognises each request's history, stores and counts only what is new, and fits it.
///
/// What it keeps in memory is a cache: relays on one store cut a history at the same places.
///
/// ```
/// use ctxmem_context::Settings;
/// use ctxmem_engine::{Agent, Caller, Engine, Relay};
/// use ctxmem_llm::Client;
/// use ctxmem_message::Dialect;
/// use ctxmem_store::Store;
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let store = Store::in_memory().await?;
/// let relay = Relay::new(Agent::new(Engine::new(Client::offline()), store, Settings::new(500)));
///
/// let body = br#"{"model": "gpt-5", "messages": [{"role": "user", "content": "Hello."}]}"#;
/// let relayed = relay.fit(body, Dialect::OpenAiChat, &Caller::unnamed("default")).await?;
/// assert!(relayed.ok_or("passed through")?.outgoing().body.is_none(), "it fits as it is");
/// # Ok(())
/// # }
/// ```
#[must_use]
pub struct Relay {
    agent: Agent,
    tokenizer: Option<Tokenizer>,
    offers_lookups: bool,
    followed: Cache<Key, Shared>,
}

impl Relay {
    /// Fits with the agent's settings, engine and memory, and counts as each request's model does.
    pub fn new(agent: Agent) -> Self {
        Self {
            agent: agent.with_tools(false),
            tokenizer: None,
            offers_lookups: false,
            followed: Cache::new(CACHED_BYTES),
        }
    }

    /// Counts with this tokenizer, whatever the model.
    pub fn with_tokenizer(self, tokenizer: Tokenizer) -> Self {
        let tokenizer = Some(tokenizer);
        Self { tokenizer, ..self }
    }

    /// Whether to add the search and expand tools to a request that had to be cut. The sender then
    /// has to [answer](Relayed::look_up) the model's calls.
    pub fn with_lookups(self, offers_lookups: bool) -> Self {
        Self {
            offers_lookups,
            ..self
        }
    }

    /// Limits the memory of the conversations that are kept fitted. The default is 384 MiB.
    pub fn with_cache_limit(self, bytes: usize) -> Self {
        self.followed.set_limit(bytes);
        self
    }

    /// The size of those conversations.
    pub fn cached_bytes(&self) -> usize {
        self.followed.bytes()
    }

    /// Whether a tool of this name is one that [`with_lookups`](Self::with_lookups) adds.
    pub fn is_lookup(name: &str) -> bool {
        tools::is_lookup(name)
    }

    /// Stores and fits a request body. Gives nothing if it is to be sent as it is, unstored: the
    /// provider holds a part of its history, or it is small and in a form that only the provider
    /// may know.
    pub async fn fit(
        &self,
        body: &[u8],
        dialect: Dialect,
        caller: &Caller,
    ) -> Result<Option<Relayed>, Error> {
        let request = match Transcript::parse_with(body, &ReadOptions::default().format(dialect)) {
            Ok(request) if request.is_request_body() => request,
            Ok(_) => {
                return Err(Error::Input(
                    "the request is not one JSON object with messages".into(),
                ));
            }
            Err(ReadError::Message { .. } | ReadError::Unrecognised(_))
                if self.surely_fits(body, caller) =>
            {
                return Ok(None);
            }
            Err(cause) => return Err(Error::Input(format!("cannot read the request: {cause}"))),
        };
        if request.messages().is_empty() || request::history_is_remote(&request) {
            return Ok(None);
        }
        let agent = self.agent_for(&request, caller);
        let mut messages = request::unmarked(request.messages());
        let mut resent = caller.resent(&request, messages.clone());
        let mut user = self.agent.store.user(&caller.user)?;
        if let Some(memory) = agent.memory_of(&user) {
            resent = memory.guarded(resent);
        }
        if let Some(project) = &caller.project {
            format!("project:{project}").parse::<ctxmem_store::Scope>()?;
        }
        let (mut recorded, is_stored) = match user.record(resent.clone()).await.map_err(Error::from)
        {
            Err(cause) if !caller.has_account() && !cause.is_callers_fault() => {
                tracing::warn!("a request is forwarded without being stored: {cause}");
                user = Store::in_memory().await?.user(&caller.user)?;
                (user.record(resent).await?, false)
            }
            recorded => (recorded?, true),
        };
        if caller.project.is_some() && caller.project != recorded.info.project {
            let project = caller.project.as_deref();
            recorded.conversation.set_project(project).await?;
            recorded.info.project = caller.project.clone();
        }
        let hides = recorded.hide_in(&mut messages);
        let new = messages[recorded.known..].to_vec();
        let mut history = History::new(messages, hides, &recorded, caller.has_account());
        let offers_lookups = self.offers_lookups && request::takes_lookups(&request);
        let fit = async |history: &History| {
            let key = (recorded.conversation.id(), history.slid > 0);
            let follow = || {
                let session = agent.session(user.clone(), recorded.conversation.clone());
                Arc::new(Followed::new(session).into())
            };
            let shared: Shared = if is_stored {
                let bytes = body.len() + history.slid_bytes();
                self.followed.get_or_put(key, bytes, follow)
            } else {
                follow()
            };
            let mut followed = shared.lock().await;
            followed
                .catch_up(&agent, &request, &recorded, history)
                .await?;
            let fitted = followed.fit(&request, history, offers_lookups).await;
            // A fit that failed has taken the messages in too.
            if is_stored {
                let bytes = followed.session.heap_bytes();
                self.followed.put(key, shared.clone(), bytes);
            }
            drop(followed);
            Ok::<_, Error>((shared, fitted?))
        };
        let mut fitted = fit(&history).await?;
        // The client chose its window, so what slid out of it changes nothing unless it is recalled.
        if let Some(whole) = history.with_slid(&recorded).await? {
            match fit(&whole).await {
                Ok(with) if !with.1.context.receipt.quotes.is_empty() => {
                    (history, fitted) = (whole, with);
                }
                Ok(_) | Err(Error::Context(_)) => {}
                Err(cause) => return Err(cause),
            }
        }
        let (shared, fitted) = fitted;
        let mut relayed = Relayed::new(shared, request, recorded, history, fitted, offers_lookups);
        relayed.is_stored = is_stored;
        if agent.learns && caller.teaches {
            relayed.learn_from(new).await?;
        }
        Ok(Some(relayed))
    }

    /// Drops what is kept in memory of the conversations with these ids.
    pub fn evict(&self, ids: &[u64]) {
        self.followed.retain(|(id, _)| !ids.contains(id));
    }

    fn surely_fits(&self, body: &[u8], caller: &Caller) -> bool {
        let (settings, text) = (&self.agent.settings, String::from_utf8_lossy(body));
        settings.counter().text(&text) <= caller.budget.unwrap_or(settings.budget())
    }

    fn agent_for(&self, request: &Transcript, caller: &Caller) -> Agent {
        let counter = request
            .model()
            .map_or_else(Counter::default, Counter::for_model);
        let counter = self
            .tokenizer
            .iter()
            .cloned()
            .fold(counter, Counter::with_tokenizer);
        let mut agent = self.agent.clone();
        agent = caller.budget.into_iter().fold(agent, Agent::with_budget);
        agent.settings = agent.settings.with_counter(counter);
        agent = caller
            .strategy
            .iter()
            .cloned()
            .fold(agent, Agent::with_strategy);
        agent.memory = agent.memory.filter(|_| caller.is_named);
        agent.recalls &= caller.recalls;
        agent.time_zone = caller.time_zone.clone().or(agent.time_zone);
        agent
    }
}
