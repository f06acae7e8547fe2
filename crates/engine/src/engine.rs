//! Fitting with a model at hand, and answering within the budget.

use std::sync::Arc;

use ctxmem_context::{Context, Fitter, Message};
use ctxmem_llm::{Client, Reply, Request, Spending};
use ctxmem_prompts::SummaryPrompt;

use crate::log::Log;
use crate::repair::repair_tool_calls;
use crate::search::Vectors;
use crate::summariser::Summariser;
use crate::{Error, Search};

/// Stands in for a reply that was empty or never came.
pub(crate) const NO_REPLY: &str = "[no reply was recorded]";
/// A refit aims this far under what the provider's figures allow, in percent.
const REFIT_SLACK: usize = 10;
/// With no figures to go by, a refit keeps this much, in percent.
const BLIND_REFIT: usize = 70;

/// A model, and how it is used. One engine can serve many conversations, and clones share
/// their caches and spending.
#[derive(Clone)]
pub struct Engine {
    pub(crate) client: Client,
    pub(crate) summariser: Option<Arc<Summariser>>,
    pub(crate) search: Search,
    pub(crate) vectors: Arc<Vectors>,
    pub(crate) has_breaker: bool,
    reply_limit: Option<usize>,
}

/// A model's reply, and the context that it was given.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Answer {
    /// What the model saw.
    pub context: Context,
    /// What it said.
    pub reply: Reply,
}

impl Answer {
    /// The reply as the next message. An empty one gets a stand-in, since providers refuse it.
    pub(crate) fn message(&self) -> Message {
        let said = self.reply.to_message();
        if said.text().trim().is_empty() && said.tool_calls().is_empty() {
            return Message::assistant(NO_REPLY);
        }
        said
    }
}

/// What goes with one call, beside the context.
pub(crate) struct CallOptions<'a> {
    pub log: Option<&'a Log>,
    /// Gives the fitter another budget, with whatever else has to change with it.
    pub set_budget: &'a (dyn Fn(&mut Fitter, usize) + Sync),
    /// What the offline model should quote first.
    pub evidence: &'a [String],
    pub must_answer: bool,
}

impl Default for CallOptions<'_> {
    fn default() -> Self {
        Self {
            log: None,
            set_budget: &Fitter::set_budget,
            evidence: &[],
            must_answer: false,
        }
    }
}

impl Engine {
    /// An engine that answers with this client and leaves summaries to the extractive summariser.
    pub fn new(client: Client) -> Self {
        Self {
            client,
            summariser: None,
            search: Search::default(),
            vectors: Arc::default(),
            has_breaker: true,
            reply_limit: None,
        }
    }

    /// Has the model write the summaries with this prompt. A source that does not fit in `window`
    /// tokens is summarised in pieces; with `None`, 16,000 is tried and the model's errors correct
    /// it.
    pub fn with_summaries(mut self, prompt: SummaryPrompt, window: Option<usize>) -> Self {
        self.summariser = Some(Arc::new(Summariser::new(prompt, window)));
        self
    }

    /// Whether a summariser that keeps failing is left alone for a while, as it is by default.
    /// That goes by the clock, so a run that has to be repeatable turns it off.
    pub fn with_breaker(mut self, has_breaker: bool) -> Self {
        self.has_breaker = has_breaker;
        self
    }

    /// Chooses how old turns are found. The default is by keyword.
    pub fn with_search(self, search: Search) -> Self {
        Self {
            search,
            vectors: Arc::default(),
            ..self
        }
    }

    /// Limits each answer to this many tokens.
    pub fn with_reply_limit(mut self, tokens: usize) -> Self {
        self.reply_limit = Some(tokens);
        self
    }

    /// Limits the vectors that are kept of conversations with no store. The default is 1 GiB.
    pub fn set_cache_limit(&self, bytes: usize) {
        self.vectors.cache.set_limit(bytes);
    }

    /// The size of those vectors.
    pub fn cached_bytes(&self) -> usize {
        self.vectors.cache.bytes()
    }

    /// How the past is searched.
    pub fn search(&self) -> &Search {
        &self.search
    }

    /// The model that answers.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// What summaries have cost so far.
    pub fn spending(&self) -> Spending {
        self.summariser
            .as_deref()
            .map(Summariser::spending)
            .unwrap_or_default()
    }

    /// Fits the conversation, meeting its needs. A summary that fails never fails the fit.
    pub async fn fit(&self, conversation: &mut Fitter) -> Result<Context, Error> {
        self.fit_from(conversation, None).await
    }

    /// Fits the conversation, streams the model's reply to `on_text`, and appends it.
    ///
    /// If the provider finds the context too long all the same, it is fitted once more to a smaller
    /// budget, which the conversation keeps if that works. Reported usage corrects estimated
    /// counts.
    pub async fn answer(
        &self,
        conversation: &mut Fitter,
        mut on_text: impl FnMut(&str),
    ) -> Result<Answer, Error> {
        let context = self.fit(conversation).await?;
        let options = CallOptions::default();
        let answer = self
            .send_fitted(conversation, context, &options, &mut on_text)
            .await?;
        conversation.push(answer.reply.to_message());
        Ok(answer)
    }

    /// Sends a context, with one refit.
    pub(crate) async fn send_fitted(
        &self,
        fitter: &mut Fitter,
        context: Context,
        options: &CallOptions<'_>,
        on_text: &mut impl FnMut(&str),
    ) -> Result<Answer, Error> {
        let (budget, first) = (fitter.budget(), context.receipt.tokens);
        let mut has_spoken = false;
        let mut on_first_text = |text: &str| {
            has_spoken = true;
            on_text(text);
        };
        let outcome = self
            .send(fitter, context, options, &mut on_first_text)
            .await;
        let answer = match outcome {
            // Once text has been shown, a second reply would run on from the first.
            Err(Error::Model(ctxmem_llm::Error::ContextTooLong { limit, used, .. }))
                if !has_spoken =>
            {
                let second = refit_budget(first, limit, used);
                tracing::warn!(
                    "the provider found {first} tokens too long, so the budget is now {second}; set a smaller one to save the refused call"
                );
                (options.set_budget)(fitter, second);
                let outcome = match self.fit_from(fitter, options.log).await {
                    Ok(context) => self.send(fitter, context, options, on_text).await,
                    Err(error) => Err(error),
                };
                outcome.map_err(|error| {
                    (options.set_budget)(fitter, budget);
                    after_refit(error, first, second)
                })?
            }
            answer => answer?,
        };
        if let Some(usage) = answer.reply.usage {
            fitter.report_usage(&answer.context, usage.prompt);
        }
        Ok(answer)
    }

    async fn send(
        &self,
        fitter: &mut Fitter,
        context: Context,
        options: &CallOptions<'_>,
        on_text: &mut impl FnMut(&str),
    ) -> Result<Answer, Error> {
        let mut request = Request::new(context.messages.clone())
            .tools(fitter.tools().to_vec())
            .must_answer(options.must_answer);
        if let Some(limit) = self.reply_limit {
            request = request.max_tokens(limit);
        }
        if self.client.is_offline() {
            // A quote found by embedding may share no word with the question, so it is named.
            let best = context
                .receipt
                .quotes
                .first()
                .filter(|_| self.search.embedder().is_some());
            let best = best.map(|quote| quote.text.clone());
            request = request.evidence(options.evidence.iter().cloned().chain(best).collect());
        }
        let reply = self.client.stream(&request, on_text).await?;
        let reply = repair_tool_calls(reply, fitter.budget());
        Ok(Answer { context, reply })
    }
}

fn after_refit(error: Error, first: usize, second: usize) -> Error {
    match error {
        Error::Context(_) | Error::Model(ctxmem_llm::Error::ContextTooLong { .. }) => {
            Error::StillTooLong {
                first,
                second,
                cause: error.to_string(),
            }
        }
        other => other,
    }
}

/// The budget to try after the provider refused a context of `counted` tokens, given the figures of
/// its [error](ctxmem_llm::Error::ContextTooLong).
pub fn refit_budget(counted: usize, limit: Option<usize>, used: Option<usize>) -> usize {
    let allowed = match (limit, used) {
        (Some(limit), Some(used)) if used > limit => counted.saturating_mul(limit) / used,
        (Some(limit), _) if limit < counted => limit,
        _ => return counted * BLIND_REFIT / 100,
    };
    allowed * (100 - REFIT_SLACK) / 100
}
