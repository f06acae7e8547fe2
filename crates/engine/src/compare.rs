//! What each strategy keeps of one conversation, and what it would have cost. No model and no
//! labels are involved.

use ctxmem_budget::{Bill, Price};
use ctxmem_context::receipt::Fact;
use ctxmem_context::{Fitter, Message, Settings, Strategy};
use ctxmem_message::Role;
use ctxmem_text::one_line;
use serde::Serialize;

use crate::Error;

/// Each call means a fit for each strategy.
const MAX_CALLS: usize = 1_000;

/// The facts that code finds in a conversation, which of them each strategy keeps, and its cost.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// What the whole conversation costs.
    pub original_tokens: usize,
    /// The facts, oldest first.
    pub facts: Vec<Fact>,
    /// One for each strategy.
    pub arms: Vec<Compared>,
    /// The model calls in the conversation: one for each of the assistant's turns, and one for a
    /// last message that has no answer yet. The last thousand are replayed.
    pub calls: usize,
    /// Those calls with the whole history in each.
    pub unmanaged: Replayed,
    /// What they are billed at.
    pub price: Price,
}

/// One strategy's result.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Compared {
    /// The strategy's name.
    pub strategy: String,
    /// The size of its last context.
    pub tokens: usize,
    /// For each fact, whether it stands in that context word for word.
    pub kept: Vec<bool>,
    /// The conversation's calls under this strategy.
    pub replayed: Replayed,
}

/// The sum over a conversation's calls.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Replayed {
    /// The calls that are summed.
    pub calls: usize,
    /// Further calls that some strategy could not fit. They are in no strategy's sum.
    pub refused: usize,
    /// Tokens sent.
    pub prompt_tokens: usize,
    /// Those that repeat the start of the prompt before.
    pub repeated_tokens: usize,
    /// Those that a prompt cache would serve.
    pub cached_tokens: usize,
    /// Prompts and replies in dollars, with the cache.
    pub cost: f64,
    /// The same with none.
    pub cost_with_no_cache: f64,
}

impl Comparison {
    /// For each fact, whether it stands in `context` word for word.
    pub fn kept(facts: &[Fact], context: &[Message]) -> Vec<bool> {
        let mut texts = Vec::new();
        for message in context {
            texts.push(message.text());
            for call in message.tool_calls() {
                texts.extend([call.name(), call.arguments()]);
            }
        }
        let seen = one_line(&texts.join("\n"));
        let is_kept = |fact: &Fact| seen.contains(&one_line(fact.text.trim_matches('…')));
        facts.iter().map(is_kept).collect()
    }

    /// Replays `messages` call by call with each strategy, under otherwise equal settings.
    pub fn new<S: Strategy + 'static>(
        messages: &[Message],
        settings: &Settings,
        strategies: impl IntoIterator<Item = S>,
        price: &Price,
    ) -> Result<Self, Error> {
        let is_call = |&end: &usize| {
            matches!(messages[end - 1].role(), Role::User | Role::Tool)
                && messages
                    .get(end)
                    .is_none_or(|next| next.role() == Role::Assistant)
        };
        let calls = Vec::from_iter((1..=messages.len()).filter(is_call));
        let replay = Replay {
            messages,
            ends: &calls[calls.len().saturating_sub(MAX_CALLS)..],
            settings,
            price,
        };
        let mut whole = Fitter::new(settings.clone());
        whole.extend(messages.iter().cloned());
        let (facts, tools) = (whole.facts(), whole.tools());
        let (mut arms, mut billed) = (Vec::new(), Vec::new());
        for strategy in strategies {
            let mut fitter = Fitter::new(settings.clone().with_strategy(strategy));
            let each_call = replay.with(|bill, end| {
                fitter.extend(messages[fitter.len()..end].iter().cloned());
                fitter
                    .fit()
                    .map(|context| bill.call(&context.messages, tools))
                    .is_ok()
            });
            billed.push(each_call);
            fitter.extend(messages[fitter.len()..].iter().cloned());
            let context = fitter.fit()?;
            arms.push(Compared {
                strategy: context.receipt.strategy,
                tokens: context.receipt.tokens,
                kept: Self::kept(&facts, &context.messages),
                replayed: Replayed::default(),
            });
        }
        let is_shared = |call: usize| billed.iter().all(|calls| calls[call].is_some());
        for (arm, calls) in arms.iter_mut().zip(&billed) {
            arm.replayed = Replayed::sum(calls, is_shared);
        }
        let unmanaged = replay.with(|bill, end| bill.call(&messages[..end], tools) > 0);
        Ok(Self {
            original_tokens: settings.counter().request(messages, tools),
            unmanaged: Replayed::sum(&unmanaged, is_shared),
            calls: calls.len(),
            price: price.clone(),
            facts,
            arms,
        })
    }
}

struct Replay<'a> {
    messages: &'a [Message],
    /// How many messages each call sees.
    ends: &'a [usize],
    settings: &'a Settings,
    price: &'a Price,
}

impl Replay<'_> {
    /// `call` bills the prompt for the first so many messages, and says whether there was one.
    fn with(&self, mut call: impl FnMut(&mut Bill, usize) -> bool) -> Vec<Option<Replayed>> {
        let mut bill = Bill::new(self.settings.counter(), self.price);
        let one_call = |&end: &usize| {
            bill.clear_totals();
            call(&mut bill, end).then(|| {
                if let Some(reply) = self.messages.get(end) {
                    bill.reply(reply);
                }
                Replayed {
                    calls: 1,
                    refused: 0,
                    prompt_tokens: bill.prompt,
                    repeated_tokens: bill.repeated,
                    cached_tokens: bill.cached,
                    cost: bill.cost([0, 0]),
                    cost_with_no_cache: bill.cost_with_no_cache(),
                }
            })
        };
        self.ends.iter().map(one_call).collect()
    }
}

impl Replayed {
    fn sum(calls: &[Option<Self>], is_counted: impl Fn(usize) -> bool) -> Self {
        let mut sum = Self::default();
        for (place, call) in calls.iter().enumerate() {
            let Some(call) = call.filter(|_| is_counted(place)) else {
                sum.refused += 1;
                continue;
            };
            sum.calls += 1;
            sum.prompt_tokens += call.prompt_tokens;
            sum.repeated_tokens += call.repeated_tokens;
            sum.cached_tokens += call.cached_tokens;
            sum.cost += call.cost;
            sum.cost_with_no_cache += call.cost_with_no_cache;
        }
        sum
    }
}
