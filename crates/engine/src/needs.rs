//! Meeting what a fit asks for, from a model, an embedder and the store.

use ctxmem_context::receipt::SearchReport;
use ctxmem_context::{Context, Fitter, Need, SearchRequest, Step, Summaries, SummaryRequest};
use ctxmem_recall::pages::READ_WHOLE;
use xxhash_rust::xxh3::xxh3_128;

use crate::log::{Log, report_reading};
use crate::search::{Similar, in_fitter, in_store};
use crate::{Engine, Error};

impl Engine {
    /// Fits a conversation whose old messages, index and summaries are in `log`, if there is one.
    pub(crate) async fn fit_from(
        &self,
        fitter: &mut Fitter,
        log: Option<&Log>,
    ) -> Result<Context, Error> {
        let summaries = match &self.summariser {
            None => Summaries::Extractive,
            Some(summariser) if summariser.prompt.uses_query() => Summaries::RequestedWithQuery,
            Some(_) => Summaries::Requested,
        };
        fitter.set_summaries(summaries);
        fitter.set_outside_search(true);
        let mut searched = None;
        loop {
            let need = match fitter.step()? {
                Step::Done(mut context) => {
                    context.receipt.search = searched;
                    if searched.is_none() && log.is_some_and(|log| !log.is_searchable) {
                        self.embed_ahead(fitter, &context);
                    }
                    return Ok(*context);
                }
                Step::Need(need) => need,
            };
            match (need, log.map(|log| &log.conversation)) {
                (Need::Summary(request), _) => self.summarise(fitter, log, &request).await?,
                (Need::Search(request), _) => {
                    searched = self.search_for(fitter, log, &request).await?
                }
                (Need::Messages(wanted), Some(stored)) => {
                    let logged = stored.messages_at(&wanted).await?;
                    let is_there = |index: &usize| logged.iter().any(|each| each.index == *index);
                    if !wanted.iter().all(is_there) {
                        return Err(Error::Incomplete);
                    }
                    let logged = logged.into_iter();
                    fitter
                        .supply_messages(logged.map(|each| (each.index, each.message, each.time)));
                }
                (Need::History, Some(stored)) => {
                    report_reading(fitter.len());
                    let mut messages = stored.messages(0..fitter.len()).await?;
                    // The newest may not be stored yet.
                    let held = fitter.messages();
                    let unstored = fitter.len() - messages.len();
                    messages.extend_from_slice(&held[held.len().saturating_sub(unstored)..]);
                    fitter.supply_history(messages);
                }
                _ => return Err(Error::Incomplete),
            }
        }
    }

    /// Starts on the vectors of a history that no store has, once it nears its first compaction.
    fn embed_ahead(&self, fitter: &Fitter, context: &Context) {
        let is_near = context.receipt.original_tokens > context.receipt.budget / 2;
        if is_near && self.search.uses_vectors() && self.search.has_deadline() {
            self.vectors.at_hand(&self.search, fitter.messages(), 0);
        }
    }

    /// Supplies the hits, and gives what the receipt is to say of them.
    async fn search_for(
        &self,
        fitter: &mut Fitter,
        log: Option<&Log>,
        request: &SearchRequest,
    ) -> Result<Option<SearchReport>, Error> {
        // Without a log this is a one-off fit, not a chat turn, so the search may take its time.
        let search = match log {
            Some(_) => self.search.clone(),
            None => self.search.clone().for_one_fit(),
        };
        let stored = log.filter(|log| log.is_searchable);
        let similar = match stored {
            _ if !search.uses_vectors() => Similar::default(),
            Some(log) => Similar::in_store(&search, &log.conversation, request).await?,
            None => Similar::in_fitter(&search, fitter, &self.vectors, request).await?,
        };
        // Up to this length the store would give the same hits, from all its entries.
        let is_short = fitter.messages().len() == fitter.len() && fitter.len() <= READ_WHOLE;
        let hits = match stored.filter(|log| !is_short && !log.is_held) {
            Some(log) => in_store(&search, &log.conversation, request, &similar).await?,
            None => in_fitter(&search, fitter, request, &similar).await?,
        };
        fitter.supply_hits(request, hits);
        Ok(log.and(similar.report))
    }

    /// A stored conversation pays for each summary once, a failed one too.
    async fn summarise(
        &self,
        fitter: &mut Fitter,
        log: Option<&Log>,
        request: &SummaryRequest,
    ) -> Result<(), Error> {
        let summariser = self.summariser.as_ref().ok_or(Error::Incomplete)?;
        let Some(log) = log else {
            summariser
                .supply(&self.client, fitter, request, self.has_breaker)
                .await;
            return Ok(());
        };
        let writer = format!("{}\n{}", self.client.model(), summariser.prompt.version());
        let key = request.key() ^ xxh3_128(writer.as_bytes());
        let cached = log.conversation.summary(key).await?;
        if let Some(written) = cached.and_then(|json| serde_json::from_str(&json).ok()) {
            fitter.supply_summary(request, written);
            return Ok(());
        }
        let written = summariser
            .supply(&self.client, fitter, request, self.has_breaker)
            .await;
        if let Ok(json) = serde_json::to_string(&written) {
            log.conversation
                .put_summary(log.revision, key, &json)
                .await?;
        }
        Ok(())
    }
}
