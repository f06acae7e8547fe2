//! What is asked of an index.

use ctxmem_message::LocalTime;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

use crate::Hit;

/// A search. Its text is plain text: no character or word is an operator.
#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    pub(crate) text: &'a str,
    pub(crate) context: &'a str,
    now: Option<Timestamp>,
    offset: Option<Offset>,
    pub(crate) before: usize,
    pub(crate) limit: usize,
    pub(crate) similar: &'a [Hit],
    pub(crate) similar_share: f32,
    pub(crate) is_for_quoting: bool,
    pub(crate) is_across_conversations: bool,
}

impl<'a> Query<'a> {
    /// A search of all turns, for at most 1,000 hits.
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            context: "",
            now: None,
            offset: None,
            before: usize::MAX,
            limit: 1000,
            similar: &[],
            similar_share: 0.0,
            is_for_quoting: false,
            is_across_conversations: false,
        }
    }

    /// Adds text that led up to the query, such as the previous exchange. The less the query
    /// says by itself, the more this counts.
    #[must_use]
    pub fn context(mut self, text: &'a str) -> Self {
        self.context = text;
        self
    }

    /// Sets the time that "yesterday" or "上周" count from. The default is the newest turn's.
    #[must_use]
    pub fn now(mut self, time: Timestamp) -> Self {
        self.now = Some(time);
        self
    }

    /// Sets the asker's UTC offset, which decides what day it is. The default is the newest turn's.
    #[must_use]
    pub fn offset(mut self, offset: Offset) -> Self {
        self.offset = Some(offset);
        self
    }

    pub(crate) fn today(&self, newest: Option<LocalTime>) -> Option<Date> {
        let time = self.now.or(newest.map(LocalTime::timestamp))?;
        let offset = self.offset.or(newest.map(LocalTime::offset));
        Some(offset.unwrap_or(Offset::UTC).to_datetime(time).date())
    }

    /// Gives hits only in turns before `turn`. Later turns still lift their neighbours.
    #[must_use]
    pub fn before(mut self, turn: usize) -> Self {
        self.before = turn;
        self
    }

    /// Marks a search that nobody asked for, whose hits are to be quoted beside a message. It
    /// finds nothing if the message has nothing to do with the conversation, and stops where
    /// relevance ends. Each hit names the [`later`](Hit::later) statements on its subject.
    #[must_use]
    pub fn for_quoting(mut self) -> Self {
        self.is_for_quoting = true;
        self
    }

    /// Marks a search of other conversations than the query's. Their last exchange is not what a
    /// follow-up means, and only an outright request for a suggestion brings preferences.
    #[must_use]
    pub fn across_conversations(mut self) -> Self {
        self.is_across_conversations = true;
        self
    }

    /// Gives at most `hits` hits.
    #[must_use]
    pub fn limit(mut self, hits: usize) -> Self {
        self.limit = hits;
        self
    }

    /// Blends in the cosine scores of [`passages`](crate::passages()), typically the best few
    /// hundred, before the priors apply. A `share` of 1 is vectors alone, and 0 is words alone.
    ///
    /// Scores that are not positive, and hits that name no passage, are ignored.
    #[must_use]
    pub fn similar(mut self, hits: &'a [Hit], share: f32) -> Self {
        self.similar = hits;
        self.similar_share = if share > 0.0 { share.min(1.0) } else { 0.0 };
        self
    }
}

/// A [`Query`] that owns its parts, and so can move to another thread.
#[derive(Clone, Debug)]
pub struct QueryBuf {
    text: String,
    context: String,
    similar: Vec<Hit>,
    settings: Query<'static>,
}

impl QueryBuf {
    /// The query that this was made from.
    pub fn as_query(&self) -> Query<'_> {
        Query {
            text: &self.text,
            context: &self.context,
            similar: &self.similar,
            ..self.settings
        }
    }

    /// The bytes of its text and context.
    pub fn text_len(&self) -> usize {
        self.text.len() + self.context.len()
    }
}

impl From<&Query<'_>> for QueryBuf {
    fn from(query: &Query<'_>) -> Self {
        Self {
            text: query.text.to_owned(),
            context: query.context.to_owned(),
            similar: query.similar.to_vec(),
            settings: Query {
                text: "",
                context: "",
                similar: &[],
                now: query.now,
                offset: query.offset,
                before: query.before,
                limit: query.limit,
                similar_share: query.similar_share,
                is_for_quoting: query.is_for_quoting,
                is_across_conversations: query.is_across_conversations,
            },
        }
    }
}
