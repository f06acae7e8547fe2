//! Models that run on this machine.

mod bert;
mod folder;
mod hub;
mod kernels;
mod reranker;
mod runner;
mod sentence_model;
mod settings;
mod source;
mod tokens;
mod weights;

pub use hub::{Hub, Progress};
pub use reranker::Reranker;
pub(crate) use sentence_model::{Role, SentenceModel};
pub use source::ModelSource;

use crate::{Error, Result};

/// Keeps slow work off the async runtime.
async fn blocking<T: Send + 'static>(
    model: &str,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    (tokio::task::spawn_blocking(work).await).map_err(|error| Error::run(model, error))?
}
