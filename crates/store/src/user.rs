//! One user's side of the store.

use std::sync::Arc;

use ctxmem_message::Message;

use crate::database::{Database, off_thread};
use crate::limits::{self, MESSAGE_BYTES};
use crate::prepared::Prepared;
use crate::tables::{self, conversations, deleting, log, receipts, users};
use crate::{
    Conversation, ConversationInfo, Deleted, Error, Found, Memories, Result, SearchOptions,
    StoredReceipt, UserStats, names,
};

/// A user's conversations and memories.
#[derive(Clone, Debug)]
pub struct User {
    pub(crate) database: Database,
    pub(crate) name: Arc<str>,
}

impl User {
    pub(crate) fn new(database: Database, name: Arc<str>) -> Self {
        let database = database.for_user(name.clone());
        Self { database, name }
    }

    /// The user's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the user has stored anything, and has not been deleted since.
    pub async fn exists(&self) -> Result<bool> {
        let user = self.name.clone();
        let find = move |db: &_| Ok(users::find(db, &user)? != users::NOBODY);
        self.database.read(find).await
    }

    /// Starts a conversation, under a made-up name if none is given.
    ///
    /// A name that is taken gives [`Error::ConversationExists`].
    pub async fn create(&self, name: Option<&str>) -> Result<Conversation> {
        self.import(name, Vec::new()).await
    }

    /// The conversation of this name, or [`Error::NoSuchConversation`].
    pub async fn open(&self, name: &str) -> Result<Conversation> {
        let (user, name) = (self.name.clone(), names::conversation(name)?);
        let find = move |db: &_| conversations::named(db, users::find(db, &user)?, &name);
        let key = self.database.read(find).await?;
        Ok(Conversation::new(self.database.clone(), key))
    }

    /// The conversation of this name, which is started if there is none.
    pub async fn open_or_create(&self, name: &str) -> Result<Conversation> {
        loop {
            match self.open(name).await {
                Err(Error::NoSuchConversation(_)) => {}
                opened => return opened,
            }
            match self.create(Some(name)).await {
                Err(Error::ConversationExists(_)) => {}
                created => return created,
            }
        }
    }

    /// As [`create`](Self::create), with these messages in it: all of them or no conversation.
    pub async fn import(&self, name: Option<&str>, messages: Vec<Message>) -> Result<Conversation> {
        let (user, name) = (
            self.name.clone(),
            name.map(names::conversation).transpose()?,
        );
        let messages = off_thread(|| Prepared::all(messages)).await?;
        let create = move |db: &_| {
            let key = conversations::create(db, users::ensure(db, &user)?, name)?;
            log::append(db, &conversations::head(db, &key)?, &messages)?;
            Ok(key)
        };
        let key = self.database.write(create).await?;
        Ok(Conversation::new(self.database.clone(), key))
    }

    /// A page of the user's conversations, the most recently active first.
    pub async fn conversations(
        &self,
        offset: usize,
        limit: usize,
    ) -> Result<Vec<ConversationInfo>> {
        let user = self.name.clone();
        let list = move |db: &_| conversations::list(db, users::find(db, &user)?, offset, limit);
        self.database.read(list).await
    }

    /// A page of the receipts of one conversation or of all, newest first.
    pub async fn receipts(
        &self,
        conversation: Option<&str>,
        offset: usize,
        limit: usize,
    ) -> Result<Vec<StoredReceipt>> {
        let (user, name) = (
            self.name.clone(),
            conversation.map(names::conversation).transpose()?,
        );
        let list = move |db: &_| receipts::list(db, users::find(db, &user)?, name, offset, limit);
        self.database.read(list).await
    }

    /// The receipt with this id, or [`Error::NoSuchReceipt`].
    pub async fn receipt(&self, id: &str) -> Result<StoredReceipt> {
        let (user, id) = (self.name.clone(), names::checked("the receipt's id", id)?);
        let get = move |db: &_| receipts::get(db, users::find(db, &user)?, id);
        self.database.read(get).await
    }

    /// How much the user has stored.
    pub async fn stats(&self) -> Result<UserStats> {
        let user = self.name.clone();
        let count = move |db: &_| users::stats(db, users::find(db, &user)?);
        self.database.read(count).await
    }

    /// Deletes all that the user has stored, and their name, or gives [`Error::NoSuchUser`].
    pub async fn delete(&self) -> Result<Deleted> {
        let user = self.name.clone();
        let deleted = self
            .database
            .write(move |db| deleting::user(db, &user))
            .await?;
        let erased = self.database.erase_deleted().await;
        Ok(Deleted { erased, ..deleted })
    }

    /// The user's long-term memories.
    pub fn memories(&self) -> Memories {
        Memories::new(self.database.clone(), self.name.clone())
    }

    /// The messages that match `text`, best first, each with its best passage.
    ///
    /// The query is plain text with no operators. Messages that hold it as it is typed, whatever
    /// its case, come first. System messages are not searched.
    pub async fn search(&self, text: &str, options: &SearchOptions) -> Result<Vec<Found>> {
        limits::check_bytes("the query", text.len(), MESSAGE_BYTES)?;
        let (user, text, options) = (self.name.clone(), text.to_owned(), options.clone());
        let search = move |db: &_| tables::search(db, users::find(db, &user)?, &text, &options);
        self.database.read(search).await
    }
}
