//! The sentence models that an experiment's arms search with, loaded once.

use std::collections::BTreeSet;

use ctxmem_embed::{Embedder, Hub, ModelSource, Reranker};
use ctxmem_engine::Search;

use super::player::with_causes;
use crate::experiment::SearchMode;
use crate::{Arm, Error};

/// Where models come from. What is not given is the local default.
#[derive(Clone, Default)]
pub(super) struct Sources {
    pub hub: Option<Hub>,
    pub embedder: Option<Embedder>,
    pub reranker: Option<Reranker>,
}

#[derive(Default)]
pub(super) struct Searches {
    embedder: Option<Result<Embedder, String>>,
    reranker: Option<Result<Reranker, String>>,
}

impl Sources {
    pub(super) async fn load(&self, arms: &[Arm]) -> Searches {
        let hub = self
            .hub
            .clone()
            .unwrap_or_else(|| Hub::from_env().with_offline(true));
        let why = |error: ctxmem_embed::Error| with_causes(&Error::from(error));
        let mut searches = Searches::default();
        if arms.iter().any(Arm::needs_embedder) {
            searches.embedder = Some(match &self.embedder {
                Some(given) => Ok(given.clone()),
                None => Embedder::local(&ModelSource::default(), &hub)
                    .await
                    .map_err(why),
            });
        }
        if arms.iter().any(|arm| arm.rerank) {
            searches.reranker = Some(match &self.reranker {
                Some(given) => Ok(given.clone()),
                None => Reranker::local(&ModelSource::reranker(), &hub)
                    .await
                    .map_err(why),
            });
        }
        searches
    }
}

impl Searches {
    /// Why the arm cannot search as it should. An arm runs on every case or on none.
    pub(super) fn skip_reason(&self, arm: &Arm) -> Option<String> {
        if arm.needs_embedder()
            && let Some(Err(why)) = &self.embedder
        {
            return Some(why.clone());
        }
        match &self.reranker {
            Some(Err(why)) if arm.rerank => Some(why.clone()),
            _ => None,
        }
    }

    pub(super) fn for_arm(&self, arm: &Arm) -> Search {
        let mut search = match (arm.search, self.embedder.clone()) {
            (Some(SearchMode::Vector), Some(Ok(embedder))) => Search::vector(embedder),
            (Some(SearchMode::Both), Some(Ok(embedder))) => Search::both(embedder),
            _ => Search::keyword(),
        };
        if arm.rerank
            && let Some(Ok(reranker)) = &self.reranker
        {
            search = search.with_reranker(reranker.clone());
        }
        search.without_deadline()
    }

    /// The models that were loaded, for the record.
    pub(super) fn names(&self) -> Vec<String> {
        let embedder = self.embedder.iter().flatten().map(Embedder::name);
        let reranker = self.reranker.iter().flatten().map(Reranker::name);
        let names = BTreeSet::from_iter(embedder.chain(reranker));
        names.into_iter().map(String::from).collect()
    }
}
