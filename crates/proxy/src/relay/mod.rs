//! Fitting the requests of clients that resend their history, as a proxy does.

mod budget;
mod caller;
mod fitting;
mod history;
mod outgoing;
mod recent;
mod relayed;
mod request;
mod rounds;
mod tracked;

use std::sync::Arc;

use ctxmem_context::{Counter, Tokenizer};
use ctxmem_engine::{Agent, Cache, Error, tools};
use ctxmem_message::{Dialect, Message, ParsedRequest, ReadError, Transcript};
use ctxmem_store::{Recorded, Scope, Store, User};

use self::budget::Sizing;
pub use self::caller::Caller;
use self::fitting::Fitted;
use self::history::History;
pub use self::outgoing::Outgoing;
use self::recent::RecentRequests;
pub use self::relayed::Relayed;
use self::rounds::Rounds;
use self::tracked::{Shared, Tracked};

const CACHED_BYTES: usize = 384 << 20;

/// A conversation's id, and whether its fitter has the messages that slid out of a window.
type Key = (u64, bool);

/// Recognises each request's history, stores and counts only what is new, and fits it.
///
/// What it keeps in memory is a cache: relays on one store cut a history at the same places.
#[must_use]
pub struct Relay {
    agent: Agent,
    tokenizer: Option<Tokenizer>,
    offers_lookups: bool,
    tracked: Cache<Key, Shared>,
    recent: RecentRequests,
}

impl Relay {
    /// Fits with the agent's settings, engine and memory, and counts as each request's model does.
    pub fn new(agent: Agent) -> Self {
        Self {
            agent: agent.with_tools(false),
            tokenizer: None,
            offers_lookups: false,
            tracked: Cache::new(CACHED_BYTES),
            recent: RecentRequests::default(),
        }
    }

    /// Counts with this tokenizer, if one is given, whatever the model.
    pub fn with_tokenizer(self, tokenizer: Option<Tokenizer>) -> Self {
        Self { tokenizer, ..self }
    }

    /// Whether to add the search and expand tools to each request, unless its options say
    /// otherwise. [`exchange`](crate::exchange) answers the model's calls. Without them the model
    /// is shown no handles.
    pub fn with_lookups(mut self, offers_lookups: bool) -> Self {
        self.offers_lookups = offers_lookups;
        self
    }

    /// Limits the memory of the conversations that are kept fitted. The default is 384 MiB.
    pub fn with_cache_limit(self, bytes: usize) -> Self {
        self.tracked.set_limit(bytes);
        self
    }

    /// The size of those conversations.
    pub fn cached_bytes(&self) -> usize {
        self.tracked.bytes()
    }

    /// Stores and fits a request body. Gives nothing if it is to be sent as it is, unstored: the
    /// provider holds a part of its history, it is small and in a form that only the provider may
    /// know, or it is a coding agent's side call.
    pub async fn fit(
        &self,
        body: &[u8],
        dialect: Dialect,
        caller: &Caller,
    ) -> Result<Option<Relayed>, Error> {
        let Some((request, parsed)) = self.parse(body, dialect, caller)? else {
            return Ok(None);
        };
        let coding_agent = caller.coding_agent.as_ref();
        let has_tools = || !request::tool_names(&request).is_empty();
        if coding_agent.is_some_and(|client| client.is_side_call(&request, has_tools())) {
            return Ok(None);
        }
        let mut caller = caller.clone();
        let sizing = if request::asks_for_compaction(&request)
            || coding_agent.is_some_and(|client| client.compacts(&request))
        {
            // The newest message is the client's, not the user's.
            let options = &mut caller.options;
            (options.no_learning, options.no_recall) = (true, true);
            options.lookup_tools = Some(false);
            Sizing::Whole
        } else if caller.options.auto_budget {
            Sizing::Auto
        } else {
            Sizing::Given
        };
        let caller = &caller;
        let agent = self.agent_for(&request, caller);
        let mut messages = request::unmarked(request.messages());
        let (user, recorded, is_stored) = record(&agent, &request, &messages, caller).await?;
        let hides = recorded.hide_in(&mut messages);
        let (stored, counter) = (is_stored.then_some(&recorded), agent.settings().counter());
        caller
            .log
            .note_history(&request, &messages, stored, counter);
        let new = messages[recorded.known..].to_vec();
        let mut history = History::new(messages, hides, &recorded, caller.has_account());
        let wants_lookups = caller.options.lookup_tools.unwrap_or(self.offers_lookups);
        history.offers_lookups = wants_lookups && request::takes_lookups(&request);
        history.sizing = sizing;
        if history.offers_lookups {
            history.earlier_rounds =
                Rounds::load(&recorded.conversation, &history.messages).await?;
        }

        let parsed = Arc::new(parsed);
        self.recent.add(caller.sender(), &parsed);
        let fit = async |history: &History| -> Result<(Shared, Fitted), Error> {
            let key = (recorded.conversation.id(), history.slid > 0);
            let track = || Arc::new(Tracked::new(&agent, &user, &recorded).into());
            let shared: Shared = if is_stored {
                let bytes = body.len() + history.slid_bytes();
                self.tracked.get_or_put(key, bytes, track)
            } else {
                track()
            };
            let mut tracked = shared.lock().await;
            tracked
                .catch_up(&agent, &user, &request, &recorded, history)
                .await?;
            let fitted = tracked.fit(&request, history).await;
            tracked.last_request = Some(parsed.clone());
            // A fit that failed has taken the messages in too.
            if is_stored {
                self.tracked.put(key, shared.clone(), tracked.heap_bytes());
            }
            Ok((shared.clone(), fitted?))
        };
        let (mut shared, mut fitted) = fit(&history).await?;
        // The client chose its window, so what slid out of it changes nothing unless it is
        // recalled.
        if let Some(whole) = history.with_slid(&recorded).await? {
            match fit(&whole).await {
                Ok(with) if !with.1.context.receipt.quotes.is_empty() => {
                    (history, (shared, fitted)) = (whole, with)
                }
                Ok(_) | Err(Error::Context(_)) => {}
                Err(cause) => return Err(cause),
            }
        }
        let mut relayed = Relayed::new(shared, request, recorded, history, fitted, is_stored);
        relayed.log = caller.log.clone();
        relayed.is_from_coding_agent = coding_agent.is_some();
        if agent.learns() && !caller.options.no_learning {
            relayed.learn_from(new).await?;
        }
        Ok(Some(relayed))
    }

    /// Drops what is kept in memory of the conversations with these ids.
    pub fn evict(&self, ids: &[u64]) {
        self.tracked.retain(|(id, _)| !ids.contains(id));
    }

    fn parse(
        &self,
        body: &[u8],
        dialect: Dialect,
        caller: &Caller,
    ) -> Result<Option<(Transcript, ParsedRequest)>, Error> {
        let surely_fits = || {
            let (settings, text) = (self.agent.settings(), String::from_utf8_lossy(body));
            let budget = caller.options.budget.unwrap_or(settings.budget());
            caller.options.auto_budget || settings.counter().text(&text) <= budget
        };
        let earlier = self.recent.closest(caller.sender(), body);
        match Transcript::parse_request(body, dialect, earlier.as_deref()) {
            Ok((request, _)) if !request.is_request_body() => Err(Error::Input(
                "the request is not one JSON object with messages".into(),
            )),
            Ok((request, _)) if request.messages().is_empty() => Ok(None),
            Ok((request, _)) if request::history_is_remote(&request) => Ok(None),
            Ok(read) => Ok(Some(read)),
            Err(ReadError::Message { .. } | ReadError::Unrecognised(_)) if surely_fits() => {
                Ok(None)
            }
            Err(cause) => Err(Error::Input(format!("cannot read the request: {cause}"))),
        }
    }

    fn agent_for(&self, request: &Transcript, caller: &Caller) -> Agent {
        let counter = self.counter_for(request);
        let agent = caller.options.apply_to(&self.agent);
        let settings = agent.settings().clone().with_counter(counter);
        let agent = agent.with_settings(settings);
        if caller.is_named() {
            agent
        } else {
            agent.with_memory(None)
        }
    }

    /// Counts as the request's model does, unless the relay has a tokenizer of its own.
    pub fn counter_for(&self, request: &Transcript) -> Counter {
        let counter = request
            .model()
            .map_or_else(Counter::default, Counter::for_model);
        match &self.tokenizer {
            Some(tokenizer) => counter.with_tokenizer(tokenizer.clone()),
            None => counter,
        }
    }
}

/// Stores what is new in a request, and says whether that was in the agent's store. If the store
/// fails, a request with no account is recorded in a throwaway one, so that it is still answered.
async fn record(
    agent: &Agent,
    request: &Transcript,
    messages: &[Message],
    caller: &Caller,
) -> Result<(User, Recorded, bool), Error> {
    let mut incoming = caller.incoming(request, messages.to_vec());
    let mut user = agent.store().user(&caller.owner)?;
    if let Some(memory) = agent.memory_of(&user) {
        incoming = memory.guarded(incoming);
    }
    let project = &caller.options.project;
    if let Some(project) = project {
        format!("project:{project}").parse::<Scope>()?;
    }
    let (mut recorded, is_stored) = match user.record(incoming.clone()).await.map_err(Error::from) {
        Err(cause) if !caller.has_account() && !cause.is_callers_fault() => {
            tracing::warn!("a request is forwarded without being stored: {cause}");
            user = Store::in_memory().await?.user(&caller.owner)?;
            (user.record(incoming).await?, false)
        }
        recorded => (recorded?, true),
    };
    if project.is_some() && *project != recorded.info.project {
        let conversation = &recorded.conversation;
        conversation.set_project(project.as_deref()).await?;
        recorded.info.project = project.clone();
    }
    if caller.is_private_user() {
        tools::mark_proxied(&recorded.conversation).await?;
    }
    Ok((user, recorded, is_stored))
}
