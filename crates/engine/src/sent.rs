//! The stored record of a context that was sent to a model.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use ctxmem_context::{Message, Receipt};
use ctxmem_store::Conversation;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Error;

/// How many hexadecimal digits of each message's fingerprint are stored.
const DIGITS: usize = 10;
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
    /// The history that the receipt's handles count in, if that is a client's own.
    pub messages: SentMessages,
    model: Option<String>,
}

/// A history as the fingerprints of its messages. Its client may since have edited or dropped
/// some, and may have left stored ones out, so their positions do not say which they are.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SentMessages(String);

impl SentMessages {
    /// Those of `messages`.
    pub fn of(messages: &[Message]) -> Self {
        Self(messages.iter().map(digits).collect())
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.0.len() / DIGITS
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the history ends with `message`.
    pub fn ends_with(&self, message: &Message) -> bool {
        self.0.ends_with(&digits(message))
    }

    /// The messages in `range` of the history, looked for at the positions `within` of the
    /// conversation. One that is not there is `None`.
    pub async fn find(
        &self,
        range: Range<usize>,
        conversation: &Conversation,
        within: Range<usize>,
    ) -> Result<Vec<Option<Message>>, Error> {
        if range.end > self.len() {
            let (number, len) = (range.end, self.len());
            return Err(Error::NoSuchMessage { number, len });
        }
        let forms = conversation.all_forms(within).await?.into_iter();
        let forms: HashMap<_, _> = forms.map(|form| (digits(&form), form)).collect();
        let form_at = |at: usize| forms.get(self.0.get(at * DIGITS..(at + 1) * DIGITS)?);
        Ok(range.map(|at| form_at(at).cloned()).collect())
    }
}

fn digits(message: &Message) -> String {
    format!("{:0DIGITS$x}", message.fingerprint() >> (128 - 4 * DIGITS))
}

impl SentContext {
    /// An id for a request and its receipt.
    pub fn new_id() -> String {
        format!("r-{:016x}", fastrand::u64(..))
    }

    /// A record under a new id, with no reply yet.
    pub fn new(source: &'static str, model: Option<&str>, mut receipt: Receipt) -> Self {
        for fact in &mut receipt.overflow {
            fact.text = ctxmem_text::opening(&fact.text, LEFT_OUT_BYTES);
        }
        Self {
            id: Self::new_id(),
            source,
            receipt,
            reply: None,
            usage: None,
            messages: SentMessages::default(),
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
            "messages": self.messages,
        });
        let quoted = receipt.past_quotes.iter().map(|quote| &quote.conversation);
        let quoted = BTreeSet::from_iter(quoted).into_iter().cloned().collect();
        // A `Value` always serialises, and this is faster than its `Display`.
        let body = serde_json::to_string(&body).unwrap_or_default();
        let stored = conversation.put_receipt(revision, id, body, quoted);
        if let Err(cause) = stored.await {
            tracing::warn!("the receipt {id} was not stored: {cause}");
        }
    }
}
