//! What is measured: something that is given a conversation and says what a model should see.

pub(crate) mod engineered;
pub(crate) mod fitted;
pub(crate) mod head_and_tail;
pub(crate) mod peer;
pub(crate) mod stored;

use async_trait::async_trait;
use ctxmem_context::{Context, Message, Receipt, Settings};
use ctxmem_engine::Engine;

use crate::Error;
use crate::data::Event;
use crate::outcome::Outcome;

#[async_trait]
pub(crate) trait Subject: Send {
    /// Takes in the next message.
    async fn push(&mut self, message: &Message) -> Result<(), Error>;

    /// What a model would be sent now.
    async fn context(&mut self) -> Result<Seen, Error>;

    /// What it would be sent if the user asked this. The conversation stays as it was.
    async fn context_for(&mut self, query: &str) -> Result<Seen, Error>;

    /// Acts on an event. Some events are tests, and have an outcome.
    async fn perform(&mut self, _event: &Event) -> Result<Option<Outcome>, Error> {
        Ok(None)
    }

    /// The prompt and output tokens that a model would have spent where the offline one stood in.
    fn offline_spending(&self) -> [usize; 2] {
        [0, 0]
    }
}

/// A context. Only ctxmem's own have a receipt.
pub(crate) struct Seen {
    pub messages: Vec<Message>,
    pub receipt: Option<Receipt>,
}

impl From<Context> for Seen {
    fn from(context: Context) -> Self {
        Self {
            messages: context.messages,
            receipt: Some(context.receipt),
        }
    }
}

/// What an arm's subject is made from. The arm's own choices are already in it.
pub(crate) struct Parts {
    pub settings: Settings,
    /// Its client is metered, and is the only way to the model.
    pub engine: Engine,
}

/// The prompt and output tokens of the engine's summaries.
fn spent_by(engine: &Engine) -> [usize; 2] {
    let spending = engine.spending();
    [spending.prompt_tokens, spending.completion_tokens]
}
