//! The sentence models that an experiment's arms search with, loaded once.

use std::collections::{BTreeMap, BTreeSet};

use ctxmem_embed::{Embedder, Hub, ModelSource, Reranker};
use ctxmem_engine::Search;
use ctxmem_prompts::Language;

use super::language::language_of;
use super::player::with_causes;
use crate::data::Dataset;
use crate::experiment::SearchMode;
use crate::{Arm, Error};

/// Where models come from. What is not given is the local default for a case's language.
#[derive(Clone, Default)]
pub(super) struct Sources {
    pub hub: Option<Hub>,
    pub embedder: Option<Embedder>,
    pub reranker: Option<Reranker>,
}

#[derive(Default)]
pub(super) struct Searches {
    /// By whether the case is in Chinese.
    embedders: BTreeMap<bool, Result<Embedder, String>>,
    reranker: Option<Result<Reranker, String>>,
}

impl Sources {
    pub(super) async fn load(&self, arms: &[Arm], data: &Dataset) -> Searches {
        let hub = self
            .hub
            .clone()
            .unwrap_or_else(|| Hub::from_env().with_offline(true));
        let why = |error: ctxmem_embed::Error| with_causes(&Error::from(error));
        let mut searches = Searches::default();
        if arms.iter().any(Arm::needs_embedder) {
            let languages = data.cases().iter().map(language_of);
            for is_chinese in BTreeSet::from_iter(languages.map(|own| own == Language::Chinese)) {
                let loaded = match &self.embedder {
                    Some(given) => Ok(given.clone()),
                    None if is_chinese => Embedder::local(&ModelSource::multilingual(), &hub).await,
                    None => Embedder::local(&ModelSource::english(), &hub).await,
                };
                searches.embedders.insert(is_chinese, loaded.map_err(why));
            }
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
            && let Some(why) = self.embedders.values().find_map(|each| each.as_ref().err())
        {
            return Some(why.clone());
        }
        match &self.reranker {
            Some(Err(why)) if arm.rerank => Some(why.clone()),
            _ => None,
        }
    }

    pub(super) fn for_arm(&self, arm: &Arm, language: Language) -> Search {
        let embedder = self.embedders.get(&(language == Language::Chinese));
        let mut search = match (arm.search, embedder.cloned()) {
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
        let embedders = self.embedders.values().flatten().map(Embedder::name);
        let reranker = self.reranker.iter().flatten().map(Reranker::name);
        let names = BTreeSet::from_iter(embedders.chain(reranker));
        names.into_iter().map(String::from).collect()
    }
}
