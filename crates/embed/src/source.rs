use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::{Error, Result};

/// The hub's own limit on an owner or a name.
const MAX_NAME_BYTES: usize = 96;

/// Which model to run: one on the hub, or one in a folder.
///
/// It parses from `default`, `english`, `multilingual`, the path of a folder that exists, or
/// `owner/name`, tried in that order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ModelSource(pub(crate) Place);

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Place {
    Hub(String),
    Folder(PathBuf),
}

impl ModelSource {
    /// An embedder for English, of 91 MB.
    pub fn english() -> Self {
        Self::on_hub("sentence-transformers/all-MiniLM-L6-v2")
    }

    /// An embedder for some fifty languages, Chinese among them, of 480 MB.
    pub fn multilingual() -> Self {
        Self::on_hub("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    }

    /// A cross-encoder for English, of 91 MB, for a [`Reranker`](crate::Reranker).
    pub fn reranker() -> Self {
        Self::on_hub("cross-encoder/ms-marco-MiniLM-L6-v2")
    }

    /// A folder with `config.json`, `tokenizer.json` and `model.safetensors`.
    pub fn folder(path: impl Into<PathBuf>) -> Self {
        Self(Place::Folder(path.into()))
    }

    fn on_hub(name: &str) -> Self {
        Self(Place::Hub(name.to_owned()))
    }
}

impl Default for ModelSource {
    /// The recommended embedder, for any language, of 223 MB.
    fn default() -> Self {
        Self::on_hub("ibm-granite/granite-embedding-107m-multilingual")
    }
}

impl FromStr for ModelSource {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match (text, text.split_once('/')) {
            ("default", _) => Ok(Self::default()),
            ("english", _) => Ok(Self::english()),
            ("multilingual", _) => Ok(Self::multilingual()),
            _ if Path::new(text).is_dir() => Ok(Self::folder(text)),
            (_, Some((owner, name))) if is_plain(owner) && is_plain(name) => Ok(Self::on_hub(text)),
            _ => Err(Error::UnknownModel(text.to_owned())),
        }
    }
}

impl fmt::Display for ModelSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Place::Hub(name) => name.fmt(f),
            Place::Folder(path) => path.display().fmt(f),
        }
    }
}

/// Whether `part` is safe as one segment of a URL and of a path in the cache.
fn is_plain(part: &str) -> bool {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    part.len() <= MAX_NAME_BYTES
        && part.starts_with(is_word)
        && part.ends_with(is_word)
        && part.chars().all(|c| is_word(c) || matches!(c, '-' | '.'))
}
