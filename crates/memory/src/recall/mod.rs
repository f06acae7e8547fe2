//! What one turn recalls: quotes from the user's other conversations, and memories.

mod candidates;
mod chronology;
mod ranking;
mod related;
mod remarks;

use std::fmt;

use ctxmem_context::{Past, Remembered};
use ctxmem_recall::Asks;
use ctxmem_store::Memory;
use serde::Serialize;

use self::ranking::Question;
pub(crate) use self::related::related_words;
use crate::{Error, LongTermMemory, Place};

/// Of a long message, only the opening and the end are searched with: a paste lies between.
const QUERY_END_BYTES: usize = 1_000;

/// Why a memory is offered for a context.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Reason {
    /// It bears on the query. If it gets in, pass it to [`LongTermMemory::mark_used`].
    Matched,
    /// It is pinned.
    Pinned,
    /// It is a standing rule.
    Rule,
    /// It is among the most important things known of the user, who asks for a suggestion or
    /// about themselves.
    Background,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Matched => "matched",
            Self::Pinned => "pinned",
            Self::Rule => "rule",
            Self::Background => "background",
        })
    }
}

/// A memory for a context.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Recalled {
    /// The memory.
    pub memory: Memory,
    /// Why it is offered.
    pub why: Reason,
}

impl Recalled {
    /// Whether it matched the query and is among those `shown`, which counts as a use.
    pub fn is_used(&self, shown: &[Remembered]) -> bool {
        let id = self.memory.id.to_string();
        self.why == Reason::Matched && shown.iter().any(|each| each.id == id)
    }
}

/// All that bears on one message of the user's.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Recollection {
    /// The quotes and memories, for [`Fitter::set_past`](ctxmem_context::Fitter::set_past) or
    /// [`Past::block`].
    pub past: Past,
    /// The memories among them, best first.
    pub memories: Vec<Recalled>,
}

impl LongTermMemory {
    /// What bears on `query`, from the memories and from the user's conversations: those of the
    /// place's project, if it has one, and not its own. Nothing is written but vectors.
    ///
    /// Pins and standing rules always come. All else comes only if the query calls for it, with
    /// the later statements on its subject.
    pub async fn recollect(&self, place: &Place, query: &str) -> Result<Recollection, Error> {
        let text = ends_of(query);
        let mut asks = Asks::read(&text);
        asks.own_fact &= !place.is_tool_work;
        let (candidates, vector) = self.candidates(place, &text, asks).await?;
        let search = &self.options.search;
        let question = Question {
            similar: search.embedder().map(|e| e.name().to_owned()).zip(vector),
            vector_share: search.vector_share(),
            now: self.now(),
            place: place.clone(),
            text,
            asks,
        };
        let (project, own) = (place.project.as_deref(), place.conversation.as_deref());
        let rank = move |timeline: ctxmem_store::Timeline<'_>| question.rank(timeline, candidates);
        Ok(self.user.timeline(project, own, rank).await?)
    }

    /// Up to `limit` of the memories that [`recollect`](Self::recollect) finds.
    pub async fn recall(
        &self,
        place: &Place,
        query: &str,
        limit: usize,
    ) -> Result<Vec<Recalled>, Error> {
        let mut memories = self.recollect(place, query).await?.memories;
        memories.truncate(limit);
        Ok(memories)
    }
}

fn ends_of(query: &str) -> String {
    if query.len() <= 2 * QUERY_END_BYTES {
        return query.to_owned();
    }
    let head = &query[..query.floor_char_boundary(QUERY_END_BYTES)];
    let tail = &query[query.ceil_char_boundary(query.len() - QUERY_END_BYTES)..];
    format!("{head}\n{tail}")
}
