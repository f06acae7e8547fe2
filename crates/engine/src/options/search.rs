//! How the past is searched. Nothing is downloaded, and no endpoint is called, unless a setting asks for it.

use std::path::Path;

use ctxmem_embed::{Embedder, Hub, ModelSource, Reranker};
use ctxmem_llm::{Client, Config};
use serde::Deserialize;

use super::values::{invalid, parsed};
use crate::{Error, Search};

const DEFAULT_REMOTE_MODEL: &str = "text-embedding-3-small";

/// What to search by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = unknown_mode)]
pub enum SearchMode {
    /// Shared words.
    Keyword,
    /// Meaning.
    Vector,
    /// Words and meaning.
    Both,
}

fn unknown_mode(name: &str) -> Error {
    invalid(format!(
        "unknown search `{name}`: choose keyword, vector or both"
    ))
}

/// The settings that choose a [`Search`].
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct SearchOptions {
    /// `local`, `remote`, `none` or a model's folder.
    pub embedder: Option<String>,
    /// The local or remote model's name.
    pub embedding_model: Option<String>,
    /// The remote embedder's base URL. Its key is in `CTXMEM_EMBEDDING_KEY`.
    pub embedding_url: Option<String>,
    /// What to search by. The default is both if there is an embedder.
    #[serde(deserialize_with = "parsed")]
    pub search: Option<SearchMode>,
    /// Has a local cross-encoder read the best hits again.
    pub rerank: bool,
    /// That cross-encoder.
    pub rerank_model: Option<String>,
    /// Opens no connection: only models that are on disk are used.
    #[serde(skip)]
    pub offline: bool,
}

impl SearchOptions {
    /// The search for a fit that stores nothing, with only the models that are asked for.
    pub async fn for_fit(&self, hub: Hub) -> Result<Search, Error> {
        let hub = self.restricted(hub);
        let place = self.embedder.as_deref().filter(|&place| place != "none");
        if self.embedding_url.is_some() && place != Some("remote") {
            return Err(invalid("--embedding-url is for --embedder remote"));
        }
        let embedder = match (place, self.search) {
            (None, Some(SearchMode::Vector | SearchMode::Both)) => {
                return Err(invalid("--search vector and both need --embedder"));
            }
            (None, _) if self.embedding_model.is_some() => return Err(invalid(NO_EMBEDDER)),
            (None, _) | (_, Some(SearchMode::Keyword)) => None,
            (Some("remote"), _) if self.offline => {
                return Err(invalid("--embedder remote cannot be used with --offline"));
            }
            (Some("remote"), _) => Some(self.remote()?),
            (Some(place), _) => Some(Embedder::local(&self.local_model(place)?, &hub).await?),
        };
        let search = match (embedder, self.search) {
            (None, _) => Search::keyword(),
            (Some(embedder), Some(SearchMode::Vector)) => Search::vector(embedder),
            (Some(embedder), _) => Search::both(embedder),
        };
        self.with_reranker(search, hub).await
    }

    /// The search for stored conversations and memories. If no embedder is named, it goes by meaning
    /// too whenever the default model is in the cache of `hub`.
    pub async fn for_memory(&self, hub: Hub) -> Result<Search, Error> {
        let names = [&self.embedder, &self.embedding_model, &self.embedding_url];
        if names.iter().any(|name| name.is_some()) || !hub.has(&ModelSource::default()) {
            return self.for_fit(hub).await;
        }
        let search = match self.search {
            Some(SearchMode::Keyword) => Search::keyword(),
            Some(SearchMode::Vector) => {
                let cache = hub.clone().with_offline(true);
                Search::vector(Embedder::local(&ModelSource::default(), &cache).await?)
            }
            _ => Search::cached(ModelSource::default(), hub.clone()),
        };
        self.with_reranker(search, hub).await
    }

    async fn with_reranker(&self, search: Search, hub: Hub) -> Result<Search, Error> {
        let hub = self.restricted(hub);
        let model = match &self.rerank_model {
            Some(name) => name.parse()?,
            None if self.rerank => ModelSource::reranker(),
            None => return Ok(search),
        };
        Ok(search.with_reranker(Reranker::local(&model, &hub).await?))
    }

    fn restricted(&self, hub: Hub) -> Hub {
        if self.offline {
            hub.with_offline(true)
        } else {
            hub
        }
    }

    fn local_model(&self, place: &str) -> Result<ModelSource, Error> {
        match (place, &self.embedding_model) {
            ("local", Some(name)) => Ok(name.parse()?),
            ("local", None) => Ok(ModelSource::default()),
            (_, Some(_)) => Err(invalid(NO_EMBEDDER)),
            ("default" | "english" | "multilingual", None) => Ok(place.parse()?),
            _ if Path::new(place).is_dir() => Ok(ModelSource::folder(place)),
            _ => Err(invalid(format!(
                "unknown embedder `{place}`: choose local, remote or a model's folder"
            ))),
        }
    }

    fn remote(&self) -> Result<Embedder, Error> {
        let config = match &self.embedding_url {
            // The chat model's key is not for another host.
            Some(url) => {
                let mut config = Config::default().with_base_url(url);
                if let Ok(key) = std::env::var("CTXMEM_EMBEDDING_KEY") {
                    config = config.with_api_key(key);
                }
                config
            }
            None => Config::from_env()?,
        };
        let model = self.embedding_model.as_deref();
        let model = model.unwrap_or(DEFAULT_REMOTE_MODEL);
        Ok(Embedder::remote(
            Client::new(config.with_model(model))?,
            model,
        ))
    }
}

const NO_EMBEDDER: &str = "--embedding-model needs --embedder local or remote";
