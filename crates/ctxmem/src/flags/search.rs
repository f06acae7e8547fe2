//! How the past is searched. Nothing is downloaded or called unless a flag asks for it.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use ctxmem_embed::{Embedder, Hub, ModelSource, Progress, Reranker};
use ctxmem_engine::Search;
use ctxmem_llm::{Client, Config};
use ctxmem_prompts::Language;
use indicatif::{ProgressBar, ProgressStyle};

use crate::terminal;

const DEFAULT_REMOTE_MODEL: &str = "text-embedding-3-small";
const BAR: &str = "{msg} {wide_bar} {bytes}/{total_bytes} {eta}";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Mode {
    Keyword,
    Vector,
    Both,
}

#[derive(Args)]
#[command(next_help_heading = "Search")]
pub(crate) struct SearchFlags {
    /// local (a model run in process, downloaded once), remote (an OpenAI-compatible /embeddings),
    /// or a model's folder [default: none]
    #[arg(long, value_name = "WHERE", global = true)]
    embedder: Option<String>,
    /// For local: english, multilingual, owner/name or a folder [default: by the text's language].
    /// For remote: the model's name [default: text-embedding-3-small]
    #[arg(long, value_name = "NAME", global = true)]
    embedding_model: Option<String>,
    /// The remote embedder's base URL, with its key in CTXMEM_EMBEDDING_KEY [default: the chat
    /// model's URL and key]
    #[arg(long, value_name = "URL", global = true)]
    embedding_url: Option<String>,
    /// What to search by [default: keyword, or both with --embedder]
    #[arg(long, value_name = "HOW", global = true)]
    search: Option<Mode>,
    /// Have a local cross-encoder read the best hits again
    #[arg(long, global = true)]
    rerank: bool,
    /// The cross-encoder: owner/name or a folder [default: cross-encoder/ms-marco-MiniLM-L6-v2]
    #[arg(long, value_name = "NAME", global = true)]
    rerank_model: Option<String>,
}

impl SearchFlags {
    /// The search for text such as `sample`. Offline, only models that are on disk are used.
    pub(crate) async fn search(&self, sample: &str, offline: bool) -> Result<Search> {
        let hub = || hub(offline);
        let place = self.embedder.as_deref().filter(|&place| place != "none");
        if self.embedding_url.is_some() && place != Some("remote") {
            bail!("--embedding-url is for --embedder remote");
        }
        let embedder = match (place, self.search) {
            (None, Some(Mode::Vector | Mode::Both)) => {
                bail!("--search vector and both need --embedder")
            }
            (None, _) if self.embedding_model.is_some() => {
                bail!("--embedding-model needs --embedder local or remote")
            }
            (None, _) | (_, Some(Mode::Keyword)) => None,
            (Some("remote"), _) if offline => {
                bail!("--embedder remote cannot be used with --offline")
            }
            (Some("remote"), _) => Some(self.remote()?),
            (Some(place), _) => {
                Some(Embedder::local(&self.local_model(place, sample)?, &hub()).await?)
            }
        };
        let search = match (embedder, self.search) {
            (None, _) => Search::keyword(),
            (Some(embedder), Some(Mode::Vector)) => Search::vector(embedder),
            (Some(embedder), _) => Search::both(embedder),
        };
        let model = match &self.rerank_model {
            Some(name) => name.parse()?,
            None if self.rerank => ModelSource::reranker(),
            None => return Ok(search),
        };
        Ok(search.with_reranker(Reranker::local(&model, &hub()).await?))
    }

    /// Whether the text's language chooses the model.
    pub(crate) fn follows_language(&self) -> bool {
        self.embedder.as_deref() == Some("local") && self.embedding_model.is_none()
    }

    fn local_model(&self, place: &str, sample: &str) -> Result<ModelSource> {
        Ok(match (place, &self.embedding_model) {
            ("local", Some(name)) => name.parse()?,
            ("local", None) if is_chinese(sample) => ModelSource::multilingual(),
            ("local", None) => ModelSource::english(),
            (_, Some(_)) => bail!("--embedding-model needs --embedder local or remote"),
            ("english" | "multilingual", None) => place.parse()?,
            _ if Path::new(place).is_dir() => ModelSource::folder(place),
            _ => bail!("unknown embedder `{place}`: choose local, remote or a model's folder"),
        })
    }

    fn remote(&self) -> Result<Embedder> {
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
        let model = self
            .embedding_model
            .as_deref()
            .unwrap_or(DEFAULT_REMOTE_MODEL);
        Ok(Embedder::remote(
            Client::new(config.with_model(model))?,
            model,
        ))
    }
}

pub(crate) fn is_chinese(text: &str) -> bool {
    Language::detect(text) == Language::Chinese
}

/// Offline, only models that are on disk are used.
pub(crate) fn hub(offline: bool) -> Hub {
    if offline {
        Hub::from_env().with_offline(true)
    } else {
        Hub::from_env().with_progress(progress())
    }
}

/// A bar for each large file on a terminal, and a line for it elsewhere.
fn progress() -> impl Fn(Progress) + Send + Sync {
    let bar: Mutex<Option<ProgressBar>> = Mutex::default();
    move |progress| {
        let mut bar = bar.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(total) = progress.total.filter(|&total| total > 1 << 20) else {
            return;
        };
        if progress.done == 0 {
            let (model, file, megabytes) = (&progress.model, &progress.file, total >> 20);
            terminal::report(format_args!(
                "downloading {model}: {file}, {megabytes} MiB, once"
            ));
            let style =
                ProgressStyle::with_template(BAR).unwrap_or_else(|_| ProgressStyle::default_bar());
            *bar = Some(ProgressBar::new(total).with_style(style));
        }
        match bar.as_ref() {
            Some(bar) if progress.done == total => bar.finish_and_clear(),
            Some(bar) => bar.set_position(progress.done),
            None => {}
        }
    }
}
