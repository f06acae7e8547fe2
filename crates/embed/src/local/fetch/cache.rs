//! One model's folder in the cache. It is complete when it has a manifest, which is written
//! last, once every file is on the disk and has been read back.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::local::folder::{CONFIG, FILES, Folder, TOKENIZER, WEIGHTS, is_required};
use crate::local::weights::Weights;
use crate::{Error, Result};

pub(super) const REMEDY: &str = "set CTXMEM_MODELS to a folder that can be written and has room";
pub(super) const CHECK_NETWORK: &str =
    "try again, set HF_ENDPOINT to a mirror, or name a folder that holds the model";
const MANIFEST: &str = "manifest.json";
const LOCK: &str = ".lock";
const LOCK_POLL: Duration = Duration::from_millis(50);

pub(super) struct Entry {
    model: String,
    path: PathBuf,
}

/// A file lock for writing an entry. The system releases it if the process dies.
pub(super) struct Lock {
    _file: File,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    fingerprint: String,
    sizes: BTreeMap<String, u64>,
}

impl Entry {
    pub(super) fn new(cache: &Path, model: &str) -> Self {
        Self {
            model: model.to_owned(),
            path: cache.join(model),
        }
    }

    /// The folder, if its download ended well and its files still have their sizes.
    pub(super) fn complete(&self) -> Option<Folder> {
        let manifest: Manifest = self.unchecked().json(MANIFEST).ok()?;
        (manifest.sizes == self.sizes()).then(|| self.named(&manifest))
    }

    pub(super) fn unchecked(&self) -> Folder {
        Folder::new(self.path.clone(), self.model.clone())
    }

    pub(super) fn first_missing(&self) -> &'static str {
        let is_missing = |file: &&str| is_required(file) && !self.path.join(file).exists();
        FILES.into_iter().find(is_missing).unwrap_or(WEIGHTS)
    }

    /// Waits for whoever else is downloading this model. Polling keeps the wait cancellable.
    pub(super) async fn lock(&self) -> Result<Lock> {
        let failed = |error| self.disk_error(CONFIG, error);
        fs::create_dir_all(&self.path).map_err(failed)?;
        let file = File::create(self.path.join(LOCK)).map_err(failed)?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Lock { _file: file }),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_POLL).await,
                Err(TryLockError::Error(error)) => return Err(failed(error)),
            }
        }
    }

    /// Removes what an earlier attempt left, which may be of another revision.
    pub(super) fn clear(&self) -> Result<()> {
        for file in [MANIFEST].into_iter().chain(FILES) {
            match fs::remove_file(self.path.join(file)) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    return Err(self.disk_error(file, error));
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn create(&self, file: &str) -> io::Result<File> {
        let path = self.path.join(file);
        fs::create_dir_all(path.parent().unwrap_or(&self.path))?;
        File::create(path)
    }

    /// Checks the files, and marks the entry complete.
    pub(super) fn seal(&self, _lock: Lock) -> Result<Folder> {
        // A body that is ended by closing the connection can be short without any sign of it.
        let folder = self.unchecked();
        let checked = (folder.json::<IgnoredAny>(TOKENIZER)).and_then(|_| Weights::open(&folder));
        if let Err(Error::Load { file, cause, .. }) = checked {
            return Err(Error::download(&self.model, &file, cause, CHECK_NETWORK));
        }
        let manifest = Manifest {
            fingerprint: folder.fingerprint()?,
            sizes: self.sizes(),
        };
        let write = || {
            for file in manifest.sizes.keys() {
                let file = File::options().append(true).open(self.path.join(file))?;
                file.sync_all()?;
            }
            // Half a manifest is not JSON, so it needs no renaming into place.
            fs::write(self.path.join(MANIFEST), serde_json::to_vec(&manifest)?)
        };
        write().map_err(|error| self.disk_error(WEIGHTS, error))?;
        Ok(self.named(&manifest))
    }

    pub(super) fn unseal(&self) -> io::Result<()> {
        fs::remove_file(self.path.join(MANIFEST))
    }

    pub(super) fn disk_error(&self, file: &str, error: io::Error) -> Error {
        let cause = format!("{} cannot be written: {error}", self.path.display());
        Error::download(&self.model, file, cause, REMEDY)
    }

    fn named(&self, manifest: &Manifest) -> Folder {
        self.unchecked()
            .named(format!("{}@{}", self.model, manifest.fingerprint))
    }

    fn sizes(&self) -> BTreeMap<String, u64> {
        let size = |file| Some(fs::metadata(self.path.join(file)).ok()?.len());
        FILES
            .into_iter()
            .filter_map(|file| Some((file.to_owned(), size(file)?)))
            .collect()
    }
}
