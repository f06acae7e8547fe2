//! What a hub's cache holds.

use std::path::Path;

use crate::source::Place;
use crate::{Hub, ModelSource, local};

impl Hub {
    /// Whether `model` can be loaded with no download, going by its files' sizes. A download that
    /// broke off does not count, and in a build with no local models nothing does.
    pub fn has(&self, model: &ModelSource) -> bool {
        match &model.0 {
            Place::Hub(name) => self.cache().is_some_and(|it| local::is_cached(it, name)),
            Place::Folder(path) => cfg!(feature = "local") && path.is_dir(),
        }
    }

    /// Marks a damaged copy of `model` in the cache, so that its next use downloads it again.
    pub fn discard(&self, model: &ModelSource) -> std::io::Result<()> {
        match (&model.0, self.cache()) {
            (Place::Hub(name), Some(cache)) => local::discard(cache, name),
            _ => Ok(()),
        }
    }

    /// The folder of the cache, if this user has one.
    pub fn cache(&self) -> Option<&Path> {
        self.cache.as_deref()
    }
}
