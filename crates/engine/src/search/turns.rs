//! Searching the turns of one conversation for a fit.

use std::collections::BTreeMap;
use std::ops::Range;

use ctxmem_context::{Fitter, Message, SearchRequest, Searchable};
use ctxmem_recall::{Hit, passages};
use ctxmem_store::Conversation;

use super::Search;
use super::vectors::{Vectors, embed_stored};
use crate::Error;

/// How many of the nearest passages take part in the ranking.
const NEAREST: usize = 400;
/// A query shorter than this leans on what was said before it.
const THIN_QUERY_BYTES: usize = 24;

impl Search {
    /// Hits in a conversation that the fitter holds whole.
    pub(crate) async fn in_fitter(
        &self,
        fitter: &mut Fitter,
        vectors: &Vectors,
        request: &SearchRequest,
    ) -> Result<Vec<Hit>, Error> {
        let mut similar = Vec::new();
        if let Some(embedder) = self.embedder() {
            let query = embedder.embed_query(&to_embed(request)).await?;
            let earlier = &fitter.messages()[..request.before.min(fitter.messages().len())];
            similar = vectors.nearest(embedder, earlier, &query, NEAREST).await?;
        }
        let hits = fitter.blended_hits(request, &similar, self.vector_share());
        let messages = fitter.messages();
        self.rerank_turns(&request.query, hits, |turn| messages.get(turn))
            .await
    }

    /// Hits in a stored conversation.
    pub(crate) async fn in_store(
        &self,
        conversation: &Conversation,
        request: &SearchRequest,
    ) -> Result<Vec<Hit>, Error> {
        let mut similar = Vec::new();
        if let Some(embedder) = self.embedder() {
            embed_stored(embedder, conversation).await?;
            let query = embedder.embed_query(&to_embed(request)).await?;
            similar = conversation
                .nearest(embedder.name(), &query, request.before, NEAREST)
                .await?;
        }
        let query = request.to_query().similar(&similar, self.vector_share());
        let hits = conversation.recall(&query, request.before).await?;
        if self.reranker(&request.query).is_none() {
            return Ok(hits);
        }
        let best = hits.iter().take(super::rerank::DEPTH);
        let turns: Vec<usize> = best.map(|hit| hit.turn).collect();
        let logged = conversation.messages_at(&turns).await?.into_iter();
        let messages: BTreeMap<_, _> = logged.map(|each| (each.index, each.message)).collect();
        self.rerank_turns(&request.query, hits, |turn| messages.get(&turn))
            .await
    }

    async fn rerank_turns<'a>(
        &self,
        query: &str,
        hits: Vec<Hit>,
        message: impl Fn(usize) -> Option<&'a Message>,
    ) -> Result<Vec<Hit>, Error> {
        let text = |hit: &Hit| {
            let message = message(hit.turn);
            message.map_or_else(String::new, |message| labelled(message, &hit.span))
        };
        self.rerank(query, hits, text, |hit| &mut hit.score).await
    }
}

fn to_embed(request: &SearchRequest) -> String {
    match request.query.len() < THIN_QUERY_BYTES && !request.query.ends_with(['?', '？']) {
        true => format!("{}\n{}", request.query, request.context),
        false => request.query.clone(),
    }
}

/// The passages of a message as a model should read them, each with its place.
pub(super) fn readable(message: &Message) -> Vec<(Range<usize>, String)> {
    let spans = passages(Searchable::of(message).turn()).into_iter();
    let with_text = |span| (Range::clone(&span), labelled(message, &span));
    spans.map(with_text).collect()
}

/// A question names people, and what they said does not.
fn labelled(message: &Message, span: &Range<usize>) -> String {
    let words = message.text().get(span.clone()).unwrap_or_default();
    match message.name() {
        Some(name) => format!("{name}: {words}"),
        None => words.to_owned(),
    }
}
