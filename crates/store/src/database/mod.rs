//! The two databases behind one way of running a transaction, away from the async runtime.

mod connection;
mod postgres;
mod sqlite;
mod transaction;
mod value;
mod writers;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::Semaphore;

pub(crate) use self::connection::{Connection, Row, missing_row};
pub(crate) use self::transaction::OpenWrite;
pub(crate) use self::value::{Bind, Params, Value, capped, stamp};
use self::writers::Writers;
use crate::{Error, Result};

const SQLITE_CONNECTIONS: usize = 8;
const POSTGRES_CONNECTIONS: usize = 16;
/// How long erasing waits for the readers of the write-ahead log, and its pause between tries.
const WAIT_FOR_READERS: Duration = Duration::from_secs(3);
const ERASE_AGAIN_AFTER: Duration = Duration::from_millis(50);
/// No user has this name, so on PostgreSQL a probe waits only for a writer that all wait for.
const PROBE: &str = "\n";

#[derive(Clone, Debug)]
pub(crate) struct Database {
    pool: Arc<Pool>,
    /// Whose data a write changes. With no name, it may change anyone's.
    writer: Option<Arc<str>>,
    open_write: Option<Arc<OpenWrite>>,
}

#[derive(Debug)]
enum Source {
    Memory,
    File(PathBuf),
    Postgres(Box<postgres::Server>),
}

#[derive(Debug)]
struct Pool {
    source: Source,
    /// The last one used is the next, since its cache is warm.
    idle: Mutex<Vec<Connection>>,
    places: Arc<Semaphore>,
    writers: Writers,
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
    pub(crate) async fn in_memory() -> Result<Self> {
        off_thread(|| Ok(Self::new(Source::Memory, sqlite::in_memory()?, 1))).await
    }

    pub(crate) async fn file(path: PathBuf) -> Result<Self> {
        off_thread(move || {
            let (path, first) = sqlite::open(&path)?;
            Ok(Self::new(Source::File(path), first, SQLITE_CONNECTIONS))
        })
        .await
    }

    pub(crate) async fn postgres(url: String) -> Result<Self> {
        off_thread(move || {
            let server = Box::new(postgres::Server::parse(&url)?);
            let (first, source) = (server.open()?, Source::Postgres(server));
            Ok(Self::new(source, first, POSTGRES_CONNECTIONS))
        })
        .await
    }

    fn new(source: Source, first: Connection, places: usize) -> Self {
        let pool = Arc::new(Pool {
            source,
            idle: Mutex::new(vec![first]),
            places: Arc::new(Semaphore::new(places)),
            writers: Writers::default(),
        });
        Self {
            pool,
            writer: None,
            open_write: None,
        }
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

    pub(crate) fn path(&self) -> Option<&Path> {
        match &self.pool.source {
            Source::File(path) => Some(path),
            Source::Memory | Source::Postgres(_) => None,
        }
    }

    /// The PostgreSQL server and database, without credentials.
    pub(crate) fn server(&self) -> Option<&str> {
        match &self.pool.source {
            Source::Postgres(server) => Some(server.shown()),
            Source::Memory | Source::File(_) => None,
        }
    }

    /// Runs `work` on one unchanging view of the database.
    pub(crate) async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if let Some(open) = self.open_write() {
            return open.run(|db| Ok(work(db))).await?;
        }
        self.run(Connection::begin_reading, work).await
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
            Ok(place) => {
                // The closure holds the place until the commit, even if the caller is dropped.
                let begin =
                    move |db: &Connection| db.begin_writing(writer.as_deref(), place.time_left());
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

    /// Whether a write would succeed. `probe` is run unless the latest writes tell.
    pub(crate) async fn check_writing(&self, probe: fn(&Connection) -> Result<()>) -> Result<()> {
        match self.pool.writers.verdict() {
            Some(verdict) => verdict,
            None => self.for_user(PROBE.into()).write(probe).await,
        }
    }

    /// Removes what has been deleted from the files, and says whether that worked. PostgreSQL
    /// reuses dead rows and old logs in its own time.
    pub(crate) async fn erase_deleted(&self) -> bool {
        match self.pool.source {
            _ if self.open_write().is_some() => false,
            Source::Memory => true,
            Source::Postgres(_) => false,
            Source::File(_) => {
                let deadline = Instant::now() + WAIT_FOR_READERS;
                loop {
                    match self.try_erasing().await {
                        // Others write meanwhile, which they could not if SQLite did the waiting.
                        Ok(false) if Instant::now() < deadline => {
                            tokio::time::sleep(ERASE_AGAIN_AFTER).await;
                        }
                        erased => return erased.unwrap_or(false),
                    }
                }
            }
        }
    }

    async fn try_erasing(&self) -> Result<bool> {
        let _place = self.pool.writers.wait_for(&self.write_lock()).await?;
        self.run(|_| Ok(()), sqlite::erase_deleted).await
    }

    /// SQLite has one lock for all writers, and PostgreSQL one for each user.
    fn write_lock(&self) -> Arc<str> {
        match (&self.pool.source, &self.writer) {
            (Source::Postgres(_), Some(user)) => user.clone(),
            _ => Arc::default(),
        }
    }

    async fn run<T: Send + 'static>(
        &self,
        begin: impl Fn(&Connection) -> Result<()> + Send + 'static,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let pool = self.pool.clone();
        let place = pool.places.clone().acquire_owned().await.map_err(stopped)?;
        off_thread(move || {
            let _place = place;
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

    fn connect(&self) -> Result<Connection> {
        match &self.source {
            Source::Memory => Err(Error::Database("the connection was lost".into())),
            Source::File(path) => sqlite::connect_again(path),
            Source::Postgres(server) => server.connect(),
        }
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
                begin(self.connection.insert(self.pool.connect()?))?;
            }
            Some(begun) => begun?,
        }
        self.connection.as_ref().ok_or_else(missing_row)
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let sound = self.connection.take().filter(|db| db.roll_back().is_ok());
        self.pool.idle().extend(sound);
    }
}
