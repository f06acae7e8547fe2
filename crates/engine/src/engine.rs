//! Fitting with a model at hand, and answering within the budget.

use ctxmem_context::{Context, Fitter, Need, Step, Summaries};
use ctxmem_llm::{Client, Reply, Request};
use ctxmem_prompts::SummaryPrompt;

use crate::Error;
use crate::summariser::{Spending, Summariser};

/// A refit aims this far under what the provider's figures allow, in percent.
const REFIT_SLACK: usize = 10;
/// With no figures to go by, a refit keeps this much, in percent.
const BLIND_REFIT: usize = 70;

/// A model, and how it is used. One engine can serve many conversations.
pub struct Engine {
    client: Client,
    summariser: Option<Summariser>,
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

impl Engine {
    /// An engine that answers with this client and leaves summaries to the extractive summariser.
    pub fn new(client: Client) -> Self {
        Self {
            client,
            summariser: None,
        }
    }

    /// Has the model write the summaries with this prompt. A source that does not fit in `window`
    /// tokens is summarised in pieces; with `None`, 16,000 is tried and the model's errors correct it.
    pub fn with_summaries(self, prompt: SummaryPrompt, window: Option<usize>) -> Self {
        Self {
            summariser: Some(Summariser::new(prompt, window)),
            ..self
        }
    }

    /// What summaries have cost so far.
    pub fn spending(&self) -> Spending {
        self.summariser
            .as_ref()
            .map(Summariser::spending)
            .unwrap_or_default()
    }

    /// Fits the conversation, meeting its needs. A summary that fails never fails the fit.
    pub async fn fit(&self, conversation: &mut Fitter) -> Result<Context, Error> {
        let Some(summariser) = &self.summariser else {
            return Ok(conversation.fit()?);
        };
        let uses_query = summariser.prompt.uses_query();
        conversation.set_summaries(if uses_query {
            Summaries::RequestedWithQuery
        } else {
            Summaries::Requested
        });
        loop {
            match conversation.step()? {
                Step::Done(context) => return Ok(*context),
                Step::Need(Need::Summary(request)) => {
                    summariser
                        .supply(&self.client, conversation, &request)
                        .await
                }
                Step::Need(Need::Search(request)) => {
                    let hits = conversation.keyword_hits(&request);
                    conversation.supply_hits(&request, hits);
                }
                Step::Need(_) => return Ok(conversation.fit()?),
            }
        }
    }

    /// Fits the conversation, streams the model's reply to `on_text`, and appends it.
    ///
    /// If the provider finds the context too long all the same, it is fitted once more to a smaller
    /// budget, which the conversation keeps if that works. Reported usage corrects estimated counts.
    pub async fn answer(
        &self,
        conversation: &mut Fitter,
        mut on_text: impl FnMut(&str),
    ) -> Result<Answer, Error> {
        let context = self.fit(conversation).await?;
        let first = context.receipt.tokens;
        let answer = match self.send(conversation, context, &mut on_text).await {
            Err(Error::Model(ctxmem_llm::Error::ContextTooLong { limit, used, .. })) => {
                self.refit(
                    conversation,
                    first,
                    smaller_budget(first, limit, used),
                    &mut on_text,
                )
                .await?
            }
            answer => answer?,
        };
        if let Some(usage) = answer.reply.usage {
            conversation.report_usage(&answer.context, usage.prompt);
        }
        conversation.push(answer.reply.to_message());
        Ok(answer)
    }

    async fn refit(
        &self,
        conversation: &mut Fitter,
        first: usize,
        second: usize,
        on_text: &mut impl FnMut(&str),
    ) -> Result<Answer, Error> {
        tracing::warn!(
            first,
            second,
            "the provider found the context too long; fitting once more"
        );
        let budget = conversation.budget();
        conversation.set_budget(second);
        let outcome = match self.fit(conversation).await {
            Ok(context) => self.send(conversation, context, on_text).await,
            Err(error) => Err(error),
        };
        outcome.map_err(|error| {
            conversation.set_budget(budget);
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
        })
    }

    async fn send(
        &self,
        conversation: &mut Fitter,
        context: Context,
        on_text: &mut impl FnMut(&str),
    ) -> Result<Answer, Error> {
        let request = Request::new(context.messages.clone()).tools(conversation.tools().to_vec());
        let reply = self.client.stream(&request, on_text).await?;
        Ok(Answer { context, reply })
    }
}

fn smaller_budget(counted: usize, limit: Option<usize>, used: Option<usize>) -> usize {
    let allowed = match (limit, used) {
        (Some(limit), Some(used)) if used > limit => counted.saturating_mul(limit) / used,
        (Some(limit), _) if limit < counted => limit,
        _ => return counted * BLIND_REFIT / 100,
    };
    allowed * (100 - REFIT_SLACK) / 100
}
