//! Takes the place of `local` in a build without that feature, so that callers need no `cfg`.

use crate::{Error, Hub, ModelSource, Result};

pub(crate) fn is_cached(_: &std::path::Path, _: &str) -> bool {
    false
}

pub(crate) fn discard(_: &std::path::Path, _: &str) -> std::io::Result<()> {
    Ok(())
}

/// Has no values, since loading always fails.
pub(crate) enum Unavailable {}

pub(crate) type CrossEncoder = Unavailable;
pub(crate) type SentenceModel = Unavailable;

impl Unavailable {
    pub(crate) async fn load(source: &ModelSource, _: &Hub) -> Result<Self> {
        Err(Error::NoLocalModels(source.to_string()))
    }

    pub(crate) fn name(&self) -> &str {
        match *self {}
    }

    pub(crate) async fn embed_passages(&self, _: Vec<String>) -> Result<Vec<Vec<f32>>> {
        match *self {}
    }

    pub(crate) async fn embed_queries(&self, _: Vec<String>) -> Result<Vec<Vec<f32>>> {
        match *self {}
    }

    pub(crate) async fn score(&self, _: &str, _: Vec<String>) -> Result<Vec<f32>> {
        match *self {}
    }
}
