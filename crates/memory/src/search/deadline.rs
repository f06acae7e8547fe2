//! Keeping a slow or failing embedder off a turn's path.

use std::sync::{Mutex, MutexGuard, PoisonError};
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
        if self.is_paused() {
            return Ok(None);
        }
        let cause = match tokio::time::timeout(TIMEOUT, tokio::spawn(work)).await {
            Ok(Ok(Ok(done))) => return Ok(Some(done)),
            Ok(Ok(Err(Error::Embed(cause)))) => cause.to_string(),
            // The embedder is not at fault, so the next turn may try again.
            Ok(Ok(Err(_))) => return Ok(None),
            Ok(Err(cause)) => cause.to_string(),
            Err(_) => "it is slow".to_owned(),
        };
        tracing::warn!("searching by keyword for now, without the embedder or reranker: {cause}");
        self.pause();
        Ok(None)
    }

    pub(super) fn is_paused(&self) -> bool {
        self.missed().is_some_and(|at| at.elapsed() < PAUSE)
    }

    pub(super) fn pause(&self) {
        *self.missed() = Some(Instant::now());
    }

    fn missed(&self) -> MutexGuard<'_, Option<Instant>> {
        self.missed.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
