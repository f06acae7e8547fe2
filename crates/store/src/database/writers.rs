//! Queues for this process's writers, with their timeouts and recent outcomes.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use tokio::sync::OwnedMutexGuard;

use crate::{Error, Result};

pub(super) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// After a writer times out, later ones fail this quickly, until one succeeds.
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
    /// Each lock's queue, and when a write last got through it.
    queues: HashMap<Arc<str>, (Weak<Queue>, Instant)>,
    /// When a writer last timed out on each lock.
    stalled: HashMap<Arc<str>, Instant>,
    last_success: Option<Instant>,
    last_disk_failure: Option<(Instant, String)>,
}

/// Held by the writer at the head of a queue.
pub(super) struct Permit {
    _guard: OwnedMutexGuard<()>,
    deadline: Instant,
}

impl Permit {
    /// How much longer its writer may wait for another process.
    pub(super) fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }
}

impl Writers {
    pub(super) fn set_timeout(&self, timeout: Duration) {
        self.state().timeout = Some(timeout);
    }

    /// The timeout counts from the last write that got through: a long queue that moves is load,
    /// not a stall. Even so, nobody waits longer than the default timeout.
    pub(super) async fn wait_for(&self, lock: &Arc<str>) -> Result<Permit> {
        let (queue, arrived) = (self.state().queue(lock), Instant::now());
        let deadline = || self.state().deadline(lock, arrived);
        let _guard = match queue.clone().try_lock_owned() {
            Ok(held) => held,
            Err(_) => {
                let mut next = pin!(queue.lock_owned());
                loop {
                    match tokio::time::timeout_at(deadline().into(), &mut next).await {
                        Ok(held) => break held,
                        Err(_) if deadline() > Instant::now() => {}
                        Err(_) => return Err(Error::Busy),
                    }
                }
            }
        };
        Ok(Permit {
            _guard,
            deadline: deadline(),
        })
    }

    pub(super) fn record<T>(&self, lock: Arc<str>, outcome: &Result<T>) {
        let mut state = self.state();
        state
            .stalled
            .retain(|other, at| *other != lock && at.elapsed() < STALL_COUNTS_FOR);
        state.last_success = outcome.is_ok().then(Instant::now);
        if !matches!(outcome, Err(Error::Busy))
            && let Some((_, moved)) = state.queues.get_mut(&lock)
        {
            *moved = Instant::now();
        }
        match outcome {
            Err(Error::Busy) => _ = state.stalled.insert(lock, Instant::now()),
            Err(Error::Disk(cause)) => {
                state.last_disk_failure = Some((Instant::now(), cause.clone()));
            }
            _ => {}
        }
    }

    /// Whether the database can be written, if recent writes show that.
    pub(super) fn recent_outcome(&self) -> Option<Result<()>> {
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
        if let Some(queue) = self.queues.get(lock).and_then(|(queue, _)| queue.upgrade()) {
            return queue;
        }
        if self.queues.len() == self.queues.capacity() {
            self.queues.retain(|_, (queue, _)| queue.strong_count() > 0);
        }
        let queue = Arc::default();
        self.queues
            .insert(lock.clone(), (Arc::downgrade(&queue), Instant::now()));
        queue
    }

    fn deadline(&self, lock: &str, arrived: Instant) -> Instant {
        let moved = self.queues.get(lock).map_or(arrived, |(_, moved)| *moved);
        let timeout = self.timeout(lock);
        (moved.max(arrived) + timeout).min(arrived + timeout.max(DEFAULT_TIMEOUT))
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
        assert!(writers.recent_outcome().is_none());
        writers.record("ada".into(), &Ok(()));
        assert_eq!(timeouts(), [DEFAULT_TIMEOUT; 2]);
    }

    #[test]
    fn a_queue_that_moves_is_waited_in_beyond_the_timeout_but_not_for_good() {
        let (lock, timeout) = (Arc::from(""), Duration::from_secs(5));
        let writers = Writers::default();
        writers.set_timeout(timeout);
        let _queue = writers.state().queue(&lock);
        let arrived = Instant::now();
        let deadline = || writers.state().deadline(&lock, arrived);
        assert_eq!(deadline(), arrived + timeout);
        writers.record(lock.clone(), &Ok(()));
        assert!(deadline() > arrived + timeout);
        writers.state().queues.get_mut(&lock).unwrap().1 += DEFAULT_TIMEOUT;
        assert_eq!(deadline(), arrived + DEFAULT_TIMEOUT);
    }

    #[test]
    fn a_small_write_does_not_clear_a_full_disk() {
        let writers = Writers::default();
        writers.record::<()>("".into(), &Err(Error::Disk("full".into())));
        writers.record("".into(), &Ok(()));
        assert!(matches!(
            writers.recent_outcome(),
            Some(Err(Error::Disk(_)))
        ));
    }
}
