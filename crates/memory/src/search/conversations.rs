//! Searching a user's stored conversations, for a person or a model's tool call.

use std::time::Duration;

use ctxmem_store::{Conversation, Found, SearchOptions, User};

use super::backlog::SHORT_WAIT;
use super::job::Job;
use super::{MIN_SIMILARITY, Search};
use crate::Error;

impl Search {
    /// The passages that match `query`, best first, from one conversation or from all the user's.
    pub async fn conversations(
        &self,
        user: &User,
        within: Option<&str>,
        query: &str,
        limit: usize,
    ) -> Result<Vec<Found>, Error> {
        self.find(user, within, query, limit, SHORT_WAIT, |options| options)
            .await
    }

    /// The same for a model, which is not to find what the user took back by going back. Only if
    /// such a branch is its `current` conversation is it searched.
    pub async fn conversations_for_model(
        &self,
        user: &User,
        current: Option<&Conversation>,
        within: Option<&str>,
        query: &str,
        limit: usize,
    ) -> Result<Vec<Found>, Error> {
        let narrow =
            |options: SearchOptions| options.without_abandoned(current.map(Conversation::id));
        self.find(user, within, query, limit, Duration::ZERO, narrow)
            .await
    }

    async fn find(
        &self,
        user: &User,
        within: Option<&str>,
        query: &str,
        limit: usize,
        min_wait: Duration,
        narrow: impl FnOnce(SearchOptions) -> SearchOptions,
    ) -> Result<Vec<Found>, Error> {
        let depth = self
            .reranker(query)
            .map_or(limit, |_| limit.max(Self::RERANKED));
        let mut options = narrow(SearchOptions::new(depth));
        if let Some(name) = within {
            options = options.within(name);
        }
        if let Some(names) = &self.among {
            options = options.among(names.clone());
        }
        if self.uses_vectors() {
            let job = match within {
                Some(name) => Job::Conversation(user.open(name).await?),
                None => Job::History(user.clone()),
            };
            let meaning = self.meaning_for(job, min_wait, query).await?;
            if let Some((model, vector)) = meaning.vector {
                options = options.similar(&model, vector, meaning.share);
            }
            // Beside keywords, a passage that is merely the least unlike the query is no match.
            if meaning.share < 1.0 {
                options = options.min_similarity(MIN_SIMILARITY);
            }
        }
        let found = user.search(query, &options).await?;
        let text = |found: &Found| found.text.clone();
        let mut found = self
            .rerank(query, found, text, |found| &mut found.score)
            .await?;
        found.truncate(limit);
        Ok(found)
    }
}
