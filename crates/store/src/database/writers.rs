//! The order in which this process's writers go, how long they wait, and how they have fared.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use tokio::sync::OwnedMutexGuard;

use crate::{Error, Result};

pub(super) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// Once one writer has waited in vain, the next wait only this long, until one gets through.
const STALLED_TIMEOUT: Duration = Duration::from_millis(250);
const STALL_COUNTS_FOR: Duration = Duration::from_secs(30);
/// A write that succeeded proves for this long that others would.
const SUCCESS_COUNTS_FOR: Duration = Duration::from_secs(1);
/// A full disk may still have room for a probe, so a write that it failed counts for this long.
const DISK_FAILURE_COUNTS_FOR: Duration = Duration::from_secs(30);

type Queue = tokio::sync::Mutex<()>;

/// Writers that need the same lock queue here under its name, in order, so that they take neither
/// a connection nor a thread while they wait.
#[derive(Debug, Default)]
pub(super) struct Writers(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    timeout: Option<Duration>,
    queues: HashMap<Arc<str>, Weak<Queue>>,
    /// When a writer last waited in vain for each lock.
    stalled: HashMap<Arc<str>, Instant>,
    last_success: Option<Instant>,
    last_disk_failure: Option<(Instant, String)>,
}

/// The head of a queue.
pub(super) struct Place {
    _held: OwnedMutexGuard<()>,
    deadline: Instant,
}

impl Place {
    /// How much longer its writer may wait for another process.
    pub(super) fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }
}

impl Writers {
    pub(super) fn set_timeout(&self, timeout: Duration) {
        self.state().timeout = Some(timeout);
    }

    pub(super) async fn wait_for(&self, lock: &Arc<str>) -> Result<Place> {
        let (queue, timeout) = {
            let mut state = self.state();
            (state.queue(lock), state.timeout(lock))
        };
        let deadline = Instant::now() + timeout;
        let _held = match queue.clone().try_lock_owned() {
            Ok(held) => held,
            Err(_) => {
                let waited = tokio::time::timeout(timeout, queue.lock_owned()).await;
                waited.map_err(|_| Error::Busy)?
            }
        };
        Ok(Place { _held, deadline })
    }

    pub(super) fn record<T>(&self, lock: Arc<str>, outcome: &Result<T>) {
        let mut state = self.state();
        state
            .stalled
            .retain(|other, at| *other != lock && at.elapsed() < STALL_COUNTS_FOR);
        state.last_success = outcome.is_ok().then(Instant::now);
        match outcome {
            Err(Error::Busy) => _ = state.stalled.insert(lock, Instant::now()),
            Err(Error::Disk(cause)) => {
                state.last_disk_failure = Some((Instant::now(), cause.clone()));
            }
            _ => {}
        }
    }

    /// Whether the database can be written, if the latest writes tell.
    pub(super) fn verdict(&self) -> Option<Result<()>> {
        let state = self.state();
        if let Some((at, cause)) = &state.last_disk_failure
            && at.elapsed() < DISK_FAILURE_COUNTS_FOR
        {
            return Some(Err(Error::Disk(cause.clone())));
        }
        (state.last_success?.elapsed() < SUCCESS_COUNTS_FOR).then_some(Ok(()))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn queue(&mut self, lock: &Arc<str>) -> Arc<Queue> {
        if let Some(queue) = self.queues.get(lock).and_then(Weak::upgrade) {
            return queue;
        }
        if self.queues.len() == self.queues.capacity() {
            self.queues.retain(|_, queue| queue.strong_count() > 0);
        }
        let queue = Arc::default();
        self.queues.insert(lock.clone(), Arc::downgrade(&queue));
        queue
    }

    fn timeout(&self, lock: &str) -> Duration {
        let timeout = self.timeout.unwrap_or(DEFAULT_TIMEOUT);
        let stalled = self.stalled.get(lock);
        if stalled.is_some_and(|at| at.elapsed() < STALL_COUNTS_FOR) {
            timeout.min(STALLED_TIMEOUT)
        } else {
            timeout
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stall_shortens_the_wait_for_that_lock_until_a_write_gets_through() {
        let writers = Writers::default();
        let timeouts = || ["ada", "bo"].map(|lock| writers.state().timeout(lock));
        writers.record::<()>("ada".into(), &Err(Error::Busy));
        assert_eq!(timeouts(), [STALLED_TIMEOUT, DEFAULT_TIMEOUT]);
        assert!(writers.verdict().is_none());
        writers.record("ada".into(), &Ok(()));
        assert_eq!(timeouts(), [DEFAULT_TIMEOUT; 2]);
    }

    #[test]
    fn a_small_write_does_not_clear_a_full_disk() {
        let writers = Writers::default();
        writers.record::<()>("".into(), &Err(Error::Disk("full".into())));
        writers.record("".into(), &Ok(()));
        assert!(matches!(writers.verdict(), Some(Err(Error::Disk(_)))));
    }
}
