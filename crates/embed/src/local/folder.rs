//! The files of a model, and the name that follows from them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::PathBuf;

use ctxmem_message::decode_text;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3;

use crate::{Error, Result};

pub(super) const CONFIG: &str = "config.json";
pub(super) const MODULES: &str = "modules.json";
pub(super) const POOLING: &str = "1_Pooling/config.json";
pub(super) const PROMPTS: &str = "config_sentence_transformers.json";
pub(super) const SENTENCE_CONFIG: &str = "sentence_bert_config.json";
pub(super) const TOKENIZER: &str = "tokenizer.json";
pub(super) const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub(super) const WEIGHTS: &str = "model.safetensors";

/// Every file that bears on a model's output. Stored names depend on this list and its order.
pub(super) const FILES: [&str; 8] = [
    CONFIG,
    MODULES,
    POOLING,
    PROMPTS,
    SENTENCE_CONFIG,
    TOKENIZER_CONFIG,
    TOKENIZER,
    WEIGHTS,
];

pub(super) fn is_required(file: &str) -> bool {
    matches!(file, CONFIG | TOKENIZER | WEIGHTS)
}

pub(super) fn max_bytes(file: &str) -> u64 {
    match file {
        WEIGHTS => 8 << 30,
        TOKENIZER => 256 << 20,
        _ => 16 << 20,
    }
}

pub(super) struct Folder {
    path: PathBuf,
    /// What errors call the model.
    shown: String,
    /// The model's identity, if that was worked out when it was downloaded.
    known_name: Option<String>,
}

impl Folder {
    pub(super) fn new(path: PathBuf, shown: String) -> Self {
        Self {
            path,
            shown,
            known_name: None,
        }
    }

    pub(super) fn named(mut self, name: String) -> Self {
        self.known_name = Some(name);
        self
    }

    pub(super) fn name(&self) -> Result<String> {
        match &self.known_name {
            Some(name) => Ok(name.clone()),
            None => Ok(format!("folder@{}", self.fingerprint()?)),
        }
    }

    /// A hash of every byte of every file.
    pub(super) fn fingerprint(&self) -> Result<String> {
        let mut hash = Xxh3::new();
        for name in FILES.into_iter().filter(|name| self.has(name)) {
            hash.update(name.as_bytes());
            let mut file = io::BufReader::with_capacity(1 << 18, self.open(name)?);
            io::copy(&mut file, &mut hash).map_err(|error| self.error(name, error))?;
        }
        Ok(format!("{:016x}", hash.digest()))
    }

    pub(super) fn has(&self, file: &str) -> bool {
        // A dangling link is a broken file, not an absent one.
        fs::symlink_metadata(self.path.join(file)).is_ok()
    }

    pub(super) fn open(&self, file: &str) -> Result<File> {
        let path = self.path.join(file);
        let cause = match fs::metadata(&path) {
            Ok(found) if !found.is_file() => "it is not a file".to_owned(),
            Ok(found) if found.len() > max_bytes(file) => {
                format!("it is larger than {} MiB", max_bytes(file) >> 20)
            }
            Err(_) if !self.path.is_dir() => "there is no such folder".to_owned(),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                format!("it is missing; a model needs {CONFIG}, {TOKENIZER} and {WEIGHTS}")
            }
            _ => return File::open(path).map_err(|error| self.error(file, error)),
        };
        Err(self.error(file, cause))
    }

    pub(super) fn text(&self, file: &str) -> Result<String> {
        let mut bytes = Vec::new();
        let read = self.open(file)?.read_to_end(&mut bytes);
        read.map_err(|error| self.error(file, error))?;
        let text = decode_text(&bytes).map_err(|error| self.error(file, error))?;
        Ok(text.into_owned())
    }

    pub(super) fn json<T: DeserializeOwned>(&self, file: &str) -> Result<T> {
        serde_json::from_str(&self.text(file)?)
            .map_err(|error| self.error(file, format!("it is malformed: {error}")))
    }

    pub(super) fn json_or_default<T: DeserializeOwned + Default>(&self, file: &str) -> Result<T> {
        if self.has(file) {
            self.json(file)
        } else {
            Ok(T::default())
        }
    }

    pub(super) fn error(&self, file: &str, cause: impl ToString) -> Error {
        Error::Load {
            model: self.shown.clone(),
            file: file.to_owned(),
            cause: cause.to_string(),
        }
    }
}
