//! One write that stays open, and runs the calls that are sent to it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::runtime::Handle;
use tokio::sync::{Mutex, mpsc, oneshot};
use tokio::task::JoinHandle;

use super::{Connection, Database, stopped};
use crate::{Error, Result};

type Call = Box<dyn FnOnce(&Connection) -> Result<()> + Send>;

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

impl Database {
    /// The same database, with every call in one new write. Its lock is taken by the first call.
    pub(crate) fn begin(&self) -> Result<(Self, Arc<OpenWrite>)> {
        let (steps, mut waiting) = mpsc::unbounded_channel();
        let outside = self.clone();
        let write = Handle::try_current().map_err(stopped)?.spawn(async move {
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
            outside.write(serve).await
        });
        let open = Arc::new(OpenWrite {
            steps,
            write: Mutex::new(Some(write)),
            is_committed: AtomicBool::new(false),
        });
        let mut inside = self.clone();
        inside.open_write = Some(open.clone());
        Ok((inside, open))
    }

    /// The write that calls go to. After a commit there is none, and they are on their own again.
    pub(crate) fn open_write(&self) -> Option<&Arc<OpenWrite>> {
        let is_open = |open: &&Arc<OpenWrite>| !open.is_committed.load(Ordering::Acquire);
        self.open_write.as_ref().filter(is_open)
    }
}

impl OpenWrite {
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
        write.await.map_err(stopped)?
    }
}

fn end(step: Option<Step>) -> Result<()> {
    match step {
        Some(Step::Commit) => Ok(()),
        _ => Err(rolled_back()),
    }
}

fn rolled_back() -> Error {
    Error::Database("the transaction was rolled back".into())
}
