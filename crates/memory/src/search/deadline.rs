//! Keeping a slow or failing embedder off a turn's path.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::Error;

/// Someone is waiting for the reply, and keyword search is a good fallback.
const TIMEOUT: Duration = Duration::from_secs(1);
/// After one miss, turns do not wait at all for this long.
const PAUSE: Duration = Duration::from_secs(15);

#[derive(Debug, Default)]
pub(super) struct Deadline {
    missed: Mutex<Option<Instant>>,
}

impl Deadline {
    pub(super) async fn run<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, Error>> + Send + 'static,
    ) -> Result<Option<T>, Error> {
        let missed = || self.missed.lock().unwrap_or_else(PoisonError::into_inner);
        if missed().is_some_and(|at| at.elapsed() < PAUSE) {
            return Ok(None);
        }
        let cause = match tokio::time::timeout(TIMEOUT, tokio::spawn(work)).await {
            Ok(Ok(Ok(done))) => return Ok(Some(done)),
            Ok(Ok(Err(Error::Embed(cause)))) => cause.to_string(),
            // The embedder is not at fault, so the next turn may try again.
            Ok(Ok(Err(_))) => return Ok(None),
            Ok(Err(cause)) => cause.to_string(),
            Err(_) => "it is slow, or has much to catch up on".to_owned(),
        };
        tracing::warn!("searching by keyword for now, without the embedder or reranker: {cause}");
        *missed() = Some(Instant::now());
        Ok(None)
    }
}
