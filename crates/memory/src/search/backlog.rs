//! Seeing to it that stored text gets its vectors, and how long a search waits for that.

use std::time::Duration;

use ctxmem_message::Message;
use ctxmem_store::{Conversation, PassageVectors, Store, User};
use tokio::time::{Instant, sleep, timeout};

use super::Search;
use super::embedding::Embedding;
use super::job::Job;
use super::worker::Worker;
use crate::Error;

/// The wait of a search that was asked for by itself, so that it finds what was just added. No
/// search waits longer for an endpoint.
pub(super) const SHORT_WAIT: Duration = Duration::from_secs(1);
/// A search does not wait at all for more messages than it could have at this rate.
const MESSAGES_A_SECOND: f64 = 250.0;
const SWEEP_EVERY: Duration = Duration::from_secs(5);
/// On a large store, looking for work takes at most one part in so many of the time.
const SWEEP_PARTS: u32 = 100;
/// Progress is logged for more messages than these.
const NOTICEABLE: usize = 256;

impl Search {
    /// Has what is new in a conversation embedded in the background, or
    /// [without a deadline](Self::without_deadline) at once.
    pub async fn prepare(&self, conversation: &Conversation) -> Result<(), Error> {
        let jobs = [Job::Conversation(conversation.clone())];
        if self.wait.is_none() {
            return self.catch_up(&jobs, Duration::ZERO).await;
        }
        self.schedule(&jobs);
        Ok(())
    }

    /// Keeps embedding what this process and others store, for one user or all. It never ends.
    ///
    /// Only a local model does so: an endpoint is sent a user's text when that user searches.
    pub async fn keep_up(&self, store: &Store, user: Option<&str>) {
        if let Some(worker) = &self.worker
            && let Some(embedder) = worker.model.load().await.filter(|it| it.is_local())
        {
            loop {
                let start = Instant::now();
                let names = match user {
                    Some(name) => vec![name.to_owned()],
                    None => store.unembedded(embedder.name()).await.unwrap_or_default(),
                };
                for user in names.iter().filter_map(|name| store.user(name).ok()) {
                    self.schedule(&Job::all_of(&user));
                }
                sleep(SWEEP_EVERY.max(start.elapsed() * SWEEP_PARTS)).await;
            }
        }
        std::future::pending().await
    }

    /// Embeds all that a user has stored, but for private conversations, at full speed. It gives
    /// the number of messages and memories, and tells `on_progress` how many are done of how many.
    pub async fn embed_all(
        &self,
        user: &User,
        on_progress: impl FnMut(usize, usize),
    ) -> Result<usize, Error> {
        match &self.worker {
            Some(worker) => finish(worker, &Job::all_of(user), on_progress).await,
            None => Ok(0),
        }
    }

    /// The vector of each passage of each message, with the passage's place.
    pub async fn embed_messages(
        embedder: &ctxmem_embed::Embedder,
        messages: &[Message],
    ) -> Result<Vec<PassageVectors>, Error> {
        let embedding = Embedding {
            embedder,
            is_whole: true,
            is_beside_turns: false,
        };
        embedding.messages(messages).await
    }

    /// One step of background work on messages that no store has: the vectors of one or more of the
    /// first that `waiting` gives when the step begins. There are none if the embedder fails.
    pub async fn embed_in_background(
        &self,
        waiting: impl FnOnce() -> Vec<Message>,
    ) -> Vec<(Message, PassageVectors)> {
        let Some(worker) = &self.worker else {
            return Vec::new();
        };
        let Some(embedding) = worker.embedding(true).await else {
            return Vec::new();
        };
        worker.rest().await;
        let step = async {
            let messages = waiting();
            let vectors = embedding.messages(&messages).await?;
            Ok(messages.into_iter().zip(vectors).collect())
        };
        worker.run_step(step).await.unwrap_or_default()
    }

    /// Has what a user has newly stored embedded in the background. With no deadline, the next
    /// search does that.
    pub(crate) fn prepare_user(&self, user: &User) {
        if self.wait.is_some() {
            self.schedule(&Job::all_of(user));
        }
    }

    /// Waits for `jobs` as long as this search may, and at least for `min_wait`. What is left goes
    /// on in the background.
    pub(super) async fn catch_up(&self, jobs: &[Job], min_wait: Duration) -> Result<(), Error> {
        let Some(worker) = &self.worker else {
            return Ok(());
        };
        let Some(own_wait) = self.wait else {
            return finish(worker, jobs, log_progress).await.map(drop);
        };
        let mut wait = own_wait.max(min_wait);
        if !own_wait.is_zero() {
            worker.model.load().await;
        }
        if worker.model.get().is_some_and(|it| !it.is_local()) {
            wait = wait.min(SHORT_WAIT);
        }
        if !wait.is_zero() && !self.backlog_deadline.is_paused() {
            match timeout(wait, catch_up_within(worker, jobs, wait)).await {
                Ok(Ok(true)) => return Ok(()),
                Ok(too_many) => _ = too_many?,
                Err(_) => self.backlog_deadline.pause(),
            }
        }
        self.schedule(jobs);
        Ok(())
    }

    fn schedule(&self, jobs: &[Job]) {
        if let Some(worker) = &self.worker {
            jobs.iter().for_each(|job| worker.schedule(job));
        }
    }
}

/// Does each job that `wait` should be enough for, and says whether that was all.
async fn catch_up_within(worker: &Worker, jobs: &[Job], wait: Duration) -> Result<bool, Error> {
    let Some(embedder) = worker.model.load().await else {
        return Ok(true);
    };
    let mut is_all = true;
    for job in jobs {
        let missing = job.coverage(embedder.name()).await?.missing;
        if missing as f64 > wait.as_secs_f64() * MESSAGES_A_SECOND {
            is_all = false;
        } else if missing > 0 {
            if missing > NOTICEABLE {
                tracing::info!("embedding {missing} messages, once");
            }
            while worker.step(job).await > 0 {}
        }
    }
    Ok(is_all)
}

async fn finish(
    worker: &Worker,
    jobs: &[Job],
    mut on_progress: impl FnMut(usize, usize),
) -> Result<usize, Error> {
    let Some(embedding) = worker.embedding(false).await else {
        return Ok(0);
    };
    let (mut done, mut all) = (0, 0);
    for job in jobs {
        all += job.coverage(embedding.embedder.name()).await?.missing;
    }
    for job in jobs.iter().filter(|_| all > 0) {
        while let count @ 1.. = job.step(embedding).await? {
            done += count;
            on_progress(done, all.max(done));
        }
    }
    Ok(done)
}

fn log_progress(done: usize, all: usize) {
    if all > NOTICEABLE {
        tracing::info!("embedding messages: {done} of {all}");
    }
}
