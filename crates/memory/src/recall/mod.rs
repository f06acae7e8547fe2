//! What one turn recalls: quotes from the user's other conversations, and memories.

mod candidates;
mod chronology;
mod following;
mod ranking;
mod recollection;
mod remarks;
mod selection;

use ctxmem_recall::Asks;

use self::ranking::Question;
pub use self::recollection::{Reason, Recalled, Recollection};
use crate::{Error, LongTermMemory, Meaning, Place};

/// Of a long message, only the opening and the end are searched with: a paste lies between.
const QUERY_END_BYTES: usize = 1_000;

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
        let (search, mut meaning) = (&self.options.search, Meaning::default());
        if asks.subject {
            meaning = search.meaning_around(&self.user, place, &text).await?;
        }
        let candidates = self.candidates(place, &text, asks, &meaning).await?;
        let question = Question {
            similar: meaning.vector,
            vector_share: meaning.share,
            now: self.now(),
            place: place.clone(),
            text,
            asks,
        };
        let (project, own) = (place.project.as_deref(), place.conversation.as_deref());
        let rank = move |timeline: ctxmem_store::Timeline<'_>| question.rank(timeline, candidates);
        let mut found = self.user.timeline(project, own, rank).await?;
        found.search = meaning.report;
        Ok(found)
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
