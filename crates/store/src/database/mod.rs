//! The two databases behind one way of running a transaction, away from the async runtime.

mod backend;
mod connection;
mod driver;
#[cfg(feature = "postgres")]
pub(crate) mod postgres;
#[cfg(not(feature = "postgres"))]
#[path = "no_postgres.rs"]
pub(crate) mod postgres;
pub(crate) mod sqlite;
mod transaction;
mod value;
mod writers;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::Semaphore;

use self::backend::{Backend, Opened};
pub(crate) use self::backend::{SCHEMA_VERSION, UPGRADE_V1};
pub(crate) use self::connection::{Connection, missing_row};
pub(crate) use self::driver::{Row, from_row};
pub(crate) use self::transaction::OpenWrite;
pub(crate) use self::value::{Bind, Column, Params, Value, stamp};
use self::writers::Writers;
use crate::{Error, Result};

/// How long erasing waits for the readers of the write-ahead log, and its pause between tries.
const WAIT_FOR_READERS: Duration = Duration::from_secs(3);
const ERASE_AGAIN_AFTER: Duration = Duration::from_millis(50);
/// The user that a health check writes as. No real user has this name, so on PostgreSQL the check
/// waits only for a writer that locks the whole store.
const PROBE: &str = "\n";

#[derive(Clone, Debug)]
pub(crate) struct Database {
    pool: Arc<Pool>,
    /// Whose data a write changes. With no name, it may change anyone's.
    writer: Option<Arc<str>>,
    open_write: Option<Arc<OpenWrite>>,
}

#[derive(Debug)]
struct Pool {
    backend: Box<dyn Backend>,
    /// A stack, so that the connection with the warmest cache is used next.
    idle: Mutex<Vec<Connection>>,
    permits: Arc<Semaphore>,
    writers: Writers,
}

/// Runs `work` where it may block.
pub(crate) async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let runtime = tokio::runtime::Handle::try_current().map_err(Error::database)?;
    runtime
        .spawn_blocking(work)
        .await
        .map_err(Error::database)?
}

impl Database {
    pub(crate) async fn open(
        open: impl FnOnce() -> Result<Opened> + Send + 'static,
    ) -> Result<Self> {
        let (backend, first) = off_thread(open).await?;
        let pool = Arc::new(Pool {
            idle: Mutex::new(vec![first]),
            permits: Arc::new(Semaphore::new(backend.max_connections())),
            writers: Writers::default(),
            backend,
        });
        Ok(Self {
            pool,
            writer: None,
            open_write: None,
        })
    }

    /// The same database for writes to one user's data, which need not wait for other users'.
    pub(crate) fn for_user(&self, name: Arc<str>) -> Self {
        let (pool, writer) = (self.pool.clone(), Some(name));
        Self {
            pool,
            writer,
            open_write: None,
        }
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.pool, &other.pool)
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.pool.backend
    }

    /// The same database, with every call in one new write. Its lock is taken by the first call.
    pub(crate) fn begin(&self) -> Result<(Self, Arc<OpenWrite>)> {
        let (outside, mut inside) = (self.clone(), self.clone());
        let write = move |serve| async move { outside.write(serve).await };
        let open = Arc::new(OpenWrite::start(write)?);
        inside.open_write = Some(open.clone());
        Ok((inside, open))
    }

    /// The write that calls go to. After a commit there is none, and each is its own transaction.
    pub(crate) fn open_write(&self) -> Option<&Arc<OpenWrite>> {
        self.open_write.as_ref().filter(|open| !open.is_committed())
    }

    /// Runs `work` on one unchanging view of the database.
    pub(crate) async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if let Some(open) = self.open_write() {
            return open.run(|db| Ok(work(db))).await?;
        }
        self.run(|db| db.0.begin_reading(), work).await
    }

    /// Runs `work` while nobody else writes the same user's data, and commits all of it or nothing.
    pub(crate) async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if let Some(open) = self.open_write() {
            return open.run(work).await;
        }
        let (lock, writer) = (self.write_lock(), self.writer.clone());
        let outcome = match self.pool.writers.wait_for(&lock).await {
            Ok(permit) => {
                // The closure holds the permit until the commit, even if the caller is dropped.
                let pool = self.pool.clone();
                let begin = move |db: &Connection| {
                    db.0.begin_writing(writer.as_deref(), permit.time_left())?;
                    if !pool.backend.is_current(db)? {
                        return Err(Error::TakenOver);
                    }
                    Ok(())
                };
                self.run(begin, work).await
            }
            Err(busy) => Err(busy),
        };
        self.pool.writers.record(lock, &outcome);
        outcome
    }

    pub(crate) fn set_write_timeout(&self, timeout: Duration) {
        self.pool.writers.set_timeout(timeout);
    }

    /// Whether a write would succeed. `probe` is run unless recent writes show that.
    pub(crate) async fn check_writing(&self, probe: fn(&Connection) -> Result<()>) -> Result<()> {
        match self.pool.writers.recent_outcome() {
            Some(outcome) => outcome,
            None => self.for_user(PROBE.into()).write(probe).await,
        }
    }

    /// Removes what has been deleted from the files, and says whether that worked. PostgreSQL
    /// reuses dead rows and old logs in its own time.
    pub(crate) async fn erase_deleted(&self) -> bool {
        if self.open_write().is_some() || self.backend().server().is_some() {
            return false;
        }
        if self.backend().path().is_none() {
            return true;
        }
        let deadline = Instant::now() + WAIT_FOR_READERS;
        loop {
            match self.try_erasing().await {
                // Others write meanwhile, which they could not if SQLite did the waiting.
                Ok(false) if Instant::now() < deadline => {
                    tokio::time::sleep(ERASE_AGAIN_AFTER).await
                }
                erased => return erased.unwrap_or(false),
            }
        }
    }

    async fn try_erasing(&self) -> Result<bool> {
        let _permit = self.pool.writers.wait_for(&self.write_lock()).await?;
        self.run(|_| Ok(()), |db| db.0.erase_deleted()).await
    }

    /// SQLite has one lock for all writers, and PostgreSQL one for each user.
    fn write_lock(&self) -> Arc<str> {
        match &self.writer {
            Some(user) if self.backend().server().is_some() => user.clone(),
            _ => Arc::default(),
        }
    }

    async fn run<T: Send + 'static>(
        &self,
        begin: impl Fn(&Connection) -> Result<()> + Send + 'static,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let pool = self.pool.clone();
        let permit = pool.permits.clone().acquire_owned().await;
        let permit = permit.map_err(Error::database)?;
        off_thread(move || {
            let _permit = permit;
            let mut loan = Loan {
                connection: pool.idle().pop(),
                pool: &pool,
            };
            let db = loan.begin(&begin)?;
            let done = work(db)?;
            db.commit().map(|()| done)
        })
        .await
    }
}

impl Pool {
    fn idle(&self) -> MutexGuard<'_, Vec<Connection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Rolls back and gives the connection back, even if a caller's closure panics.
struct Loan<'a> {
    pool: &'a Pool,
    connection: Option<Connection>,
}

impl Loan<'_> {
    /// A server may have closed an idle connection, which shows only now.
    fn begin(&mut self, begin: impl Fn(&Connection) -> Result<()>) -> Result<&Connection> {
        match self.connection.as_ref().map(&begin) {
            None | Some(Err(Error::Unreachable { .. })) => {
                begin(self.connection.insert(self.pool.backend.connect()?))?;
            }
            Some(begun) => begun?,
        }
        self.connection.as_ref().ok_or_else(missing_row)
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let sound = self
            .connection
            .take()
            .filter(|db| db.0.end("ROLLBACK").is_ok());
        self.pool.idle().extend(sound);
    }
}
