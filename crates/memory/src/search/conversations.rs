//! Searching a user's stored conversations, for a person or a model's tool call.

use ctxmem_store::{Conversation, Found, SearchOptions, User};

use super::Search;
use crate::Error;

const CONVERSATIONS_AT_ONCE: usize = 500;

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
        let narrow = |options: SearchOptions| options.without_abandoned(current);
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
        if let Some(embedder) = self.embedder() {
            let mut searched = Vec::new();
            for name in names(user, within).await? {
                searched.push(user.open(&name).await?);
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

async fn names(user: &User, within: Option<&str>) -> Result<Vec<String>, Error> {
    let mut names = Vec::from_iter(within.map(String::from));
    while within.is_none() {
        let page = user
            .conversations(names.len(), CONVERSATIONS_AT_ONCE)
            .await?;
        if page.is_empty() {
            break;
        }
        names.extend(page.into_iter().map(|info| info.name));
    }
    Ok(names)
}
