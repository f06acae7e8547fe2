//! One request on its way to the model, and what comes back of it.

use ctxmem_context::{Message, Receipt};
use ctxmem_engine::memory::MemoryId;
use ctxmem_engine::{Agent, Engine, Error, Session, refit_budget, tools};
use ctxmem_llm::Client;
use ctxmem_message::{ReadOptions, Role, Transcript};
use ctxmem_store::{Recorded, Store};
use serde_json::Value;

use super::fitting::Fitted;
use super::history::History;
use super::outgoing::Outgoing;
use super::request;
use super::rounds::Rounds;
use super::tracked::Shared;
use crate::log::{Fit, RequestLog};

/// A model that still looks things up after this many rounds is told to answer.
const MAX_ROUNDS: usize = 4;
/// That ends a coding agent's turn in the middle of its work, so it comes later.
const MAX_CODING_ROUNDS: usize = 12;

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
    pub(crate) is_from_coding_agent: bool,
    /// The model's window, as a refusal has shown it.
    window: Option<usize>,
    pub(crate) log: RequestLog,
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
            is_from_coding_agent: false,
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
        self.tracked.lock().await.heap_bytes()
    }

    /// The account of the context.
    pub fn receipt(&self) -> &Receipt {
        &self.fitted.receipt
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
        let max_rounds = if self.is_from_coding_agent {
            MAX_CODING_ROUNDS
        } else {
            MAX_ROUNDS
        };
        self.has_lookups() && self.rounds < max_rounds
    }

    /// The request in the client's dialect, with its own fields and cache marks.
    pub fn outgoing(&self) -> Outgoing {
        Outgoing::new(&self.request, &self.fitted, !self.may_look_up())
    }

    /// Answers the calls in the model's `reply`, which is a list of messages or items in the
    /// request's dialect, and fits again.
    pub(crate) async fn look_up(&mut self, reply: &Value) -> Result<(), Error> {
        self.answer(reply).await?;
        self.rounds += 1;
        self.refit().await
    }

    /// Stores the rounds that ended in `reply`, if that leaves the client calls to answer. Any of
    /// the proxy's own beside them are answered now.
    pub(crate) async fn keep_lookups(&mut self, reply: &Value) -> Result<(), Error> {
        let said = self.read(reply).unwrap_or_default();
        let calls = said.iter().flat_map(Message::tool_calls);
        let (ours, theirs): (Vec<_>, Vec<_>) = calls.partition(|it| tools::is_lookup(it.name()));
        if theirs.is_empty() || ours.is_empty() && self.rounds == 0 {
            return Ok(());
        }
        self.answer(reply).await?;
        let mut all = self.history.earlier_rounds.clone();
        all.extend(self.history.rounds.clone());
        Rounds::store(&all, &self.recorded).await
    }

    fn read(&self, reply: &Value) -> Result<Vec<Message>, Error> {
        let options = ReadOptions::default().format(self.request.dialect());
        match Transcript::parse_with(reply.to_string().as_bytes(), &options) {
            Ok(reply) => Ok(reply.messages().to_vec()),
            Err(cause) => Err(Error::Input(format!(
                "cannot read the model's tool calls: {cause}"
            ))),
        }
    }

    /// Adds `reply` to the rounds, with the results of the proxy's own calls.
    async fn answer(&mut self, reply: &Value) -> Result<(), Error> {
        let reply = self.read(reply)?;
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
        let history = &mut self.history;
        let rounds = (history.rounds).get_or_insert_with(|| Rounds::after(&history.messages));
        for said in reply {
            let mut ours = said.tool_calls().to_vec();
            ours.retain(|call| tools::is_lookup(call.name()));
            let (asked, budget) = (
                said.clone().with_tool_calls(ours),
                self.fitted.receipt.budget,
            );
            let results = session.lookup().results(&asked, budget).await?;
            rounds.messages.push(said);
            rounds.messages.extend(results);
        }
        Ok(())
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
        let added = self.fitted.receipt.tokens - context.receipt.tokens;
        let prompt_tokens = prompt_tokens
            .filter(|_| !request::has_hidden_input(&self.request))
            .and_then(|tokens| tokens.checked_sub(added));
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
