//! Model replies on disk, one file for each request.

use std::io::Write;
use std::path::{Path, PathBuf};

use ctxmem_llm::{Client, Reply, Request};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::Error;

pub(super) struct ReplyCache {
    folder: PathBuf,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub reply: Reply,
    /// How long the call took, so that a rerun reports the same latency.
    pub seconds: f64,
    /// Whether the server refused the temperature, and was asked again without it.
    pub refused_temperature: bool,
}

impl ReplyCache {
    pub(super) fn open(folder: &Path) -> Result<Self, Error> {
        let probe = std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
        let path = folder.to_owned();
        match probe {
            Ok(_) => Ok(Self { folder: path }),
            Err(source) => Err(Error::Write { path, source }),
        }
    }

    pub(super) fn path(&self, client: &Client, request: &Request) -> PathBuf {
        let asked = serde_json::to_vec(&(client.endpoint(), client.model(), request));
        let key = xxh3_128(&asked.unwrap_or_default());
        self.folder.join(format!("{key:032x}.json"))
    }

    /// A damaged file is a miss.
    pub(super) fn get(&self, path: &Path) -> Option<Entry> {
        serde_json::from_slice(&std::fs::read(path).ok()?).ok()
    }

    /// Returns what a rerun will find: if two arms asked the same at once, the first reply.
    pub(super) fn put(&self, path: &Path, entry: Entry) -> Entry {
        if let Some(first) = self.get(path) {
            return first;
        }
        let write = || -> std::io::Result<()> {
            let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
            draft.write_all(&serde_json::to_vec(&entry)?)?;
            Ok(draft.persist(path).map(drop)?)
        };
        if let Err(error) = write() {
            tracing::warn!(
                "a reply was not cached in {}: {error}",
                self.folder.display()
            );
        }
        entry
    }
}
