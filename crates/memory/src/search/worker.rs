//! Embedding in the background: one step at a time, with the jobs taking turns.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};

use super::embedding::Embedding;
use super::job::Job;
use super::model::Model;
use crate::Error;

/// A local model works for about this long without a rest, and from then on half of the time.
const BURST: Duration = Duration::from_secs(10);
/// An embedder that fails is left alone for this long.
const PAUSE: Duration = Duration::from_secs(15);
/// A backlog of more messages is left to one of the processes that share the store.
const LEASED_FROM: usize = 256;
const LEASE: Duration = Duration::from_secs(15);

#[derive(Debug)]
pub(super) struct Worker {
    pub model: Arc<Model>,
    is_whole: bool,
    /// Names this worker in a lease.
    holder: String,
    /// Held for a step, so that the background and a search that waits never embed the same text.
    stepping: tokio::sync::Mutex<()>,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    queue: VecDeque<Job>,
    task: Option<JoinHandle<()>>,
    failed: Option<Instant>,
    /// When the work so far would end if each step were followed by a rest as long.
    booked_until: Option<Instant>,
}

impl Worker {
    pub(super) fn new(model: Model, is_whole: bool) -> Self {
        Self {
            model: Arc::new(model),
            is_whole,
            holder: format!("{:016x}", RandomState::new().hash_one(())),
            stepping: tokio::sync::Mutex::default(),
            state: Mutex::default(),
        }
    }

    /// How to embed, once the model has loaded.
    pub(super) async fn embedding(&self, is_beside_turns: bool) -> Option<Embedding<'_>> {
        let embedder = self.model.load().await?;
        Some(Embedding {
            embedder,
            is_whole: self.is_whole,
            is_beside_turns: is_beside_turns && embedder.is_local(),
        })
    }

    /// Has `job` done in the background, after loading the model if need be.
    pub(super) fn schedule(self: &Arc<Self>, job: &Job) {
        if self.model.has_failed() || self.is_paused() {
            return;
        }
        let mut state = self.state();
        if !state.queue.contains(job) {
            state.queue.push_back(job.clone());
        }
        // A task also ends with its runtime.
        if state.task.as_ref().is_none_or(JoinHandle::is_finished) {
            state.task = Some(tokio::spawn(self.clone().run()));
        }
    }

    async fn run(self: Arc<Self>) {
        while let Some(job) = self.next_job() {
            self.rest().await;
            if self.may_take(&job).await && self.step(&job).await > 0 {
                self.schedule(&job);
            }
        }
    }

    /// A job leaves the queue for its step, so that a request for it meanwhile is not lost.
    fn next_job(self: &Arc<Self>) -> Option<Job> {
        let mut state = self.state();
        // Once no search is left, the jobs would only keep their store open.
        let is_wanted = Arc::strong_count(self) > 1;
        let job = state.queue.pop_front().filter(|_| is_wanted);
        if job.is_none() {
            state.task = None;
        }
        job
    }

    async fn may_take(&self, job: &Job) -> bool {
        let (Job::History(user), Some(embedder)) = (job, self.model.load().await) else {
            return true;
        };
        let model = embedder.name();
        let coverage = job.coverage(model).await;
        if coverage.is_ok_and(|coverage| coverage.missing <= LEASED_FROM) {
            return true;
        }
        let lease = user.lease_embedding(model, &self.holder, LEASE);
        lease.await.unwrap_or(false)
    }

    /// Gives the number of messages or memories done, which is 0 at the end and after a failure.
    pub(super) async fn step(&self, job: &Job) -> usize {
        let Some(embedding) = self.embedding(true).await else {
            return 0;
        };
        self.run_step(job.step(embedding)).await.unwrap_or(0)
    }

    /// Runs one step of embedding when its turn has come, and accounts for its time.
    pub(super) async fn run_step<T>(
        &self,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Option<T> {
        let _stepping = self.stepping.lock().await;
        if self.is_paused() {
            return None;
        }
        let start = Instant::now();
        let outcome = work.await;
        let mut state = self.state();
        if self.model.get().is_some_and(|it| it.is_local()) {
            let from = state.booked_until.map_or(start, |until| until.max(start));
            state.booked_until = Some(from + 2 * start.elapsed());
        }
        match outcome {
            Ok(done) => return Some(done),
            Err(Error::Embed(cause)) => {
                tracing::warn!(
                    "new text gets no vectors for now, and is found by keyword: {cause}"
                );
                state.failed = Some(Instant::now());
            }
            // The conversation is gone, or the store is busy. A later search asks again.
            Err(cause) => tracing::debug!("embedding has stopped: {cause}"),
        }
        None
    }

    /// Waits until the background may work again.
    pub(super) async fn rest(&self) {
        let until = self.state().booked_until;
        if let Some(until) = until.filter(|&until| until > Instant::now() + BURST) {
            sleep_until(until - BURST).await;
        }
    }

    fn is_paused(&self) -> bool {
        self.state().failed.is_some_and(|at| at.elapsed() < PAUSE)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
