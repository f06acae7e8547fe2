//! What waits to be embedded.

use std::time::Duration;

use crate::tables::{backlog, conversations};
use crate::{Conversation, Coverage, Memories, Result, Store, User, names};

impl Store {
    /// The users who have a memory, or a message in a conversation that is not
    /// [private](Conversation::is_private), with no vectors under `model`.
    pub async fn unembedded(&self, model: &str) -> Result<Vec<String>> {
        let model = names::model(model)?;
        let users = move |db: &_| backlog::users(db, &model);
        self.database.read(users).await
    }
}

impl User {
    /// How many messages have vectors under `model`, in the conversations that a
    /// [timeline](Self::timeline) would have.
    pub async fn coverage(
        &self,
        model: &str,
        project: Option<&str>,
        except: Option<&str>,
    ) -> Result<Coverage> {
        let model = names::model(model)?;
        let project = names::checked_if_given("the project's name", project)?.unwrap_or_default();
        let except = except.map(str::to_owned);
        let count = move |db: &_, owner| {
            let except = conversations::find_if_given(db, owner, except.as_deref())?;
            backlog::of_history(db, owner, &model, &project, except.unwrap_or(0))
        };
        self.0.read(count).await
    }

    /// The most recently active conversation that has a message with no vectors under `model`, and
    /// is not [private](Conversation::is_private).
    pub async fn unembedded(&self, model: &str) -> Result<Option<Conversation>> {
        let model = names::model(model)?;
        let next = move |db: &_, owner| backlog::next_conversation(db, owner, &model);
        Ok(self.0.read(next).await?.map(|key| self.conversation(key)))
    }

    /// Takes or renews, for `time`, the job of embedding the user's backlog under `model`, unless
    /// another holder has it. This saves work, and binds only those who ask.
    pub async fn lease_embedding(&self, model: &str, holder: &str, time: Duration) -> Result<bool> {
        let model = names::model(model)?;
        let holder = names::checked("the lease's holder", holder)?;
        let take = move |db: &_, owner| backlog::lease(db, owner, &model, &holder, time);
        self.0.write(take).await
    }
}

impl Memories {
    /// How many memories have vectors under `model`.
    pub async fn coverage(&self, model: &str) -> Result<Coverage> {
        let model = names::model(model)?;
        let count = move |db: &_, owner| backlog::of_memories(db, owner, &model);
        self.0.read(count).await
    }
}
