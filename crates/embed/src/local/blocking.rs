use crate::{Error, Result};

/// Keeps slow work off the async runtime.
pub(super) async fn blocking<T: Send + 'static>(
    model: &str,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|error| Error::run(model, error))?
}
