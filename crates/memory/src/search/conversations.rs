//! Searching a user's stored conversations, for a person or a model's tool call.

use ctxmem_store::{Conversation, Found, SearchOptions, User};

use super::Search;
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
        self.find(user, within, query, limit, |options| options)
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
        self.find(user, within, query, limit, narrow).await
    }

    async fn find(
        &self,
        user: &User,
        within: Option<&str>,
        query: &str,
        limit: usize,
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
        if let Some(embedder) = self.embedder() {
            let mut searched = Vec::new();
            if let Some(name) = within {
                searched.push(user.open(name).await?);
            } else {
                for info in user.conversations(0, usize::MAX).await? {
                    searched.push(user.open(&info.name).await?);
                }
            }
            if let Some(vector) = self.query_vector(searched, Some(query.into())).await? {
                options = options.similar(embedder.name(), vector, self.vector_share());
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
