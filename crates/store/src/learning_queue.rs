//! Messages that wait for a model to learn from them. They outlast a restart, and go with their
//! conversation.

use ctxmem_message::LocalTime;

use crate::tables::{learning_queue, users};
use crate::{Conversation, Metadata, Result, Store, User};

/// A stored message in the queue.
#[derive(Clone, Debug, PartialEq)]
pub struct Waiting {
    /// Its index in its conversation.
    pub index: usize,
    /// When it was said, or else queued.
    pub said: LocalTime,
    /// Whether that is when it was said.
    pub is_dated: bool,
    /// For the memories that come of it.
    pub metadata: Metadata,
}

impl Conversation {
    /// Puts messages at the end of the user's queue.
    pub async fn enqueue(&self, messages: Vec<Waiting>) -> Result<()> {
        self.write(move |db, head| learning_queue::push(db, head, &messages))
            .await
    }

    /// Takes a message out of the queue, and says whether it was there.
    pub async fn dequeue(&self, index: usize) -> Result<bool> {
        self.write(move |db, head| learning_queue::remove(db, head, index))
            .await
    }
}

impl User {
    /// The messages that have waited longest, each with its conversation's name.
    pub async fn waiting(&self, limit: usize) -> Result<Vec<(String, Waiting)>> {
        let user = self.name.clone();
        let front = move |db: &_| learning_queue::front(db, users::find(db, &user)?, limit);
        self.database.read(front).await
    }
}

impl Store {
    /// The users who have messages waiting, each with their number.
    pub async fn waiting(&self) -> Result<Vec<(String, usize)>> {
        self.database.read(learning_queue::lengths).await
    }
}
