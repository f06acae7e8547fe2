//! Searching the turns of one conversation for a fit.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use ctxmem_context::{Fitter, Message, SearchRequest, Searchable};
use ctxmem_message::Role;
use ctxmem_recall::{Hit, passages};
use ctxmem_store::Conversation;

use super::Search;
use super::vectors::{Vectors, embed_stored};
use crate::Error;

/// How many of the nearest passages take part in the ranking.
const NEAREST: usize = 400;
/// Up to this many bytes of answers and tool output are all embedded.
const EMBEDDED_WHOLE: usize = 120_000;
/// Past that, this many messages of them.
const SHORTLIST: usize = 16;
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
            let turns = self.worth_embedding(fitter, request);
            let messages = turns
                .into_iter()
                .map(|turn| (turn, &fitter.messages()[turn]));
            similar = vectors
                .nearest(embedder, &Vec::from_iter(messages), &query, NEAREST)
                .await?;
        }
        let hits = fitter.search(request, &similar, self.vector_share());
        let messages = fitter.messages();
        self.rerank_turns(&request.query, hits, |turn| messages.get(turn))
            .await
    }

    /// Vectors that are not stored are paid for on every run. So where answers and tool output are
    /// long, only those that keywords find are embedded, beside all that people said.
    fn worth_embedding(&self, fitter: &mut Fitter, request: &SearchRequest) -> Vec<usize> {
        let earlier = fitter.messages().iter().take(request.before).enumerate();
        let (people, others): (Vec<_>, Vec<_>) = earlier.partition(|(_, message)| {
            message.role() == Role::User
                || message.role() == Role::Assistant && message.name().is_some()
        });
        let bytes: usize = others.iter().map(|(_, message)| message.text().len()).sum();
        if bytes <= EMBEDDED_WHOLE || self.vector_share() >= 1.0 {
            return (0..people.len() + others.len()).collect();
        }
        let mut turns: BTreeSet<usize> = people.into_iter().map(|(turn, _)| turn).collect();
        let most = turns.len() + SHORTLIST;
        // One shared word is reason enough to see whether the meaning matches.
        let mut any_word = request.clone();
        any_word.for_quoting = false;
        for hit in fitter.search(&any_word, &[], 0.0) {
            if turns.len() < most {
                turns.insert(hit.turn);
            }
        }
        turns.into_iter().collect()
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
        false => without_names(&request.query, &request.speakers),
    }
}

/// A name would pull in every greeting, and the priors see to who spoke.
fn without_names(query: &str, names: &[String]) -> String {
    let is_name = |word: &&str| {
        let bare = word.trim_end_matches(|c: char| c.is_ascii_punctuation());
        let bare = bare.trim_end_matches("'s").trim_end_matches("’s");
        names.iter().any(|name| name == bare)
    };
    let rest = Vec::from_iter(query.split(' ').filter(|word| !is_name(word)));
    match rest.is_empty() {
        true => query.to_owned(),
        false => rest.join(" "),
    }
}

/// The passages of a message each with its place.
pub(super) fn readable(message: &Message) -> Vec<(Range<usize>, String)> {
    let spans = passages(Searchable::of(message).turn()).into_iter();
    let with_text = |span: Range<usize>| (span.clone(), words(message, &span).to_owned());
    spans.map(with_text).collect()
}

fn words<'a>(message: &'a Message, span: &Range<usize>) -> &'a str {
    message.text().get(span.clone()).unwrap_or_default()
}

/// For a reranker: a question names people, and what they said does not.
fn labelled(message: &Message, span: &Range<usize>) -> String {
    let words = words(message, span);
    match message.name() {
        Some(name) => format!("{name}: {words}"),
        None => words.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn speakers_are_left_out_of_a_query_unless_nothing_remains() {
        let names = ["Ana".to_owned(), "Wu".to_owned()];
        let query = "Did Ana's sister meet Wu, or Anatol?";
        assert_eq!(without_names(query, &names), "Did sister meet or Anatol?");
        assert_eq!(without_names("Ana?", &names), "Ana?");
    }
}
