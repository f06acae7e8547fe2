//! What is measured: something that hears a conversation and says what a model should see.

mod engineered;
mod fitted;
mod head_and_tail;
mod peer;
mod stored;

use async_trait::async_trait;
use ctxmem_context::{Context, Message, Receipt, Settings};
use ctxmem_engine::Engine;

use self::engineered::Engineered;
pub(crate) use self::engineered::Practice;
use self::fitted::Fitted;
pub(crate) use self::head_and_tail::HeadAndTail;
pub(crate) use self::peer::{Adapter, Versions};
pub(crate) use self::stored::StoreOptions;
use self::stored::Stored;
use crate::data::Event;
use crate::harness::Outcome;
use crate::{Arm, Error};

#[async_trait]
pub(crate) trait Subject: Send {
    /// Takes in the next message.
    async fn hear(&mut self, message: &Message) -> Result<(), Error>;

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

/// Why the arm cannot run here, if it cannot. A peer that can adds its `packages`.
pub(crate) async fn obstacle(
    arm: &Arm,
    is_offline: bool,
    packages: &mut Versions,
) -> Option<String> {
    if let Some(adapter) = &arm.peer {
        let checked = peer::check(adapter, is_offline).await;
        return checked.map(|versions| packages.extend(versions)).err();
    }
    if is_offline && arm.store.is_some_and(|store| store.needs_model()) {
        return Some("it learns with a model, and there is none".into());
    }
    None
}

/// A new subject, for one case.
pub(crate) async fn start(arm: &Arm, parts: Parts) -> Result<Box<dyn Subject>, Error> {
    if let Some(adapter) = &arm.peer {
        return Ok(Box::new(peer::Peer::start(adapter, parts).await));
    }
    if let Some(options) = arm.store {
        return Ok(Box::new(Stored::new(options, parts).await?));
    }
    if let Some(practices) = &arm.practices {
        return Ok(Box::new(Engineered::new(practices, parts)));
    }
    Ok(Box::new(Fitted::new(parts)))
}
