//! What to forget, and what came of it.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use ctxmem_message::Message;
use jiff::Timestamp;
use serde::Serialize;

use crate::MemoryId;

type RewriteMessage = dyn Fn(&str, usize, &Message) -> Option<Message> + Send + Sync;
pub(crate) type RewriteText = dyn Fn(&str) -> Option<String> + Send + Sync;

/// A user's [tombstones](Forgetting::tombstones), by their hashes.
pub type Tombstones = HashMap<u128, Tombstone>;

/// What is known of the hash of something forgotten.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tombstone {
    /// How the hash was made, from 1 to [`VERSION`](Self::VERSION).
    pub version: u32,
    /// When it was last recorded.
    pub at: Timestamp,
}

impl Tombstone {
    /// The version of those that are recorded now.
    pub const VERSION: u32 = 2;
}

/// A request to [`forget`](crate::Memories::forget).
#[derive(Clone)]
pub struct Forgetting {
    pub(crate) ids: Vec<MemoryId>,
    pub(crate) now: Timestamp,
    pub(crate) tombstones: Vec<u128>,
    purge: bool,
    messages: Option<Arc<RewriteMessage>>,
    pub(crate) states: Option<Arc<RewriteText>>,
    pub(crate) artifacts: Option<Arc<RewriteText>>,
}

/// What forgetting makes of one message.
pub(crate) struct Rewritten {
    /// What every read sees.
    pub(crate) visible: Message,
    /// What is kept aside for export.
    pub(crate) original: Option<Message>,
}

impl Forgetting {
    /// Forgets these memories and nothing else. What they superseded stays, unless it is listed.
    pub fn new(ids: impl Into<Vec<MemoryId>>, now: Timestamp) -> Self {
        Self {
            ids: ids.into(),
            now,
            tombstones: Vec::new(),
            purge: false,
            messages: None,
            states: None,
            artifacts: None,
        }
    }

    /// Records these hashes as [tombstones](crate::Memories::tombstones) of the current version.
    #[must_use]
    pub fn tombstones(mut self, hashes: Vec<u128>) -> Self {
        self.tombstones = hashes;
        self
    }

    /// Keeps no original of a replaced message, and rewrites those kept aside earlier too.
    #[must_use]
    pub fn purge(mut self, purge: bool) -> Self {
        self.purge = purge;
        self
    }

    /// Offers each of the user's messages, with its conversation's name and its index. A
    /// replacement takes its place, and keeps its pin and timestamp. Messages that a client has
    /// edited away are offered too, and no original is kept of those.
    #[must_use]
    pub fn messages(
        mut self,
        rewrite: impl Fn(&str, usize, &Message) -> Option<Message> + Send + Sync + 'static,
    ) -> Self {
        self.messages = Some(Arc::new(rewrite));
        self
    }

    /// Offers each working state, those of checkpoints included. No original is kept.
    #[must_use]
    pub fn states(
        mut self,
        rewrite: impl Fn(&str) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        self.states = Some(Arc::new(rewrite));
        self
    }

    /// Offers the content and the description of each version of each artifact. No original is
    /// kept.
    #[must_use]
    pub fn artifacts(
        mut self,
        rewrite: impl Fn(&str) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        self.artifacts = Some(Arc::new(rewrite));
        self
    }

    pub(crate) fn reads_messages(&self) -> bool {
        self.messages.is_some()
    }

    /// `None` if the message and its original both stay as they are.
    pub(crate) fn rewrite(
        &self,
        conversation: &str,
        index: usize,
        visible: Message,
        original: Option<Message>,
    ) -> Option<Rewritten> {
        let offer = |message: &Message| {
            let replacement = self.messages.as_ref()?(conversation, index, message)?;
            let mut replacement = replacement.with_pinned(message.is_pinned());
            if let Some(time) = message.local_time() {
                replacement = replacement.with_local_time(time);
            }
            (replacement != *message).then_some(replacement)
        };
        let replacement = offer(&visible);
        if !self.purge {
            return replacement.map(|replacement| Rewritten {
                visible: replacement,
                original: original.or(Some(visible)),
            });
        }
        // An original that the closure leaves alone is dropped too: it may hold the purged passage.
        let original = original.as_ref().and_then(offer);
        if replacement.is_none() && original.is_none() {
            return None;
        }
        let visible = replacement.unwrap_or(visible);
        let original = original.filter(|original| *original != visible);
        Some(Rewritten { visible, original })
    }
}

impl fmt::Debug for Forgetting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Forgetting")
            .field("ids", &self.ids)
            .field("purge", &self.purge)
            .finish_non_exhaustive()
    }
}

/// What a forgetting changed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Forgotten {
    /// The memories that were deleted. Ids that named none are left out.
    pub memories: Vec<MemoryId>,
    /// The conversation and index of each message that changed, or whose original did.
    pub messages: Vec<(String, usize)>,
    /// The number of working states that changed.
    pub states: usize,
    /// The number of versions of artifacts that changed.
    pub artifacts: usize,
    /// Whether the deleted bytes are gone from the database's files. A reader in another process
    /// or a full disk can prevent that; the next forgetting or delete then removes them. With
    /// PostgreSQL it is never so: the server reuses dead rows and old logs in its own time.
    pub erased: bool,
}
