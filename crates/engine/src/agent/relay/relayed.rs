//! One request on its way to the model, and what comes back of it.

use ctxmem_context::{Message, Receipt};
use ctxmem_message::{Dialect, ReadOptions, Role, Transcript};
use ctxmem_store::Recorded;
use serde_json::{Value, json};

use super::followed::Fitted;
use super::{Shared, request};
use crate::Error;
use crate::agent::tools::{self, Reach};
use crate::engine::smaller_budget;
use crate::memory::Decision;
use crate::render::render_messages;

/// A model that still looks things up after this many rounds is told to answer.
const MOST_ROUNDS: usize = 4;
const CHANGED: &str = "error: the conversation has changed, so answer from what you have";

/// A request that is stored and fitted.
pub struct Relayed {
    followed: Shared,
    request: Transcript,
    recorded: Recorded,
    /// The request's, and then the rounds of looking up.
    messages: Vec<Message>,
    fitted: Fitted,
    offers_lookups: bool,
    rounds: usize,
    pub(super) learns: bool,
    /// The model's window, as a refusal has shown it.
    window: Option<usize>,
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
        followed: Shared,
        request: Transcript,
        recorded: Recorded,
        messages: Vec<Message>,
        fitted: Fitted,
        offers_lookups: bool,
    ) -> Self {
        Self {
            followed,
            request,
            recorded,
            messages,
            fitted,
            offers_lookups,
            rounds: 0,
            learns: false,
            window: None,
        }
    }

    /// The client's request.
    pub fn request(&self) -> &Transcript {
        &self.request
    }

    /// Where its history is stored.
    pub fn recorded(&self) -> &Recorded {
        &self.recorded
    }

    /// About how much memory its fitted conversation holds, in bytes.
    pub async fn heap_bytes(&self) -> usize {
        self.followed.lock().await.session.heap_bytes()
    }

    /// The account of the context.
    pub fn receipt(&self) -> &Receipt {
        &self.fitted.context.receipt
    }

    /// Whether the model is offered the search and expand tools.
    pub fn has_lookups(&self) -> bool {
        self.fitted.has_lookups
    }

    /// Whether a further call of those tools would be answered.
    pub fn may_look_up(&self) -> bool {
        self.has_lookups() && self.rounds < MOST_ROUNDS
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
            body: Some(match self.has_lookups() {
                true => self.with_lookups(rendered.into_value()).to_string(),
                false => rendered.to_line(),
            }),
        }
    }

    fn with_lookups(&self, mut body: Value) -> Value {
        let dialect = self.request.dialect();
        let own = self.request.tools().iter().cloned();
        body["tools"] = own.chain(tools::lookups_in(dialect)).collect();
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
    pub async fn look_up(&mut self, reply: &Value) -> Result<(), Error> {
        let options = ReadOptions::default().format(self.request.dialect());
        let reply =
            Transcript::parse_with(reply.to_string().as_bytes(), &options).map_err(|cause| {
                Error::Input(format!("cannot read the model's tool calls: {cause}"))
            })?;
        let followed = self.followed.clone().lock_owned().await;
        let (session, then) = (&followed.session, &self.recorded.info);
        for said in reply.messages() {
            self.messages.push(said.clone());
            for (place, call) in said.tool_calls().iter().enumerate() {
                let reach = session
                    .memory()
                    .map_or(Reach::Conversation(&[]), |_| Reach::User);
                let result = session
                    .run_lookup(call, said.tool_calls().len(), reach)
                    .await?;
                // Someone else whose history began alike may have added to it.
                let now = session.conversation().info().await?;
                let is_own = reach == Reach::User
                    || (now.messages, now.revision) == (then.messages, then.revision);
                self.messages
                    .push(said.result_for(place, if is_own { &result } else { CHANGED }));
            }
        }
        drop(followed);
        self.rounds += 1;
        self.refit().await
    }

    /// Fits to a smaller budget, given the figures of [`ctxmem_llm::Error::ContextTooLong`]. The
    /// conversation keeps within that window once a reply is [reported](Self::report).
    pub async fn shrink(&mut self, limit: Option<usize>, used: Option<usize>) -> Result<(), Error> {
        let (reply, refused) = (request::reply_room(&self.request), self.receipt().tokens);
        let counted = if Some(reply) < limit { reply } else { 0 };
        let less = |tokens: Option<usize>| tokens?.checked_sub(counted);
        let budget = smaller_budget(refused, less(limit), less(used));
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
        let mut followed = self.followed.lock().await;
        let known = followed.notes.window;
        followed.notes.window = self.window.or(known);
        let fitted = followed
            .fit(&self.request, &self.messages, self.offers_lookups)
            .await;
        followed.notes.window = known;
        self.fitted = fitted?;
        Ok(())
    }

    /// Records that the model took the request. The size that it reported corrects estimated counts.
    pub async fn report(&self, prompt_tokens: Option<usize>) -> Result<(), Error> {
        let (mut followed, context) = (self.followed.lock().await, &self.fitted.context);
        // The provider does not count the thinking that it drops, so a low figure proves nothing.
        let may_be_less = context.messages.iter().any(Message::has_signed_thinking);
        if let Some(tokens) =
            prompt_tokens.filter(|&tokens| !may_be_less || tokens > context.receipt.tokens)
        {
            followed.session.fitter.report_usage(context, tokens);
        }
        followed.notes.window = self.window.or(followed.notes.window);
        followed.save_notes().await
    }

    /// The work that need not delay the request: learning from what a named user has newly said,
    /// and embedding it.
    pub async fn learning(&self) -> impl Future<Output = Result<Vec<Decision>, Error>> + use<> {
        let followed = self.followed.lock().await;
        let (agent, place) = (
            followed.session.agent.clone(),
            followed.session.place.clone(),
        );
        let (memory, matched) = (followed.session.memory.clone(), self.fitted.matched.clone());
        let learns = self.learns;
        let (conversation, known) = (self.recorded.conversation.clone(), self.recorded.known);
        let mut new = self.messages[known..self.request.messages().len()].to_vec();
        // Only a message that is known to be new can teach again what was forgotten.
        if let Some(last) = new.last_mut().filter(|last| last.role() == Role::User) {
            *last = last
                .clone()
                .with_local_time(last.local_time().unwrap_or(agent.now().into()));
        }
        async move {
            let mut learned = Vec::new();
            if let Some(memory) = memory {
                memory.mark_used(&matched).await?;
                if learns {
                    learned = memory.learn(&place, known, &new).await?;
                }
            }
            agent.engine.search.prepare(&conversation).await?;
            Ok(learned)
        }
    }
}
