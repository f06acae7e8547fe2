//! Getting a model from the hub into the cache.
//!
//! The `hf-hub` crate is not used. It has another cache layout and no limits on size, and it needs
//! either Xet or a second HTTP client.

mod cache;
mod download;
mod http;

use self::cache::Entry;
use self::download::Download;
use super::blocking::blocking;
use super::folder::{CONFIG, FILES, Folder, TOKENIZER};
use super::settings::Settings;
use crate::source::Place;
use crate::{Error, Hub, ModelSource, Result};

/// Calls `read` on the model's folder, off the async runtime.
pub(super) async fn load<T: Send + 'static>(
    source: &ModelSource,
    hub: &Hub,
    read: fn(&Folder) -> Result<T>,
) -> Result<T> {
    let folder = match &source.0 {
        Place::Hub(name) => fetch(hub, name).await?,
        Place::Folder(path) => Folder::new(path.clone(), source.to_string()),
    };
    blocking(&source.to_string(), move || read(&folder)).await
}

pub(crate) fn is_cached(cache: &std::path::Path, model: &str) -> bool {
    Entry::new(cache, model).complete().is_some()
}

pub(crate) fn discard(cache: &std::path::Path, model: &str) -> std::io::Result<()> {
    Entry::new(cache, model).unseal()
}

/// The folder of `model`, which is downloaded first unless it is there and complete.
async fn fetch(hub: &Hub, model: &str) -> Result<Folder> {
    let Some(cache) = &hub.cache else {
        let cause = "this user has no cache folder";
        return Err(Error::download(model, CONFIG, cause, cache::REMEDY));
    };
    let entry = Entry::new(cache, model);
    if let Some(folder) = entry.complete() {
        return Ok(folder);
    }
    if hub.offline {
        let cause = format!("downloads are off, and it is not in {}", cache.display());
        let remedy = "unset HF_HUB_OFFLINE, or name a folder that holds the model";
        return Err(Error::download(model, entry.first_missing(), cause, remedy));
    }
    let download = Download::new(hub, model)?;
    let lock = entry.lock().await?;
    if let Some(folder) = entry.complete() {
        return Ok(folder);
    }
    entry.clear()?;
    for file in FILES {
        // The small files come first, so a model that cannot run costs no large download.
        if file == TOKENIZER {
            Settings::read(&entry.unchecked())?;
        }
        download.save(file, &entry).await?;
    }
    blocking(model, move || entry.seal(lock)).await
}
