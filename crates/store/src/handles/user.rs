//! One user's side of the store.

use ctxmem_message::Message;

use super::account::Account;
use super::memories::Memories;
use crate::database::off_thread;
use crate::limits::{self, MESSAGE_BYTES};
use crate::records::prepared::Prepared;
use crate::tables::conversations::{self, Key};
use crate::tables::{deletion, learning_queue, log, receipts, search, users};
use crate::{
    Conversation, ConversationInfo, Deleted, Error, Found, Result, SearchOptions, StoredReceipt,
    Timeline, UserStats, Waiting, names,
};

/// A user's conversations and memories.
#[derive(Clone, Debug)]
pub struct User(pub(super) Account);

/// Handles are equal if they lead to one user through one open [`Store`](crate::Store).
impl PartialEq for User {
    fn eq(&self, other: &Self) -> bool {
        self.0.name == other.0.name && self.0.database.is_same(&other.0.database)
    }
}

impl User {
    pub(super) fn conversation(&self, key: Key) -> Conversation {
        Conversation::new(self.0.database.clone(), key)
    }

    /// The user's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Whether the user has stored anything, and has not been deleted since.
    pub async fn exists(&self) -> Result<bool> {
        self.0.read(|_, owner| Ok(owner != users::NOBODY)).await
    }

    /// Starts a conversation, under a made-up name if none is given.
    ///
    /// A name that is taken gives [`Error::ConversationExists`].
    pub async fn create(&self, name: Option<&str>) -> Result<Conversation> {
        self.import(name, Vec::new()).await
    }

    /// The conversation of this name, or [`Error::NoSuchConversation`].
    pub async fn open(&self, name: &str) -> Result<Conversation> {
        let name = names::conversation(name)?;
        let find = move |db: &_, owner| conversations::named(db, owner, &name);
        Ok(self.conversation(self.0.read(find).await?))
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
        let name = name.map(names::conversation).transpose()?;
        let messages = off_thread(|| Prepared::all(messages)).await?;
        let create = move |db: &_, owner| {
            let key = conversations::create(db, owner, name)?;
            log::append(db, &conversations::head(db, &key)?, &messages)?;
            Ok(key)
        };
        Ok(self.conversation(self.0.add(create).await?))
    }

    /// A page of the user's conversations, the most recently active first.
    pub async fn conversations(
        &self,
        offset: usize,
        limit: usize,
    ) -> Result<Vec<ConversationInfo>> {
        let list = move |db: &_, owner| conversations::list(db, owner, offset, limit);
        self.0.read(list).await
    }

    /// A page of the receipts of one conversation or of all, newest first.
    pub async fn receipts(
        &self,
        conversation: Option<&str>,
        offset: usize,
        limit: usize,
    ) -> Result<Vec<StoredReceipt>> {
        let name = conversation.map(names::conversation).transpose()?;
        let list = move |db: &_, owner| receipts::list(db, owner, name, offset, limit);
        self.0.read(list).await
    }

    /// The receipt with this id, or [`Error::NoSuchReceipt`].
    pub async fn receipt(&self, id: &str) -> Result<StoredReceipt> {
        let id = names::checked("the receipt's id", id)?;
        self.0.read(|db, owner| receipts::get(db, owner, id)).await
    }

    /// How much the user has stored.
    pub async fn stats(&self) -> Result<UserStats> {
        self.0.read(users::stats).await
    }

    /// Deletes all that the user has stored, and their name, or gives [`Error::NoSuchUser`].
    pub async fn delete(&self) -> Result<Deleted> {
        let name = self.0.name.clone();
        let delete = move |db: &_, owner| deletion::user(db, owner, &name);
        let deleted = self.0.write(delete).await?;
        let erased = self.0.database.erase_deleted().await;
        Ok(Deleted { erased, ..deleted })
    }

    /// The user's long-term memories.
    pub fn memories(&self) -> Memories {
        Memories(self.0.clone())
    }

    /// The messages that match `text`, best first, each with its best passage.
    ///
    /// The query is plain text with no operators. Messages that hold it as it is typed, whatever
    /// its case, come first. System messages are not searched.
    pub async fn search(&self, text: &str, options: &SearchOptions) -> Result<Vec<Found>> {
        limits::check_bytes("the query", text.len(), MESSAGE_BYTES)?;
        let (text, options) = (text.to_owned(), options.clone());
        let search = move |db: &_, owner| search::search(db, owner, &text, &options);
        self.0.read(search).await
    }

    /// The messages that have waited longest for learning, each with its conversation's name.
    pub async fn waiting(&self, limit: usize) -> Result<Vec<(String, Waiting)>> {
        let front = move |db: &_, owner| learning_queue::front(db, owner, limit);
        self.0.read(front).await
    }

    /// Runs `work` on the timeline of the user's conversations: those of `project`, if one is
    /// given, and not the one named `except`. It runs off the async runtime, and may compute.
    pub async fn timeline<T: Send + 'static>(
        &self,
        project: Option<&str>,
        except: Option<&str>,
        work: impl FnOnce(Timeline<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let project = names::checked_if_given("the project's name", project)?;
        let except = except.map(str::to_owned);
        let read =
            move |db: &_, owner| work(Timeline::open(db, owner, project, except.as_deref())?);
        self.0.read(read).await
    }
}
