//! The options and results of a search over a user's conversations.

use std::collections::HashSet;
use std::ops::Range;

use ctxmem_message::Message;
use ctxmem_recall::Reason;
use serde::Serialize;

/// How to [`search`](crate::User::search) a user's conversations.
#[derive(Clone, Debug)]
pub struct SearchOptions {
    pub(crate) limit: usize,
    pub(crate) within: Option<String>,
    pub(crate) among: Option<HashSet<String>>,
    pub(crate) similar: Option<(String, Vec<f32>)>,
    pub(crate) share: f32,
    pub(crate) min_similarity: f32,
    pub(crate) skips_abandoned: bool,
    pub(crate) current: Option<u64>,
}

impl SearchOptions {
    /// At most `limit` messages, from all conversations, by keyword.
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            within: None,
            among: None,
            similar: None,
            share: 0.0,
            min_similarity: 0.0,
            skips_abandoned: false,
            current: None,
        }
    }

    /// Searches only the conversation of this name.
    #[must_use]
    pub fn within(mut self, conversation: &str) -> Self {
        self.within = Some(conversation.to_owned());
        self
    }

    /// Searches only the conversations of these names.
    #[must_use]
    pub fn among(mut self, conversations: HashSet<String>) -> Self {
        self.among = Some(conversations);
        self
    }

    /// Leaves out the branches that were set aside by going back, except the one whose
    /// [id](crate::Conversation::id) is `current`.
    #[must_use]
    pub fn without_abandoned(mut self, current: Option<u64>) -> Self {
        self.skips_abandoned = true;
        self.current = current;
        self
    }

    /// Also compares the query's `vector` with those stored under `model`. A `share` of 1 is
    /// vectors alone, and 0 is keywords alone.
    #[must_use]
    pub fn similar(mut self, model: &str, vector: Vec<f32>, share: f32) -> Self {
        self.share = if share > 0.0 { share.min(1.0) } else { 0.0 };
        self.similar = (share > 0.0).then(|| (model.to_owned(), vector));
        self
    }

    /// Takes a passage for [similar](Self::similar) only above this cosine. The default is 0.
    #[must_use]
    pub fn min_similarity(mut self, cosine: f32) -> Self {
        self.min_similarity = cosine;
        self
    }
}

/// A message that matches a search.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Found {
    /// The name of its conversation.
    pub conversation: String,
    /// Its index there.
    pub index: usize,
    /// The whole message.
    pub message: Message,
    /// Its best passage, in bytes of the message's text.
    pub span: Range<usize>,
    /// The text of that passage.
    pub text: String,
    /// Higher is better. Scores compare only within one search.
    pub score: f32,
    /// [`Reason::Words`] or [`Reason::Similar`].
    pub reason: Reason,
}
