//! Creating the file, checking that it is ours, and connecting to it.

use std::fs::{DirBuilder, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig::{SQLITE_DBCONFIG_ENABLE_QPSG, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE};
use rusqlite::{MAIN_DB, OpenFlags};

use super::link::{BUSY_TIMEOUT, Link, add_functions};
use super::schema;
use crate::database::Connection;
use crate::database::backend::{Backend, Opened, Reindex};
use crate::{Error, Result};

const MAX_CONNECTIONS: usize = 8;
const RETRY_AFTER: Duration = Duration::from_millis(5);
const CACHED_STATEMENTS: usize = 128;
/// SQLite would take a shorter file for an empty database, and write over it.
const MIN_DATABASE_BYTES: u64 = 512;
const READ_ONLY: &str = "it is read-only";

/// With no path, the database is in memory and lives in its one connection.
#[derive(Debug)]
struct Sqlite(Option<PathBuf>);

impl Backend for Sqlite {
    fn connect(&self) -> Result<Connection> {
        let lost = || Error::database("the connection was lost");
        configured(connect(self.path().ok_or_else(lost)?)?)
    }

    fn max_connections(&self) -> usize {
        if self.0.is_some() { MAX_CONNECTIONS } else { 1 }
    }

    fn is_current(&self, db: &Connection) -> Result<bool> {
        schema::is_current(db)
    }

    fn size(&self, db: &Connection) -> Result<u64> {
        let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        db.value(sql, ())
    }

    fn path(&self) -> Option<&Path> {
        self.0.as_deref()
    }
}

pub(crate) fn open(path: &Path, reindex: Reindex) -> Result<Opened> {
    let refusal = |reason: &dyn std::fmt::Display| Error::Open {
        place: path.display().to_string(),
        reason: reason.to_string(),
    };
    // An absolute path is never taken for a URI or for `:memory:`.
    let absolute = std::path::absolute(path).map_err(|cause| refusal(&cause))?;
    create_or_check(&absolute).map_err(|cause| refusal(&cause))?;
    match connect_first(&absolute, reindex) {
        Ok(connection) => Ok((Box::new(Sqlite(Some(absolute))), connection)),
        Err(Error::Damaged(cause) | Error::Database(cause)) => Err(refusal(&cause)),
        Err(error @ (Error::Open { .. } | Error::NewerSchema { .. })) => Err(error),
        Err(error) => Err(refusal(&error)),
    }
}

pub(crate) fn in_memory(reindex: Reindex) -> Result<Opened> {
    let db = configured(rusqlite::Connection::open_in_memory()?)?;
    schema::update(&db, Path::new(":memory:"), reindex)?;
    Ok((Box::new(Sqlite(None)), db))
}

fn create_or_check(path: &Path) -> io::Result<()> {
    // Closing a file drops the process's locks on it, so no thread may connect to it before that.
    static CREATING: Mutex<()> = Mutex::new(());
    let _alone = CREATING.lock().unwrap_or_else(PoisonError::into_inner);

    let (mut folder, mut file) = (DirBuilder::new(), OpenOptions::new());
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    }
    if !path.exists() {
        folder
            .recursive(true)
            .create(path.parent().unwrap_or(path))?;
        match file.write(true).create_new(true).open(path) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            _ => {}
        }
    }
    let found = path.metadata()?;
    let reason = if found.is_dir() {
        "it is a folder: name a file in it"
    } else if !found.is_file() || (1..MIN_DATABASE_BYTES).contains(&found.len()) {
        "file is not a database"
    } else if found.permissions().readonly() {
        READ_ONLY
    } else {
        return Ok(());
    };
    Err(io::Error::other(reason))
}

fn connect(path: &Path) -> Result<rusqlite::Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = rusqlite::Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    Ok(connection)
}

fn connect_first(path: &Path, reindex: Reindex) -> Result<Connection> {
    let mut log = path.as_os_str().to_owned();
    log.push("-wal");
    let has_log = Path::new(&log).exists();
    let mut connection = connect(path)?;
    if connection.is_readonly(MAIN_DB)? {
        return Err(Error::Database(READ_ONLY.into()));
    }
    // Closing would otherwise move the log of a database that we refuse into its file.
    connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log)?;
    let snapshot = connection.transaction()?;
    schema::version(path, |sql| {
        Ok(snapshot.query_one(sql, [], |row| row.get(0))?)
    })?;
    drop(snapshot);
    connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;

    let db = configured(connection)?;
    use_write_ahead_log(&db)?;
    schema::update(&db, path, reindex)?;
    Ok(db)
}

fn configured(connection: rusqlite::Connection) -> Result<Connection> {
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    // Otherwise a cached statement is planned again each time its limit is bound.
    connection.set_db_config(SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.execute_batch(include_str!("connection.sql"))?;
    add_functions(&connection)?;
    Ok(Connection(Box::new(Link(connection))))
}

/// SQLite does not wait when two processes change the journal mode at once.
fn use_write_ahead_log(connection: &Connection) -> Result<()> {
    let started = Instant::now();
    loop {
        match connection.column::<String>("PRAGMA journal_mode = WAL", ()) {
            Err(Error::Busy) if started.elapsed() < BUSY_TIMEOUT => std::thread::sleep(RETRY_AFTER),
            mode => return mode.map(drop),
        }
    }
}
