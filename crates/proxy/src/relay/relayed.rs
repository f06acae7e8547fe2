//! One request on its way to the model, and what comes back of it.

use ctxmem_context::{Message, Receipt};
use ctxmem_engine::memory::MemoryId;
use ctxmem_engine::{Agent, Engine, Error, Session, refit_budget, render_messages, tools};
use ctxmem_llm::Client;
use ctxmem_message::{Dialect, ReadOptions, Role, Transcript};
use ctxmem_store::{Recorded, Store};
use serde_json::{Value, json};

use super::history::History;
use super::request;
use super::tracked::{Fitted, Shared};
use crate::log::{Fit, RequestLog};

/// A model that still looks things up after this many rounds is told to answer.
const MAX_ROUNDS: usize = 4;

/// A request that is stored and fitted.
pub struct Relayed {
    tracked: Shared,
    request: Transcript,
    pub(crate) recorded: Recorded,
    history: History,
    /// Answers lookups from the request's own messages, when the stored ones differ or are not the
    /// caller's.
    own_session: Option<Session>,
    fitted: Fitted,
    rounds: usize,
    /// The new messages, unless nothing is to be learned.
    to_learn: Vec<Message>,
    /// The memories that the new message seems to want forgotten, where no model will see to it.
    pub(crate) may_forget: Vec<MemoryId>,
    /// Whether it is in the relay's store. A request with no account is fitted even if that fails.
    pub(crate) is_stored: bool,
    /// The model's window, as a refusal has shown it.
    window: Option<usize>,
    pub(crate) log: RequestLog,
}

/// What to send.
#[non_exhaustive]
pub struct Outgoing {
    /// The body, unless the client's own is to be sent byte for byte.
    pub body: Option<String>,
    /// The `anthropic-beta` header has to hold [`ctxmem_message::THINKING_BINDING_BETA`].
    pub needs_thinking_beta: bool,
}

impl Relayed {
    pub(super) fn new(
        tracked: Shared,
        request: Transcript,
        recorded: Recorded,
        history: History,
        fitted: Fitted,
        is_stored: bool,
    ) -> Self {
        Self {
            tracked,
            request,
            recorded,
            history,
            own_session: None,
            fitted,
            rounds: 0,
            to_learn: Vec::new(),
            may_forget: Vec::new(),
            is_stored,
            window: None,
            log: RequestLog::default(),
        }
    }

    pub(super) async fn learn_from(&mut self, new: Vec<Message>) -> Result<(), Error> {
        let tracked = self.tracked.lock().await;
        let session = tracked.session();
        if let Some(memory) = session.memory().filter(|memory| !memory.uses_model())
            && let Some(newest) = new.last().filter(|last| last.role() == Role::User)
        {
            let matching = memory
                .may_forget(&session.local_place(), newest.text())
                .await?;
            self.may_forget = matching.iter().map(|memory| memory.id).collect();
        }
        self.to_learn = new;
        Ok(())
    }

    /// Keeps the text of the model's answer for a named user's other conversations to recall.
    pub(crate) async fn record_reply(&self, text: &str) -> Result<(), Error> {
        if self.tracked.lock().await.session().memory().is_some() {
            let (conversation, info) = (&self.recorded.conversation, &self.recorded.info);
            let reply = Message::assistant(text);
            conversation
                .put_reply(info.revision, info.messages, reply)
                .await?;
        }
        Ok(())
    }

    /// The client's request.
    pub(crate) fn request(&self) -> &Transcript {
        &self.request
    }

    /// About how much memory its fitted conversation holds, in bytes.
    pub async fn heap_bytes(&self) -> usize {
        self.tracked.lock().await.session().heap_bytes()
    }

    /// The account of the context.
    pub fn receipt(&self) -> &Receipt {
        &self.fitted.context.receipt
    }

    /// What the log needs to know of it.
    pub(crate) fn as_fit(&self, is_unchanged: bool) -> Fit<'_> {
        Fit {
            request: &self.request,
            messages: &self.history.messages,
            has_lookups: self.has_lookups(),
            is_unchanged,
        }
    }

    /// Whether the model is offered the search and expand tools.
    pub(crate) fn has_lookups(&self) -> bool {
        self.fitted.has_lookups
    }

    /// Whether a further call of those tools would be answered.
    pub(crate) fn may_look_up(&self) -> bool {
        self.has_lookups() && self.rounds < MAX_ROUNDS
    }

    /// The request in the client's dialect, with its own fields and cache marks.
    pub fn outgoing(&self) -> Outgoing {
        let (request, context) = (&self.request, &self.fitted.context);
        let has_thinking = |messages: &[Message]| messages.iter().any(Message::has_signed_thinking);
        let is_risky = self.fitted.was_edited && has_thinking(request.messages());
        if self.fitted.is_unchanged && !is_risky {
            return Outgoing {
                body: None,
                needs_thinking_beta: false,
            };
        }
        let mut messages = request.with_own_cache_marks(&context.messages);
        let is_stale = has_thinking(&messages);
        let mut rendered = render_messages(request, &messages, context.receipt.stable_messages);
        if is_stale {
            rendered = rendered.drop_stale_thinking();
        }
        if is_stale && !rendered.drops_stale_thinking() {
            // Thinking is turned off, so no tool call waits on these blocks.
            messages = messages
                .iter()
                .filter_map(Message::without_signed_thinking)
                .collect();
            rendered = request.render(&messages);
        }
        Outgoing {
            needs_thinking_beta: is_stale && rendered.drops_stale_thinking(),
            body: Some(if self.has_lookups() {
                self.with_lookups(rendered.into_value()).to_string()
            } else {
                rendered.to_line()
            }),
        }
    }

    fn with_lookups(&self, mut body: Value) -> Value {
        let dialect = self.request.dialect();
        let own = self.request.tools().iter().cloned();
        body["tools"] = own.chain(tools::lookup_definitions(dialect)).collect();
        if !self.may_look_up() {
            body["tool_choice"] = match dialect {
                Dialect::Anthropic => json!({"type": "none"}),
                _ => json!("none"),
            };
        }
        body
    }

    /// Answers the calls in the model's `reply`, which is a list of messages or items in the
    /// request's dialect, and fits again. Neither the calls nor the results are stored.
    pub(crate) async fn look_up(&mut self, reply: &Value) -> Result<(), Error> {
        let options = ReadOptions::default().format(self.request.dialect());
        let reply =
            Transcript::parse_with(reply.to_string().as_bytes(), &options).map_err(|cause| {
                Error::Input(format!("cannot read the model's tool calls: {cause}"))
            })?;
        let tracked = self.tracked.clone().lock_owned().await;
        if !self.history.is_in_store && self.own_session.is_none() {
            let settings = tracked.external.agent().settings().clone();
            let store = Store::in_memory().await?;
            let agent = Agent::new(Engine::new(Client::offline()), store, settings);
            let mut session = agent.with_memory(None).start("caller", None).await?;
            session.append(&self.history.messages).await?;
            self.own_session = Some(session);
        }
        let session = self.own_session.as_ref().unwrap_or(tracked.session());
        for said in reply.messages() {
            let results = session.lookup().results(said, session.budget()).await?;
            self.history.messages.push(said.clone());
            self.history.messages.extend(results);
        }
        drop(tracked);
        self.rounds += 1;
        self.refit().await
    }

    /// Fits to a smaller budget, given the figures of [`ctxmem_llm::Error::ContextTooLong`]. The
    /// conversation keeps within that window once a reply is [reported](Self::report).
    pub(crate) async fn shrink(
        &mut self,
        limit: Option<usize>,
        used: Option<usize>,
    ) -> Result<(), Error> {
        let (reply, refused) = (request::reply_room(&self.request), self.receipt().tokens);
        let counted = if Some(reply) < limit { reply } else { 0 };
        let less = |tokens: Option<usize>| tokens?.checked_sub(counted);
        let budget = refit_budget(refused, less(limit), less(used));
        self.window = Some(budget.saturating_add(reply));
        self.refit().await?;
        if self.receipt().tokens < refused {
            return Ok(());
        }
        self.window = None;
        Err(Error::Input(format!(
            "what must stay is over the {budget} tokens that the model has room for"
        )))
    }

    async fn refit(&mut self) -> Result<(), Error> {
        let mut tracked = self.tracked.lock().await;
        let known = tracked.notes.window;
        tracked.notes.window = self.window.or(known);
        let fitted = tracked.fit(&self.request, &self.history).await;
        tracked.notes.window = known;
        self.fitted = fitted?;
        Ok(())
    }

    /// Records that the model took the request. The size that it reported corrects estimated
    /// counts.
    pub(crate) async fn report(&self, prompt_tokens: Option<usize>) -> Result<(), Error> {
        let (mut tracked, context) = (self.tracked.lock().await, &self.fitted.context);
        // The provider does not count the thinking that it drops, so a low figure proves nothing.
        let may_be_less = context.messages.iter().any(Message::has_signed_thinking);
        if let Some(tokens) =
            prompt_tokens.filter(|&tokens| !may_be_less || tokens > context.receipt.tokens)
        {
            tracked.external.fitter().report_usage(context, tokens);
        }
        tracked.notes.window = self.window.or(tracked.notes.window);
        tracked.save_notes().await
    }

    /// The work that need not delay the request: learning from what a named user has newly said,
    /// and embedding it.
    pub(crate) async fn learning(&self) -> impl Future<Output = Result<(), Error>> + use<> {
        let tracked = self.tracked.lock().await;
        let agent = tracked.external.agent().clone();
        let place = tracked.session().local_place();
        let memory = tracked.session().memory().cloned();
        let matched = self.fitted.matched.clone();
        let (conversation, first) = (self.recorded.conversation.clone(), self.recorded.first_new);
        let (mut new, has_account) = (self.to_learn.clone(), self.history.has_account);
        // The newest message is stamped, since only a later statement can teach a forgotten fact
        // again.
        if let Some(last) = new.last_mut().filter(|last| last.role() == Role::User) {
            *last = last
                .clone()
                .with_local_time(last.local_time().unwrap_or(place.local(agent.now())));
        }
        async move {
            if let Some(memory) = memory {
                memory.mark_used(&matched).await?;
                memory.observe(&place, first, &new).await?;
                if new.iter().any(|each| each.role() == Role::User) {
                    memory.learn_in_background();
                }
            }
            if has_account {
                agent.engine().search().prepare(&conversation).await?;
            }
            Ok(())
        }
    }
}
