//! ctxmem's agent on a store of its own, with users, conversations and long-term memory.

mod checks;
mod decisions;
mod memory;
mod options;
#[cfg(test)]
mod planted;
mod restart;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use async_trait::async_trait;
use ctxmem_context::{Message, Settings};
use ctxmem_engine::memory::LongTermMemory;
use ctxmem_engine::{Agent, Engine, Session};
use ctxmem_message::{Role, Timestamp};
use ctxmem_store::{Conversation, Store};
use tempfile::TempDir;

use self::decisions::Decisions;
pub(crate) use self::options::StoreOptions;
use super::{Parts, Seen, Subject};
use crate::Error;
use crate::data::Event;
use crate::outcome::Outcome;

/// The time until a script gives one: the start of 2026.
const UNDATED: Timestamp = Timestamp::constant(1_767_225_600, 0);
/// Where questions are asked, if each day has its own conversation.
const QUESTIONS: &str = "questions";

pub(crate) struct Stored {
    options: StoreOptions,
    settings: Settings,
    engine: Arc<Engine>,
    now: Timestamp,
    user: String,
    conversation: String,
    /// The user and the conversation that the last restart left.
    original: Option<(String, String)>,
    /// The last message and its index, until it has been learned from.
    unlearned: Option<(usize, Message)>,
    decisions: Decisions,
    /// With the time that it was opened at.
    session: Option<(Session, Timestamp)>,
    store: Store,
    /// Dropped last, when the database is closed.
    folder: TempDir,
}

impl Stored {
    pub(crate) async fn new(options: StoreOptions, parts: Parts) -> Result<Self, Error> {
        let folder = TempDir::with_prefix("ctxmem-").map_err(|source| Error::Write {
            path: std::env::temp_dir(),
            source,
        })?;
        Ok(Self {
            store: options.open(folder.path()).await?,
            options,
            settings: parts.settings,
            engine: Arc::new(parts.engine),
            now: UNDATED,
            user: "default".into(),
            conversation: "main".into(),
            original: None,
            unlearned: None,
            decisions: Decisions::default(),
            session: None,
            folder,
        })
    }

    /// An agent's time is fixed, so the conversation is opened anew whenever the script's has moved.
    async fn session(&mut self) -> Result<&mut Session, Error> {
        if matches!(self.session, Some((_, opened)) if opened != self.now) {
            self.leave().await?;
        }
        let session = match self.session.take() {
            Some((session, _)) => session,
            None => {
                let agent = Agent::new(
                    self.engine.clone(),
                    self.store.clone(),
                    self.settings.clone(),
                )
                .with_memory(self.options.for_memory(&self.engine))
                .with_tools(false)
                .with_now(self.now);
                let conversation = self.conversation().await?;
                agent.resume(&self.user, conversation.name()).await?
            }
        };
        Ok(&mut self.session.insert((session, self.now)).0)
    }

    async fn leave(&mut self) -> Result<(), Error> {
        if let Some((session, _)) = self.session.take() {
            session.close().await?;
        }
        Ok(())
    }

    async fn enter(&mut self, user: String, conversation: String) -> Result<(), Error> {
        self.leave().await?;
        (self.user, self.conversation) = (user, conversation);
        Ok(())
    }

    /// What a session would have, without the cost of opening one.
    fn memory(&self) -> Result<Option<LongTermMemory>, Error> {
        let (user, options) = (
            self.store.user(&self.user)?,
            self.options.for_memory(&self.engine),
        );
        Ok(options.map(|options| LongTermMemory::new(user, options.with_now(self.now))))
    }

    async fn conversation(&self) -> Result<Conversation, Error> {
        let user = self.store.user(&self.user)?;
        Ok(user.open_or_create(&self.conversation).await?)
    }
}

#[async_trait]
impl Subject for Stored {
    /// As in a real turn, a message's own context is built before anything is learned from it.
    async fn push(&mut self, message: &Message) -> Result<(), Error> {
        self.learn().await?;
        self.now = message.timestamp().unwrap_or(self.now);
        if self.options.daily {
            let day = message.local_time().unwrap_or(self.now.into()).date();
            self.enter(self.user.clone(), day.to_string()).await?;
        }
        let conversation = self.conversation().await?;
        let length = conversation
            .append(None, std::slice::from_ref(message))
            .await?;
        self.unlearned = Some((length - 1, message.clone()));
        if message.role() == Role::User {
            self.decisions = Decisions::opened_by(message);
            return Ok(());
        }
        self.learn().await
    }

    async fn context(&mut self) -> Result<Seen, Error> {
        Ok(self.session().await?.context().await?.into())
    }

    async fn context_for(&mut self, query: &str) -> Result<Seen, Error> {
        self.learn().await?;
        if self.options.daily {
            self.enter(self.user.clone(), QUESTIONS.into()).await?;
        }
        Ok(self.session().await?.context_for(query).await?.into())
    }

    async fn perform(&mut self, event: &Event) -> Result<Option<Outcome>, Error> {
        self.learn().await?;
        match event {
            Event::Enter { user, conversation } => {
                self.enter(user.clone(), conversation.clone()).await?
            }
            Event::WaitUntil(time) => self.now = *time,
            Event::Checkpoint => self.checkpoint().await?,
            Event::Restart => self.restart().await?,
            Event::VisitOriginal => self.visit_original().await?,
            Event::Remember { text, importance } => self.remember(text, *importance).await?,
            Event::Forget { text, value } => self.forget(text, value).await?,
            Event::Test(test) => return self.take(test).await.map(Some),
            Event::TakeStock | Event::SideWork { .. } => {}
        }
        Ok(None)
    }

    fn offline_spending(&self) -> [usize; 2] {
        super::spent_by(&self.engine)
    }
}
