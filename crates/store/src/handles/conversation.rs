//! The handle on one conversation.

use std::collections::HashSet;
use std::ops::Range;
use std::time::Duration;

use ctxmem_message::Message;
use ctxmem_recall::{Hit, Query, QueryBuf};

use crate::database::{Connection, Database, off_thread};
use crate::limits::{self, check_bytes};
use crate::records::prepared::Prepared;
use crate::records::vectors::{Passages, UnitVector};
use crate::tables::conversations::{self, Head, Key};
use crate::tables::incoming::replaced;
use crate::tables::nearest::Nearest;
use crate::tables::{
    artifacts, backlog, branches, caches, deletion, index, labels, learning_queue, leases, log,
    message_vectors, messages, receipts, replies, unlearned,
};
use crate::{
    Artifact, ArtifactInfo, Checkpoint, ConversationInfo, Coverage, Deleted, Error, Logged, Result,
    Waiting, names,
};

/// The span and the vector of each passage of one message.
pub type PassageVectors = Vec<(Range<usize>, Vec<f32>)>;

/// An append-only log of messages, with all that belongs to it. Indexes count from 0.
///
/// The handle follows the conversation through a rename. Once it is deleted, every call gives
/// [`Error::NoSuchConversation`], even if another takes its name.
#[derive(Clone, Debug)]
pub struct Conversation {
    database: Database,
    key: Key,
}

/// Handles are equal if they lead to one conversation through one open [`Store`](crate::Store).
impl PartialEq for Conversation {
    fn eq(&self, other: &Self) -> bool {
        self.key.id == other.key.id && self.database.is_same(&other.database)
    }
}

/// The outcome of [`Conversation::go_back`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WentBack {
    /// The conversation as it was at the checkpoint, under the old name.
    pub conversation: Conversation,
    /// The new name of the conversation as it was before going back.
    pub set_aside: String,
}

impl Conversation {
    pub(super) fn new(database: Database, key: Key) -> Self {
        Self { database, key }
    }

    /// A number that no other conversation in the store has had or will have.
    pub fn id(&self) -> u64 {
        self.key.id
    }

    /// The name that it had when this handle was made. [`info`](Self::info) has the name now.
    pub fn name(&self) -> &str {
        &self.key.name
    }

    /// Its name, size and state, in constant time.
    pub async fn info(&self) -> Result<ConversationInfo> {
        self.read(conversations::info).await
    }

    /// Adds all of `messages` or none, and gives the new length.
    ///
    /// If the conversation does not have `expected_len` messages, that is [`Error::Conflict`].
    pub async fn append(&self, expected_len: Option<usize>, messages: &[Message]) -> Result<usize> {
        let messages = messages.to_vec();
        let messages = off_thread(|| Prepared::all(messages)).await?;
        self.write(move |db, head| match expected_len {
            Some(expected) if expected != head.length => Err(Error::Conflict {
                expected,
                actual: head.length,
            }),
            _ => log::append(db, head, &messages),
        })
        .await
    }

    /// The messages in `range`, as far as there are any.
    pub async fn messages(&self, range: Range<usize>) -> Result<Vec<Message>> {
        self.read(|db, head| messages::range(db, head, range)).await
    }

    /// The size of those messages as JSON, without loading them.
    pub async fn bytes(&self, range: Range<usize>) -> Result<usize> {
        self.read(|db, head| messages::bytes(db, head, range)).await
    }

    /// As [`messages`](Self::messages), with the passages restored that were hidden and not purged.
    pub async fn originals(&self, range: Range<usize>) -> Result<Vec<Message>> {
        self.read(|db, head| messages::originals(db, head, range))
            .await
    }

    /// The messages at `indexes`, once each and in ascending order. Indexes past the end are
    /// skipped.
    ///
    /// A tool result brings the messages back to the nearest earlier one that is not a tool result.
    pub async fn messages_at(&self, indexes: &[usize]) -> Result<Vec<Logged>> {
        let indexes = indexes.to_vec();
        self.read(|db, head| messages::at(db, head, indexes)).await
    }

    /// Pins or unpins a message. A change raises the revision.
    pub async fn set_pinned(&self, index: usize, pinned: bool) -> Result<()> {
        self.write(move |db, head| messages::set_pinned(db, head, index, pinned))
            .await
    }

    /// The indexes of the pinned messages, in ascending order.
    pub async fn pins(&self) -> Result<Vec<usize>> {
        self.read(messages::pins).await
    }

    /// Replaces the working state.
    pub async fn set_state(&self, state: &str) -> Result<()> {
        self.put_state(state, None).await
    }

    /// Replaces the working state, and starts the context afresh at an index up to the length.
    pub async fn settle(&self, state: &str, fresh_start: usize) -> Result<()> {
        self.put_state(state, Some(fresh_start)).await
    }

    async fn put_state(&self, state: &str, fresh_start: Option<usize>) -> Result<()> {
        check_bytes("the working state", state.len(), limits::STATE_BYTES)?;
        let state = state.to_owned();
        self.write(move |db, head| match fresh_start {
            Some(index) if index > head.length => Err(head.no_such_message(index)),
            _ => conversations::set_state(db, head.id, &state, fresh_start),
        })
        .await
    }

    /// Puts the conversation in a project, or in none.
    pub async fn set_project(&self, project: Option<&str>) -> Result<()> {
        let project = names::checked_if_given("the project's name", project)?;
        self.write(|db, head| conversations::set_project(db, head, project))
            .await
    }

    /// Whether it was stored for a sender who named no user. Searches over the user's
    /// conversations leave it out, and so must whatever else a model can reach.
    pub async fn is_private(&self) -> Result<bool> {
        Ok(self.label(labels::PRIVATE).await?.is_some())
    }

    /// The indexes of the messages that their sender wants nothing learned from.
    pub async fn unlearned(&self) -> Result<HashSet<usize>> {
        self.read(|db, head| unlearned::positions(db, head.id))
            .await
    }

    /// The messages that stood in `range` before a client edited them: the newest such state that
    /// `is_wanted`.
    pub async fn earlier_forms(
        &self,
        range: Range<usize>,
        is_wanted: impl Fn(&[Message]) -> bool + Send + 'static,
    ) -> Result<Option<Vec<Message>>> {
        self.read(move |db, head| replaced::find(db, head, range, is_wanted))
            .await
    }

    /// The messages at the positions in `range`, followed by the forms that clients have edited
    /// away there.
    pub async fn all_forms(&self, range: Range<usize>) -> Result<Vec<Message>> {
        self.read(move |db, head| replaced::all_forms(db, head, range))
            .await
    }

    /// Gives the conversation a name that is free, and returns the handle under it. A branch
    /// becomes a conversation of its own.
    pub async fn rename(&self, name: &str) -> Result<Self> {
        let name = names::conversation(name)?;
        let key = self.write(move |db, head| branches::rename(db, head, &name));
        Ok(Self::new(self.database.clone(), key.await?))
    }

    /// The value of one of the caller's own labels.
    pub async fn label(&self, name: &str) -> Result<Option<String>> {
        let name = names::checked("the label's name", name)?;
        self.read(move |db, head| labels::get(db, head.id, &name))
            .await
    }

    /// Sets a label, within the limits of a name. Forks copy labels, and forgetting does not read
    /// them, so they are no place for the user's words.
    pub async fn set_label(&self, name: &str, value: &str) -> Result<()> {
        let name = names::checked("the label's name", name)?;
        let value = names::checked("the label's value", value)?;
        self.write(move |db, head| labels::set(db, head.id, &name, &value))
            .await
    }

    /// Deletes the conversation, its branches, and the memories that are scoped to them or were
    /// learned only from them. What those had replaced holds again. Other memories lose their
    /// sources here, and the words that they had only from them. Forks stay whole.
    pub async fn delete(&self) -> Result<Deleted> {
        self.delete_all(false).await
    }

    /// As [`delete`](Self::delete), but of the memories only those scoped to them go.
    pub async fn delete_keeping_memories(&self) -> Result<Deleted> {
        self.delete_all(true).await
    }

    async fn delete_all(&self, keep_memories: bool) -> Result<Deleted> {
        let delete = move |db: &_, head: &_| deletion::conversation(db, head, keep_memories);
        let deleted = self.write(delete).await?;
        let erased = self.database.erase_deleted().await;
        Ok(Deleted { erased, ..deleted })
    }

    /// The passages of messages `0..before` that are worth quoting for `query`, best first.
    ///
    /// Up to 2,048 messages these are the hits of an [`Index`](ctxmem_recall::Index) that holds
    /// them. Of a longer history, only the newest and those around the best matches are searched.
    pub async fn recall(&self, query: &Query<'_>, before: usize) -> Result<Vec<Hit>> {
        let query = QueryBuf::from(query);
        check_bytes("the query", query.text_len(), limits::MESSAGE_BYTES)?;
        self.read(move |db, head| index::recall(db, head, query.as_query(), before))
            .await
    }

    /// The first `limit` messages that have no vectors under `model`, with their indexes.
    pub async fn unembedded(&self, model: &str, limit: usize) -> Result<Vec<(usize, Message)>> {
        let model = names::model(model)?;
        self.read(move |db, head| message_vectors::missing(db, head, &model, limit))
            .await
    }

    /// How many of the messages `0..before` have vectors under `model`.
    pub async fn coverage(&self, model: &str, before: usize) -> Result<Coverage> {
        let model = names::model(model)?;
        self.read(move |db, head| backlog::of_conversation(db, head, &model, before))
            .await
    }

    /// Stores the vectors of the messages at these indexes, scaled to length 1. An empty list marks
    /// a message as done. All are dropped if the conversation's revision is not `revision`.
    pub async fn put_vectors(
        &self,
        model: &str,
        revision: u64,
        vectors: Vec<(usize, PassageVectors)>,
    ) -> Result<()> {
        let model = names::model(model)?;
        let encode = |(index, vectors): (usize, PassageVectors)| Passages::new(index, &vectors);
        let messages: Vec<_> =
            off_thread(move || vectors.into_iter().map(encode).collect()).await?;
        self.write_at(revision, move |db, head| {
            message_vectors::put(db, head, &model, &messages)
        })
        .await
    }

    /// The passages of messages `0..before` with the highest cosine to `vector`, best first.
    /// Vectors of another model or length are not compared.
    ///
    /// The scores are exact. The candidates come from quantised vectors, so of several hundred
    /// passages or more, one that is near the end of the list may be missed.
    pub async fn nearest(
        &self,
        model: &str,
        vector: &[f32],
        before: usize,
        limit: usize,
    ) -> Result<Vec<Hit>> {
        let (model, vector) = (names::model(model)?, UnitVector::new(vector)?);
        self.read(move |db, head| {
            Nearest::new(db, &model, &vector, limit).in_conversation(head, before)
        })
        .await
    }

    /// The last snapshot under `key`, unless the revision has changed since.
    pub async fn snapshot(&self, key: u64) -> Result<Option<Vec<u8>>> {
        self.read(move |db, head| caches::snapshot(db, head, key))
            .await
    }

    /// Replaces the snapshot under `key`; those of the last four keys are kept. It is dropped if
    /// the conversation's revision is not `revision`.
    pub async fn put_snapshot(
        &self,
        revision: u64,
        key: u64,
        bytes: impl Into<Vec<u8>>,
    ) -> Result<()> {
        let bytes = bytes.into();
        check_bytes("the snapshot", bytes.len(), limits::SNAPSHOT_BYTES)?;
        self.write_at(revision, move |db, head| {
            caches::put_snapshot(db, head, key, &bytes)
        })
        .await
    }

    /// The summary under `key`, unless a message has been hidden or purged since.
    pub async fn summary(&self, key: u128) -> Result<Option<String>> {
        self.read(move |db, head| caches::summary(db, head, key))
            .await
    }

    /// Stores a summary. It is dropped if the conversation's revision is not `revision`, so that a
    /// slow writer cannot bring forgotten text back.
    pub async fn put_summary(&self, revision: u64, key: u128, text: &str) -> Result<()> {
        check_bytes("the summary", text.len(), limits::SUMMARY_BYTES)?;
        let text = text.to_owned();
        self.write_at(revision, move |db, head| {
            caches::put_summary(db, head, key, &text)
        })
        .await
    }

    /// Stores or replaces the receipt with this `id`; the newest 50 are kept. It is dropped if the
    /// conversation's revision is not `revision`, and when one of the `quoted` conversations is
    /// deleted.
    pub async fn put_receipt(
        &self,
        revision: u64,
        id: &str,
        body: String,
        quoted: Vec<String>,
    ) -> Result<()> {
        let id = names::checked("the receipt's id", id)?;
        check_bytes("the receipt", body.len(), limits::RECEIPT_BYTES)?;
        let body = off_thread(move || Ok(receipts::deflate(&body))).await?;
        self.write_at(revision, move |db, head| {
            receipts::put(db, head, &id, &body, &quoted)
        })
        .await
    }

    /// Takes or renews the conversation's lease for `time`, unless another holder's is running.
    /// No time gives it up. A lease binds only those who ask for it, and goes by their clocks.
    pub async fn lease(&self, holder: &str, time: Duration) -> Result<bool> {
        let holder = names::checked("the lease's holder", holder)?;
        self.write(move |db, head| leases::take(db, head, &holder, time))
            .await
    }

    /// Records the length, the state and the fresh start. With no name, it gets a number.
    pub async fn checkpoint(&self, name: Option<&str>) -> Result<Checkpoint> {
        let name = names::checked_if_given("the checkpoint's name", name)?;
        self.write(|db, head| branches::checkpoint(db, head, name))
            .await
    }

    /// The checkpoints, oldest first.
    pub async fn checkpoints(&self) -> Result<Vec<Checkpoint>> {
        self.read(branches::checkpoints).await
    }

    /// A copy of the conversation as it was at `checkpoint`, or as it is. The memories scoped to
    /// this one are not copied.
    pub async fn fork(&self, checkpoint: Option<&str>, name: Option<&str>) -> Result<Self> {
        let checkpoint = names::checked_if_given("the checkpoint's name", checkpoint)?;
        let name = name.map(names::conversation).transpose()?;
        let key = self.write(move |db, head| branches::fork(db, head, checkpoint.as_deref(), name));
        Ok(Self::new(self.database.clone(), key.await?))
    }

    /// A copy of it as it is, which is the user's own even if this one is
    /// [private](Self::is_private).
    pub async fn fork_as_own(&self, name: Option<&str>) -> Result<Self> {
        let name = name.map(names::conversation).transpose()?;
        let key = self.write(move |db, head| {
            let key = branches::fork(db, head, None, name)?;
            labels::remove(db, key.id, labels::PRIVATE).map(|()| key)
        });
        Ok(Self::new(self.database.clone(), key.await?))
    }

    /// Forks this conversation at `checkpoint` under its name, and sets it aside as the fork's
    /// branch `NAME.1`, or the next free number. The memories that were scoped to it then move to
    /// the fork.
    pub async fn go_back(&self, checkpoint: &str) -> Result<WentBack> {
        let checkpoint = names::checked("the checkpoint's name", checkpoint)?;
        let went = self.write(move |db, head| branches::go_back(db, head, &checkpoint));
        let (key, set_aside) = went.await?;
        Ok(WentBack {
            conversation: Self::new(self.database.clone(), key),
            set_aside,
        })
    }

    /// Puts `content` aside. A known name gets its next version, or keeps its latest with the new
    /// description if the content is the same.
    pub async fn put_artifact(
        &self,
        name: &str,
        description: &str,
        content: &str,
    ) -> Result<ArtifactInfo> {
        let name = names::checked("the artifact's name", name)?;
        check_bytes(
            "the artifact's description",
            description.len(),
            limits::DESCRIPTION_BYTES,
        )?;
        check_bytes("the artifact", content.len(), limits::ARTIFACT_BYTES)?;
        let (description, content) = (description.to_owned(), content.to_owned());
        self.write(move |db, head| artifacts::put(db, head, name, description, content))
            .await
    }

    /// A version of an artifact, or its latest.
    pub async fn artifact(&self, number: u32, version: Option<u32>) -> Result<Artifact> {
        self.read(move |db, head| artifacts::get(db, head, number, version))
            .await
    }

    /// The latest version of each artifact, by number.
    pub async fn artifacts(&self) -> Result<Vec<ArtifactInfo>> {
        self.read(artifacts::list).await
    }

    /// Keeps the model's answer to the first `length` messages for [recall](crate::Timeline), until
    /// the conversation changes. It is dropped if that has happened since `revision`.
    pub async fn put_reply(&self, revision: u64, length: usize, reply: Message) -> Result<()> {
        self.write_at(revision, move |db, head| {
            if head.length != length {
                return Ok(());
            }
            replies::put(db, head, reply, jiff::Timestamp::now())
        })
        .await
    }

    /// Marks the user's messages at these indexes as never to be [learned](Self::unlearned).
    pub async fn withhold(&self, indexes: Vec<usize>) -> Result<()> {
        self.write(move |db, head| {
            for at in indexes {
                for message in messages::range(db, head, at..at.saturating_add(1))? {
                    unlearned::put(db, head, at, &message)?;
                }
            }
            Ok(())
        })
        .await
    }

    /// Puts messages at the end of the user's learning queue.
    pub async fn enqueue(&self, messages: Vec<Waiting>) -> Result<()> {
        self.write(move |db, head| learning_queue::push(db, head, &messages))
            .await
    }

    /// Takes a message out of the queue, and says whether it was there.
    pub async fn dequeue(&self, index: usize) -> Result<bool> {
        self.write(move |db, head| learning_queue::remove(db, head, index))
            .await
    }

    async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection, &Head) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let key = self.key.clone();
        self.database
            .read(move |db| work(db, &conversations::head(db, &key)?))
            .await
    }

    async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection, &Head) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let key = self.key.clone();
        self.database
            .write(move |db| work(db, &conversations::head(db, &key)?))
            .await
    }

    /// Skips the write if the messages have changed since `revision`, from which its data was made.
    async fn write_at(
        &self,
        revision: u64,
        work: impl FnOnce(&Connection, &Head) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        self.write(move |db, head| {
            if head.revision == revision {
                work(db, head)
            } else {
                Ok(())
            }
        })
        .await
    }
}
