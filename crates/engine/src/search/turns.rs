//! The hits of one search request, by keyword and by vector.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use ctxmem_context::receipt::SearchReport;
use ctxmem_context::{Fitter, Message, SearchRequest};
use ctxmem_message::Role;
use ctxmem_recall::Hit;
use ctxmem_store::{Conversation, Coverage};

use super::Vectors;
use crate::{Error, Search};

/// How many of the nearest passages take part in the ranking.
const NEAREST: usize = 400;
/// Up to this many bytes of answers and tool output are all embedded.
const EMBEDDED_WHOLE: usize = 120_000;
/// Past that, this many messages of them.
const SHORTLIST: usize = 16;
/// A query shorter than this is embedded with what was said before it.
const THIN_QUERY_BYTES: usize = 24;

/// The passages that are like a query, and their part in the ranking.
#[derive(Default)]
pub(crate) struct Similar {
    hits: Vec<Hit>,
    share: f32,
    pub report: Option<SearchReport>,
}

impl Similar {
    /// By the vectors of a stored conversation.
    pub(crate) async fn in_store(
        search: &Search,
        conversation: &Conversation,
        request: &SearchRequest,
    ) -> Result<Self, Error> {
        let (before, query) = (request.before, to_embed(request));
        let meaning = search.meaning_in(conversation, before, &query).await?;
        let mut hits = Vec::new();
        if let Some((model, vector)) = &meaning.vector {
            hits = conversation.nearest(model, vector, before, NEAREST).await?;
        }
        let (share, report) = (meaning.share, meaning.report);
        Ok(Self {
            hits,
            share,
            report,
        })
    }

    /// By vectors in memory, for a conversation that only the fitter holds.
    pub(crate) async fn in_fitter(
        search: &Search,
        fitter: &mut Fitter,
        vectors: &Arc<Vectors>,
        request: &SearchRequest,
    ) -> Result<Self, Error> {
        let total = request.before.min(fitter.messages().len());
        let (embedded, missing) = match search.embedder() {
            Some(embedder) if !search.has_deadline() => {
                let turns = worth_embedding(search, fitter, request).into_iter();
                let numbered = turns.map(|turn| (turn, fitter.messages()[turn].clone()));
                let numbered = Vec::from_iter(numbered);
                (vectors.embed(embedder, &numbered).await?, 0)
            }
            _ => vectors.at_hand(search, fitter.messages(), total),
        };
        let coverage = Coverage { total, missing };
        let meaning = search.meaning(&to_embed(request), coverage).await?;
        let nearest = |(_, vector): (_, Vec<f32>)| embedded.nearest(&vector, NEAREST);
        Ok(Self {
            hits: meaning.vector.map(nearest).unwrap_or_default(),
            share: meaning.share,
            report: meaning.report,
        })
    }
}

/// Hits in a conversation that the fitter holds whole.
pub(crate) async fn in_fitter(
    search: &Search,
    fitter: &mut Fitter,
    request: &SearchRequest,
    similar: &Similar,
) -> Result<Vec<Hit>, Error> {
    let hits = fitter.search(request, &similar.hits, similar.share);
    let messages = fitter.messages();
    rerank_turns(search, &request.query, hits, |turn| messages.get(turn)).await
}

/// Vectors that are not stored are paid for on every run. So where answers and tool output are
/// long, only those that keywords find are embedded, beside all that people said.
fn worth_embedding(search: &Search, fitter: &mut Fitter, request: &SearchRequest) -> Vec<usize> {
    let earlier = fitter.messages().iter().take(request.before).enumerate();
    let (people, others): (Vec<_>, Vec<_>) = earlier.partition(|(_, message)| {
        message.role() == Role::User
            || message.role() == Role::Assistant && message.name().is_some()
    });
    let bytes: usize = others.iter().map(|(_, message)| message.text().len()).sum();
    if bytes <= EMBEDDED_WHOLE || search.vector_share() >= 1.0 {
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
    search: &Search,
    conversation: &Conversation,
    request: &SearchRequest,
    similar: &Similar,
) -> Result<Vec<Hit>, Error> {
    let query = request.to_query().similar(&similar.hits, similar.share);
    let hits = conversation.recall(&query, request.before).await?;
    if search.reranker(&request.query).is_none() {
        return Ok(hits);
    }
    let best = hits.iter().take(Search::RERANKED);
    let turns: Vec<usize> = best.map(|hit| hit.turn).collect();
    let logged = conversation.messages_at(&turns).await?.into_iter();
    let messages: BTreeMap<_, _> = logged.map(|each| (each.index, each.message)).collect();
    rerank_turns(search, &request.query, hits, |turn| messages.get(&turn)).await
}

async fn rerank_turns<'a>(
    search: &Search,
    query: &str,
    hits: Vec<Hit>,
    message: impl Fn(usize) -> Option<&'a Message>,
) -> Result<Vec<Hit>, Error> {
    let text = |hit: &Hit| {
        let message = message(hit.turn);
        message.map_or_else(String::new, |message| labelled(message, &hit.span))
    };
    Ok(search
        .rerank(query, hits, text, |hit| &mut hit.score)
        .await?)
}

fn to_embed(request: &SearchRequest) -> String {
    if request.query.len() < THIN_QUERY_BYTES && !request.query.ends_with(['?', '？']) {
        format!("{}\n{}", request.query, request.context)
    } else {
        without_names(&request.query, &request.speakers)
    }
}

/// `query` without speakers' names, which would match every greeting. Priors rank by speaker.
fn without_names(query: &str, names: &[String]) -> String {
    let is_name = |word: &&str| {
        let bare = word.trim_end_matches(|c: char| c.is_ascii_punctuation());
        let bare = bare.trim_end_matches("'s").trim_end_matches("’s");
        names.iter().any(|name| name == bare)
    };
    let rest = Vec::from_iter(query.split(' ').filter(|word| !is_name(word)));
    if rest.is_empty() {
        query.to_owned()
    } else {
        rest.join(" ")
    }
}

/// A passage after its speaker's name, so that a reranker can match a question that names them.
fn labelled(message: &Message, span: &Range<usize>) -> String {
    let words = message.text().get(span.clone()).unwrap_or_default();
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
