//! The stored account of each context that was sent.

use std::collections::BTreeSet;

use ctxmem_context::Receipt;
use ctxmem_store::Conversation;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::api::shapes;
use crate::metrics::Metrics;

/// Of a fact that found no room, so much is stored. Its handle leads to the rest.
const LEFT_OUT_BYTES: usize = 80;

/// Where a context was sent from.
#[derive(Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Source {
    Proxy,
    Chat,
}

/// The headline of a context. This and [`Details`] are a stored format.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub(crate) struct Figures {
    #[schema(inline)]
    source: Source,
    /// The model that the request named.
    model: Option<String>,
    strategy: String,
    budget: usize,
    /// The size of the context.
    pub tokens: usize,
    /// The size of the whole conversation.
    pub original_tokens: usize,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub(crate) struct Details {
    #[schema(value_type = shapes::Receipt)]
    receipt: Value,
    /// The model's text, once it has ended.
    pub reply: Option<String>,
    /// The usage as it was reported.
    #[schema(value_type = Option<Object>)]
    pub usage: Option<Value>,
}

#[derive(Clone, Serialize)]
pub(crate) struct Account {
    #[serde(skip)]
    pub id: String,
    /// The other conversations that the context quotes.
    #[serde(skip)]
    quoted: Vec<String>,
    #[serde(flatten)]
    pub figures: Figures,
    #[serde(flatten)]
    pub details: Details,
}

impl Account {
    pub(crate) fn new(source: Source, model: Option<&str>, receipt: &Receipt) -> Self {
        let quoted = receipt.past_quotes.iter().map(|quote| &quote.conversation);
        let mut receipt = receipt.clone();
        for fact in &mut receipt.overflow {
            fact.text = ctxmem_text::opening(&fact.text, LEFT_OUT_BYTES);
        }
        Self {
            quoted: BTreeSet::from_iter(quoted).into_iter().cloned().collect(),
            id: format!("r-{:016x}", fastrand::u64(..)),
            figures: Figures {
                source,
                model: model.map(str::to_owned),
                strategy: receipt.strategy.clone(),
                budget: receipt.budget,
                tokens: receipt.tokens,
                original_tokens: receipt.original_tokens,
            },
            details: Details {
                receipt: serde_json::to_value(&receipt).unwrap_or_default(),
                reply: None,
                usage: None,
            },
        }
    }

    pub(crate) fn count_in(&self, metrics: &Metrics) {
        let source = match self.figures.source {
            Source::Proxy => "proxy",
            Source::Chat => "chat",
        };
        metrics.count_tokens(source, self.figures.original_tokens, self.figures.tokens);
    }

    /// A reply that has been paid for is not withheld because its receipt could not be stored.
    pub(crate) async fn store(&self, conversation: &Conversation, revision: u64) {
        let body = serde_json::to_string(self).unwrap_or_default();
        if let Err(cause) = conversation
            .put_receipt(revision, &self.id, body, self.quoted.clone())
            .await
        {
            tracing::warn!("the receipt {} was not stored: {cause}", self.id);
        }
    }
}
