//! The stored record of a context that was sent to a model.

use std::collections::BTreeSet;

use ctxmem_context::Receipt;
use ctxmem_store::Conversation;
use serde_json::{Value, json};

/// Facts left out of the context are stored cut to this length. Their handles give the full text.
const LEFT_OUT_BYTES: usize = 80;

/// A context's receipt, and what came of sending it.
#[derive(Clone)]
#[non_exhaustive]
pub struct SentContext {
    /// What it is stored under.
    pub id: String,
    /// What sent it: `chat` or `proxy`.
    pub source: &'static str,
    /// The account of the context.
    pub receipt: Receipt,
    /// The model's text, once it has ended.
    pub reply: Option<String>,
    /// The usage as it was reported.
    pub usage: Option<Value>,
    model: Option<String>,
}

impl SentContext {
    /// A record under a new id, with no reply yet.
    pub fn new(source: &'static str, model: Option<&str>, mut receipt: Receipt) -> Self {
        for fact in &mut receipt.overflow {
            fact.text = ctxmem_text::opening(&fact.text, LEFT_OUT_BYTES);
        }
        Self {
            id: format!("r-{:016x}", fastrand::u64(..)),
            source,
            receipt,
            reply: None,
            usage: None,
            model: model.map(str::to_owned),
        }
    }

    /// Stores it, or logs why not: a reply that has been paid for is not withheld for its receipt.
    pub async fn store(&self, conversation: &Conversation, revision: u64) {
        let (id, receipt) = (&self.id, &self.receipt);
        // This is a stored format.
        let body = json!({
            "source": self.source, "model": self.model, "strategy": receipt.strategy,
            "budget": receipt.budget, "tokens": receipt.tokens,
            "original_tokens": receipt.original_tokens,
            "receipt": receipt, "reply": self.reply, "usage": self.usage,
        });
        let quoted = receipt.past_quotes.iter().map(|quote| &quote.conversation);
        let quoted = BTreeSet::from_iter(quoted).into_iter().cloned().collect();
        let stored = conversation.put_receipt(revision, id, body.to_string(), quoted);
        if let Err(cause) = stored.await {
            tracing::warn!("the receipt {id} was not stored: {cause}");
        }
    }
}
