//! What each strategy keeps of one conversation's facts. No model and no labels are involved.

use ctxmem_context::receipt::Fact;
use ctxmem_context::{Context, Fitter, Message, Settings, Strategy};
use serde::Serialize;

use crate::spacing::one_line;

/// The facts that code finds in a conversation, and which of them each strategy keeps.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// What the whole conversation costs.
    pub original_tokens: usize,
    /// The facts, oldest first.
    pub facts: Vec<Fact>,
    /// One for each strategy.
    pub arms: Vec<Arm>,
}

/// One strategy's result.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Arm {
    /// The strategy's name.
    pub strategy: String,
    /// The size of its context.
    pub tokens: usize,
    /// For each fact, whether it stands in the context word for word.
    pub kept: Vec<bool>,
}

impl Comparison {
    /// Fits `messages` with each strategy under otherwise equal settings.
    pub fn new<S: Strategy + 'static>(
        messages: &[Message],
        settings: &Settings,
        strategies: impl IntoIterator<Item = S>,
    ) -> Result<Self, ctxmem_context::Error> {
        let fitter = |settings: Settings| {
            let mut fitter = Fitter::new(settings);
            fitter.extend(messages.iter().cloned());
            fitter
        };
        let facts = fitter(settings.clone()).facts();
        let mut comparison = Self {
            original_tokens: 0,
            facts,
            arms: Vec::new(),
        };
        for strategy in strategies {
            let context = fitter(settings.clone().with_strategy(strategy)).fit()?;
            let seen = visible(&context);
            let kept = comparison
                .facts
                .iter()
                .map(|fact| seen.contains(&one_line(fact.text.trim_matches('…'))));
            let receipt = context.receipt;
            comparison.original_tokens = receipt.original_tokens;
            comparison.arms.push(Arm {
                strategy: receipt.strategy,
                tokens: receipt.tokens,
                kept: kept.collect(),
            });
        }
        Ok(comparison)
    }
}

fn visible(context: &Context) -> String {
    let texts = context.messages.iter().flat_map(|message| {
        let arguments = message.tool_calls().iter().map(|call| call.arguments());
        arguments.chain([message.text()])
    });
    one_line(&texts.collect::<Vec<_>>().join("\n"))
}
