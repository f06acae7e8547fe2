//! Work that must not hold up the streams of other requests, and that shutdown waits for.
//! It keeps the memory of the request that started it reserved.

use std::sync::Arc;

use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;
use tokio_util::task::TaskTracker;

use crate::admission::Held;
use crate::failure::{Code, Outcome};

/// Together these leave the store a quarter of the runtime's 512 blocking threads.
const MAX_FITS: usize = 128;
const MAX_TURNS: usize = 256;

pub(crate) struct Workers {
    tasks: TaskTracker,
    fits: Arc<Semaphore>,
    turns: Arc<Semaphore>,
}

impl Default for Workers {
    fn default() -> Self {
        Self {
            tasks: TaskTracker::new(),
            fits: Arc::new(Semaphore::new(MAX_FITS)),
            turns: Arc::new(Semaphore::new(MAX_TURNS)),
        }
    }
}

impl Workers {
    /// Runs on a thread of its own, since a first fit of a long history computes for seconds. Work
    /// that has begun goes on if the caller is dropped.
    pub(crate) async fn fit<T: Send + 'static>(
        &self,
        work: impl AsyncFnOnce() -> Outcome<T> + Send + 'static,
    ) -> Outcome<T> {
        self.on_thread(&self.fits, work).await
    }

    /// The same for a whole turn, which mostly waits for the model.
    pub(crate) async fn turn<T: Send + 'static>(
        &self,
        work: impl AsyncFnOnce() -> Outcome<T> + Send + 'static,
    ) -> Outcome<T> {
        self.on_thread(&self.turns, work).await
    }

    async fn on_thread<T: Send + 'static>(
        &self,
        places: &Arc<Semaphore>,
        work: impl AsyncFnOnce() -> Outcome<T> + Send + 'static,
    ) -> Outcome<T> {
        let place = places.clone().acquire_owned().await;
        let held = Held::current();
        let done = self.tasks.spawn_blocking(move || {
            let _place = place;
            Handle::current().block_on(held.scope(work()))
        });
        done.await.map_err(|cause| Code::Internal.because(cause))?
    }

    pub(crate) fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) -> JoinHandle<()> {
        self.tasks.spawn(Held::current().scope(work))
    }

    pub(crate) async fn finish(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }
}
