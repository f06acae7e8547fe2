//! One write that stays open, and runs the calls that are sent to it.

use std::sync::atomic::{AtomicBool, Ordering};

use tokio::runtime::Handle;
use tokio::sync::{Mutex, mpsc, oneshot};
use tokio::task::JoinHandle;

use super::connection::Connection;
use crate::{Error, Result};

pub(super) type Call = Box<dyn FnOnce(&Connection) -> Result<()> + Send>;

enum Step {
    Run(Call),
    Commit,
    RollBack,
}

#[derive(Debug)]
pub(crate) struct OpenWrite {
    steps: mpsc::UnboundedSender<Step>,
    write: Mutex<Option<JoinHandle<Result<()>>>>,
    is_committed: AtomicBool,
}

impl OpenWrite {
    /// `write` runs a call inside a write transaction. It is not started until the first call
    /// comes.
    pub(super) fn start<F>(write: impl FnOnce(Call) -> F + Send + 'static) -> Result<Self>
    where
        F: Future<Output = Result<()>> + Send,
    {
        let (steps, mut waiting) = mpsc::unbounded_channel();
        let runtime = Handle::try_current().map_err(Error::database)?;
        let task = runtime.spawn(async move {
            let mut step = waiting.recv().await;
            if !matches!(step, Some(Step::Run(_))) {
                return end(step);
            }
            let serve = move |db: &Connection| {
                while let Some(Step::Run(call)) = step {
                    call(db)?;
                    step = waiting.blocking_recv();
                }
                end(step)
            };
            write(Box::new(serve)).await
        });
        Ok(Self {
            steps,
            write: Mutex::new(Some(task)),
            is_committed: AtomicBool::new(false),
        })
    }

    pub(super) fn is_committed(&self) -> bool {
        self.is_committed.load(Ordering::Acquire)
    }

    /// An error of `work` rolls the whole write back.
    pub(super) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, replied) = oneshot::channel();
        let call = move |db: &Connection| work(db).map(|done| _ = reply.send(done));
        _ = self.steps.send(Step::Run(Box::new(call)));
        tokio::select! {
            biased;
            Ok(done) = replied => Ok(done),
            () = self.steps.closed() => Err(self.outcome().await.err().unwrap_or_else(rolled_back)),
        }
    }

    pub(crate) async fn commit(&self) -> Result<()> {
        _ = self.steps.send(Step::Commit);
        self.outcome().await?;
        self.is_committed.store(true, Ordering::Release);
        Ok(())
    }

    pub(crate) fn roll_back(&self) {
        _ = self.steps.send(Step::RollBack);
    }

    async fn outcome(&self) -> Result<()> {
        let write = self.write.lock().await.take().ok_or_else(rolled_back)?;
        write.await.map_err(Error::database)?
    }
}

fn end(step: Option<Step>) -> Result<()> {
    match step {
        Some(Step::Commit) => Ok(()),
        _ => Err(rolled_back()),
    }
}

fn rolled_back() -> Error {
    Error::database("the transaction was rolled back")
}
