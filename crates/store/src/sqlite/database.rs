//! Connections, and running transactions away from the async runtime.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rusqlite::{Connection, TransactionBehavior};
use tokio::sync::Semaphore;

use super::file::{self, BUSY_TIMEOUT};
use super::schema;
use super::sql::Sql;
use crate::{Error, Result};

const MOST_CONNECTIONS: usize = 8;
/// How long erasing waits for the readers of the write-ahead log.
const WAIT_FOR_READERS: Duration = Duration::from_secs(3);

#[derive(Clone, Debug)]
pub(crate) struct Database(Arc<Pool>);

#[derive(Debug)]
struct Pool {
    path: Option<PathBuf>,
    /// The last one used is the next, since its cache is warm.
    idle: Mutex<Vec<Connection>>,
    places: Arc<Semaphore>,
    /// Writers of this process queue here, in order, and not in SQLite's busy loop.
    writer: Arc<tokio::sync::Mutex<()>>,
}

/// Runs `work` where it may block.
pub(crate) async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let runtime = tokio::runtime::Handle::try_current().map_err(stopped)?;
    runtime.spawn_blocking(work).await.map_err(stopped)?
}

fn stopped(cause: impl std::error::Error) -> Error {
    Error::Database(cause.to_string())
}

impl Database {
    /// With no path, the database is in memory.
    pub(crate) async fn open(path: Option<PathBuf>) -> Result<Self> {
        let (path, connection) = off_thread(|| match path {
            Some(path) => file::open(&path).map(|(path, connection)| (Some(path), connection)),
            None => Ok((None, file::in_memory()?)),
        })
        .await?;
        let places = if path.is_some() { MOST_CONNECTIONS } else { 1 };
        Ok(Self(Arc::new(Pool {
            path,
            idle: Mutex::new(vec![connection]),
            places: Arc::new(Semaphore::new(places)),
            writer: Arc::default(),
        })))
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// Runs `work` on one unchanging view of the database.
    pub(crate) async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.with_connection(|connection| work(&*connection.transaction()?))
            .await
    }

    /// Runs `work`, and commits all that it did or nothing.
    pub(crate) async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.as_writer(|connection| {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            if !schema::is_current(&transaction)? {
                return Err(Error::TakenOver);
            }
            let done = work(&transaction)?;
            transaction.commit()?;
            Ok(done)
        })
        .await
    }

    /// Removes what has been deleted from the files, and says whether that worked.
    pub(crate) async fn erase_deleted(&self) -> bool {
        let erase = |connection: &mut Connection| {
            connection.busy_timeout(WAIT_FOR_READERS)?;
            let is_blocked = connection.value::<bool>("PRAGMA wal_checkpoint(TRUNCATE)", []);
            connection.busy_timeout(BUSY_TIMEOUT)?;
            Ok(!is_blocked?)
        };
        self.path().is_none() || self.as_writer(erase).await.unwrap_or(false)
    }

    async fn as_writer<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let turn = self.0.writer.clone().lock_owned().await;
        self.with_connection(move |connection| {
            let _turn = turn;
            work(connection)
        })
        .await
    }

    async fn with_connection<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let pool = self.0.clone();
        let place = pool.places.clone().acquire_owned().await.map_err(stopped)?;
        off_thread(move || {
            let _place = place;
            let idle = pool.idle().pop();
            let mut loan = Loan {
                pool: &pool,
                connection: idle,
            };
            match (&mut loan.connection, &pool.path) {
                (Some(connection), _) => work(connection),
                (none, Some(path)) => work(none.insert(file::connect_again(path)?)),
                (None, None) => Err(Error::Database("the connection was lost".into())),
            }
        })
        .await
    }
}

impl Pool {
    fn idle(&self) -> MutexGuard<'_, Vec<Connection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Gives a connection back even if a caller's closure panics.
struct Loan<'a> {
    pool: &'a Pool,
    connection: Option<Connection>,
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.pool.idle().extend(self.connection.take());
    }
}
